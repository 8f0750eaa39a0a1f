/** The host's end of one run's jail. It is built ahead of time, and has one user. */
import { createServer, type Server, Socket } from 'node:net';
import { TimeSlicer } from '../time-slicer.js';
import { FAILED, type Failure, failureIn, JailFrameParser, READY, slices } from './frames.js';

const BUILD_MS = 60_000;
const [BATCH_BYTES, BATCH_WRITES] = [65_536, 500];
const ENDED: Failure = { step: 'jail', message: 'its process ended' };

/** What only the jail's launcher can do. */
interface Parent {
  signal(name: 'SIGTERM' | 'SIGKILL'): void;
  forget(): void;
}

export interface JailUser {
  /** May throw, which ends the jail. */
  frame(kind: number, untrustedPayload: Buffer): void;
  closed(): void;
}

/** What the user of a jail can do with it. */
export interface JailLink {
  readonly closed: boolean;
  /** Whether the jail has said something that is waiting for its turn. */
  readonly hasUnread: boolean;
  /** From now on, each frame and the end of the link go to `user`. */
  attach(user: JailUser): void;
  /** Resolves when the kernel has taken most of it, or the link has closed. */
  send(parts: Array<string | Uint8Array>): Promise<void>;
  /** Asks the supervisor to end its program and report. */
  stop(): void;
  kill(): void;
  /** For when the supervisor has said its last. */
  close(): void;
}

/** The raw handle of a listening socket, as Node's IPC channel delivers it. */
type Listener = { close(): void };

export class RunJail implements JailLink {
  /** Gives undefined when the jail can take a job, or else why it never will. */
  readonly ready: Promise<Failure | undefined>;
  #state: 'building' | 'ready' | 'in-use' | 'closed' = 'building';
  #user: JailUser | undefined;
  readonly #setup: Buffer;
  readonly #parent: Parent;
  readonly #slicer = new TimeSlicer();
  #settle!: (failure?: Failure) => void;
  /** The jail's word that it is ready, and the bridge's listener, which comes by another road. */
  #awaited: number;
  #socket: Socket | undefined;
  #listener: Listener | undefined;
  #bridge: Server | undefined;

  constructor(setup: Buffer, hasBridge: boolean, parent: Parent) {
    this.#setup = setup;
    this.#parent = parent;
    this.#awaited = hasBridge ? 2 : 1;
    this.ready = new Promise((resolve) => {
      const tooSlow = setTimeout(() => this.kill(), BUILD_MS).unref();
      this.#settle = (failure) => {
        clearTimeout(tooSlow);
        resolve(failure);
      };
    });
  }

  static discard(handle: Socket | Listener): void {
    if (handle instanceof Socket) handle.destroy();
    else handle.close();
  }

  get closed(): boolean {
    return this.#state === 'closed';
  }

  get hasUnread(): boolean {
    return !!this.#socket?.readableLength;
  }

  receive(handle: Socket | Listener): void {
    if (!(handle instanceof Socket)) {
      this.#listener = handle;
      this.#arrived();
      return;
    }
    this.#socket = handle;
    const parser = new JailFrameParser();
    const take = (chunk: Buffer): void => {
      try {
        for (const [kind, payload] of parser.frames(chunk)) this.#take(kind, payload);
      } catch {
        // No supervisor of ours sends such a frame, so the jail is not to be trusted.
        this.kill();
      }
    };
    this.#slicer.pump(handle, { take, end: () => this.close() });
    handle.on('error', () => {});
    handle.on('close', () => this.close()).unref();
    handle.write(this.#setup);
  }

  #take(kind: number, payload: Buffer): void {
    if (this.#state === 'in-use') this.#user?.frame(kind, payload);
    else if (kind === READY) this.#arrived();
    else if (kind === FAILED) this.orphan(failureIn(payload));
  }

  #arrived(): void {
    if (--this.#awaited > 0 || this.#state !== 'building') return;
    this.#state = 'ready';
    this.#settle();
  }

  attach(user: JailUser): void {
    if (this.closed) queueMicrotask(() => user.closed());
    else [this.#state, this.#user] = ['in-use', user];
  }

  /** Hands over each connection that the program makes to the bridge's port. */
  openBridge(accept: (socket: Socket) => void): void {
    this.#bridge = createServer({ allowHalfOpen: true, noDelay: true }, accept).on('error', () => {});
    this.#bridge.listen(this.#listener).unref();
    this.#listener = undefined;
  }

  async send(parts: Array<string | Uint8Array>): Promise<void> {
    const socket = this.#socket as Socket;
    // Small parts go in one write, which wakes the jail once.
    socket.cork();
    let writes = 0;
    for (const part of parts) {
      for (const slice of slices(part)) {
        if (this.closed) return;
        if (socket.writableLength + slice.length < BATCH_BYTES && ++writes % BATCH_WRITES > 0) socket.write(slice);
        else {
          // When the jail keeps up, a write ends at once, and would give the event loop no turn.
          await this.#slicer.run(
            () =>
              new Promise((written) => {
                socket.write(slice, written);
                socket.uncork();
              }),
          );
          socket.cork();
        }
      }
    }
    socket.uncork();
  }

  stop(): void {
    this.#parent.signal('SIGTERM');
  }

  kill(): void {
    if (!this.closed) this.#parent.signal('SIGKILL');
    this.close();
  }

  /** Its process has gone, or has given up. A user learns of that through the socket, after the last frames. */
  orphan(failure = ENDED): void {
    this.#settle(failure);
    if (this.#state !== 'in-use') this.close();
  }

  /** A jail that has no program exits when its socket closes. */
  close(): void {
    if (this.closed) return;
    this.#state = 'closed';
    this.#socket?.destroy();
    this.#listener?.close();
    this.#bridge?.close();
    this.#parent.forget();
    this.#settle(ENDED);
    this.#user?.closed();
  }
}
