/** One run's turn on a session's link. To its `Execution` it looks like a jail of its own, which closes when it ends. */
import { FAILED, failureIn, frame, INPUT, STDERR, STDOUT } from '../frames.js';
import type { JailLink, JailUser } from '../run-jail.js';
import type { Cell, CellInterpreter } from './cell.js';
import { SessionFrame } from './frames.js';
import type { SessionLink } from './link.js';

/**
 * An `Execution` gives up on a supervisor that is a second late. A session's takes that second to interrupt a cell, and
 * more on a busy machine, and killing it would lose the files. So it gets this much longer.
 */
const LATE_MS = 40_000;

/** What the supervisor needs to know besides the job. session.py reads it. */
export interface Plan {
  isCell: boolean;
  stdin: 'file' | 'pipe';
  /** Files that are removed when the run ends. */
  temporary: Array<[folder: string, name: string]>;
}

export class RunLink implements JailLink, CellInterpreter {
  #state: 'new' | 'running' | 'closed' = 'new';
  readonly #link: SessionLink;
  readonly #plan: Plan;
  readonly #cell: Cell | undefined;
  #user: JailUser | undefined;
  #onInputTaken: (() => void) | undefined;
  #lateTimer: NodeJS.Timeout | undefined;

  constructor(link: SessionLink, plan: Plan, cell: Cell | undefined) {
    this.#link = link;
    this.#plan = plan;
    this.#cell = cell;
  }

  get closed(): boolean {
    return this.#state === 'closed';
  }

  get hasUnread(): boolean {
    return this.#link.hasUnread;
  }

  attach(user: JailUser): void {
    this.#user = user;
    this.#link.run = { frame: (kind, payload) => this.#take(kind, payload), closed: () => this.close() };
  }

  /** The first call is the job, and each later one a frame. */
  async send(parts: Array<string | Uint8Array>): Promise<void> {
    if (this.#state === 'new') {
      this.#state = 'running';
      const packets = (this.#cell?.start(this) ?? []).map((packet) => frame(SessionFrame.Packet, packet));
      return this.#link.send([frame(SessionFrame.Run, Buffer.from(JSON.stringify(this.#plan))), ...parts, ...packets]);
    }
    if (this.closed) return;
    void this.#link.send(parts);
    if (parts[0]?.[0] !== INPUT) return;
    // The supervisor always reads its link, so live input is held back here until the program has taken it.
    await new Promise<void>((resolve) => {
      this.#onInputTaken = resolve;
    });
  }

  sendPackets(packets: Buffer[]): Promise<void> {
    return this.#link.send(packets.map((packet) => frame(SessionFrame.Packet, packet)));
  }

  killInterpreter(): void {
    if (!this.closed) void this.#link.send([frame(SessionFrame.Kill)]);
  }

  stop(): void {
    if (!this.closed) void this.#link.send([frame(SessionFrame.Interrupt)]);
  }

  kill(): void {
    if (this.closed) return;
    // If it is the host that was held up, the run's last frames arrive before the immediate.
    this.#lateTimer ??= setTimeout(setImmediate, LATE_MS, () => this.closed || this.#link.kill());
  }

  close(): void {
    if (this.closed) return;
    this.#state = 'closed';
    clearTimeout(this.#lateTimer);
    this.#link.run = undefined;
    this.#cell?.end();
    this.#onInputTaken?.();
    this.#user?.closed();
  }

  #take(kind: number, untrustedPayload: Buffer): void {
    const user = this.#user as JailUser;
    if (kind === SessionFrame.Packet) (this.#cell as Cell).take(untrustedPayload);
    else if (kind === SessionFrame.InputTaken) this.#onInputTaken?.();
    else if (this.#cell && (kind === STDOUT || kind === STDERR)) user.frame(kind, this.#cell.fitting(untrustedPayload));
    else user.frame(kind, untrustedPayload);
    if (kind !== FAILED) return;
    // A run that could not be started leaves the session as it was. A supervisor that has failed does not.
    if (failureIn(untrustedPayload).step === 'jail') this.#link.kill();
    this.close();
  }
}
