/** The host's end of a session's jail. One socket carries its runs, one at a time, and its files at any time. */
import { GloveboxError } from '../../../protocol/errors.js';
import { DISK, frame } from '../frames.js';
import type { JailUser, RunJail } from '../run-jail.js';
import { SessionFrame } from './frames.js';

/** How long the supervisor has to end its processes, before the jail is killed and the kernel does that. */
const CLOSE_MS = 5000;

interface Asker {
  resolve(answer: Buffer): void;
  reject(error: Error): void;
}

export interface Usage {
  memoryBytes: number;
  diskBytes: number;
}

export class SessionLink implements JailUser {
  /** `lost` is a jail that has ended without being asked to. */
  state: 'open' | 'closing' | 'closed' | 'lost' = 'open';
  /** Resolves when the jail has ended. */
  readonly ended: Promise<void>;
  readonly usage: Usage = { memoryBytes: 0, diskBytes: 0 };
  /** The run in hand, which gets the frames that are not about the whole session. */
  run: JailUser | undefined;
  readonly #jail: RunJail;
  readonly #onUsage: () => void;
  readonly #askers: Asker[] = [];
  #hasLostState = false;
  #sending: Promise<void> = Promise.resolve();
  #end!: () => void;

  constructor(jail: RunJail, onUsage: () => void) {
    this.#jail = jail;
    this.#onUsage = onUsage;
    this.ended = new Promise((resolve) => {
      this.#end = resolve;
    });
    jail.attach(this);
  }

  get hasUnread(): boolean {
    return this.#jail.hasUnread;
  }

  /** Whether the interpreter has ended since this was last asked. */
  takeStateLoss(): boolean {
    const hasLostState = this.#hasLostState;
    this.#hasLostState = false;
    return hasLostState;
  }

  /** The parts of one call stay together, though a long one is written over several turns of the event loop. */
  send(parts: Array<string | Uint8Array>): Promise<void> {
    this.#sending = this.#sending.then(() => this.#jail.send(parts));
    return this.#sending;
  }

  /** Sends a request about files. Answers come in the order of their requests. */
  ask(head: Uint8Array, data: Uint8Array): Promise<Buffer> {
    if (this.state !== 'open') return Promise.reject(this.#whyGone());
    // The frame is not joined, which would copy each piece of a file once more.
    const header = frame(SessionFrame.FileRequest, head);
    header.writeUInt32LE(head.length + data.length, 1);
    void this.send([header, data]);
    return new Promise((resolve, reject) => this.#askers.push({ resolve, reject }));
  }

  /** Resolves when none of the session's processes is left. */
  async close(): Promise<void> {
    if (this.state === 'open') {
      this.state = 'closing';
      void this.send([frame(SessionFrame.Close)]);
    }
    const stuck = setTimeout(() => this.kill(), CLOSE_MS);
    await this.ended;
    clearTimeout(stuck);
  }

  kill(): void {
    this.#jail.kill();
  }

  frame(kind: number, untrustedPayload: Buffer): void {
    if (kind === SessionFrame.FileAnswer) (this.#askers.shift() as Asker).resolve(untrustedPayload);
    else if (kind === SessionFrame.StateLost) this.#hasLostState = true;
    else if (kind === SessionFrame.Holding)
      this.#measure(untrustedPayload.readDoubleLE(0), untrustedPayload.readDoubleLE(8));
    else if (kind === DISK) this.#measure(this.usage.memoryBytes, untrustedPayload.readDoubleLE(0));
    // Between runs, any other frame says that the supervisor has failed. It then throws here, which ends the jail.
    else (this.run as JailUser).frame(kind, untrustedPayload);
  }

  closed(): void {
    this.state = this.state === 'open' ? 'lost' : 'closed';
    for (const { reject } of this.#askers.splice(0)) reject(this.#whyGone());
    this.run?.closed();
    this.#end();
  }

  #measure(memoryBytes: number, diskBytes: number): void {
    if (!(memoryBytes >= 0 && diskBytes >= 0)) throw new TypeError('Malformed figures');
    Object.assign(this.usage, { memoryBytes, diskBytes });
    this.#onUsage();
  }

  #whyGone(): GloveboxError {
    return this.state === 'lost'
      ? new GloveboxError('GLOVEBOX_SESSION_LOST', JAIL_LOST)
      : new GloveboxError('GLOVEBOX_CLOSED', 'The session is closed');
  }
}

export const JAIL_LOST = "The session's jail has ended, and its variables and files are gone. Open a new session.";
