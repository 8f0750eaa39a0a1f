/** `MessageChannel` and `MessagePort`. A message on its way keeps the run going, and an idle port does not. */
import type * as Clone from './clone.js';
import type * as EventKinds from './event-kinds.js';
import type * as Events from './event-target.js';
import { illegalConstructor, needArguments } from './shared/errors.js';
import { nameInterface } from './shared/interface.js';
import { timers } from './shared/platform.js';

type Transfer = Iterable<unknown> | { transfer?: Iterable<unknown> };

const events = libraryHost.library<typeof Events>('event-target');
const { MessageEvent } = libraryHost.library<typeof EventKinds>('event-kinds');

/** Only this library can make a port. */
const OURS = Symbol();
let entangle: (first: MessagePort, second: MessagePort) => void;

export class MessagePort extends events.EventTarget {
  #other: MessagePort | undefined;
  /** The messages that have come before `start`. Undefined from then on. */
  #held: Events.Event[] | undefined = [];

  static {
    entangle = (first, second) => {
      first.#other = second;
      second.#other = first;
    };
    nameInterface(MessagePort, 'MessagePort');
    events.addHandlerProperty(MessagePort, 'message', (port: MessagePort) => port.start());
    events.addHandlerProperty(MessagePort, 'messageerror');
  }

  constructor(key: symbol) {
    if (key !== OURS) throw illegalConstructor();
    super();
  }

  /** As in Node, listening for messages starts the port. */
  override addEventListener(...args: Parameters<Events.EventTarget['addEventListener']>): void {
    super.addEventListener(...args);
    if (args[0] === 'message') this.start();
  }

  postMessage(...args: [message: unknown, transfer?: Transfer]): void {
    needArguments(args.length, 'message');
    const [message, given = []] = args;
    const moved = [...(Symbol.iterator in given ? given : (given.transfer ?? []))];
    const ports = moved.filter((item) => item instanceof MessagePort);
    const transfer = moved.filter((item) => !(item instanceof MessagePort));
    const data = libraryHost.library<typeof Clone>('clone').structuredClone(message, { transfer });
    if (this.#other) this.#other.#receive(new MessageEvent('message', { data, ports }));
  }

  #receive(event: Events.Event): void {
    if (this.#held) this.#held.push(event);
    else timers().setImmediate(() => this.dispatchEvent(event));
  }

  start(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const event of held) this.#receive(event);
  }

  close(): void {
    const other = this.#other;
    if (!other) return;
    for (const port of [this, other]) {
      port.#other = undefined;
      timers().setImmediate(() => port.dispatchEvent(new events.Event('close')));
    }
  }
}

export class MessageChannel {
  readonly port1 = new MessagePort(OURS);
  readonly port2 = new MessagePort(OURS);

  constructor() {
    entangle(this.port1, this.port2);
  }
}
