/** `Event` and its kinds. As in Node, an event has one target, with no tree to bubble through. */
import { needArguments } from '../shared/errors.js';
import { dictionary, nameInterface } from '../shared/interface.js';

type Init = Record<string, unknown> | null;
type Arguments = [type: string, init?: Init];

/** What `dispatchEvent` changes. */
export interface Dispatch {
  target: object | null;
  isUnderWay: boolean;
  isStopped: boolean;
  isPassive: boolean;
}

export let dispatchOf: (event: Event) => Dispatch;

const PHASES = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };

export class Event {
  readonly #type: string;
  readonly #flags: Record<'bubbles' | 'cancelable' | 'composed', boolean>;
  readonly #timeStamp = libraryHost.elapsed();
  readonly #dispatch: Dispatch = { target: null, isUnderWay: false, isStopped: false, isPassive: false };
  #isPrevented = false;
  cancelBubble = false;

  static {
    dispatchOf = (event) => event.#dispatch;
    Object.assign(Event, PHASES);
    Object.assign(Event.prototype, PHASES);
    nameInterface(Event, 'Event', ['type', 'defaultPrevented', 'cancelable', 'timeStamp']);
  }

  constructor(...args: Arguments) {
    needArguments(args.length, 'type');
    this.#type = `${args[0]}`;
    const { bubbles, cancelable, composed } = dictionary(args[1], 'options');
    this.#flags = { bubbles: !!bubbles, cancelable: !!cancelable, composed: !!composed };
  }

  get type(): string {
    return this.#type;
  }

  get bubbles(): boolean {
    return this.#flags.bubbles;
  }

  get cancelable(): boolean {
    return this.#flags.cancelable;
  }

  get composed(): boolean {
    return this.#flags.composed;
  }

  get timeStamp(): number {
    return this.#timeStamp;
  }

  get isTrusted(): boolean {
    return false;
  }

  get target(): object | null {
    return this.#dispatch.target;
  }

  get srcElement(): object | null {
    return this.target;
  }

  get currentTarget(): object | null {
    return this.#dispatch.isUnderWay ? this.target : null;
  }

  get eventPhase(): number {
    return this.#dispatch.isUnderWay ? PHASES.AT_TARGET : PHASES.NONE;
  }

  get defaultPrevented(): boolean {
    return this.#isPrevented;
  }

  get returnValue(): boolean {
    return !this.#isPrevented;
  }

  composedPath(): unknown[] {
    return this.#dispatch.isUnderWay ? [this.target] : [];
  }

  preventDefault(): void {
    if (this.cancelable && !this.#dispatch.isPassive) this.#isPrevented = true;
  }

  stopPropagation(): void {
    this.cancelBubble = true;
  }

  stopImmediatePropagation(): void {
    this.cancelBubble = this.#dispatch.isStopped = true;
  }
}
