/** One session's jail, from its opening to its end: its files, its share of the memory budget, and its run in hand. */
import { MIB } from '../../../protocol/limits.js';
import type { RunNetwork } from '../../gateway/run-network.js';
import type { Holding } from '../../memory-budget.js';
import { ABORTED } from '../../run-scope.js';
import { Execution, type ExecutionReport } from '../execution.js';
import { frame } from '../frames.js';
import { BRIDGE_PORT, IDLE_JAIL_BYTES, type JailFactory, type JailLease } from '../jail-factory.js';
import { jobOf } from '../job.js';
import { environmentOf, type Task } from '../task.js';
import { JailFiles } from './files.js';
import { SessionFrame } from './frames.js';
import type { JailSettings } from './launch.js';
import { JAIL_LOST, SessionLink } from './link.js';
import type { SessionRun, SessionTerms } from './requests.js';
import { type Plan, RunLink } from './run-link.js';

export class SessionJail {
  readonly files: JailFiles;
  readonly link: SessionLink;
  readonly #factory: JailFactory;
  /** The network of the run in hand. A connection that is made between runs has none, and is closed. */
  #network: RunNetwork | undefined;

  /** `keepAlive` keeps the process from exiting while a promise is pending. */
  constructor(
    factory: JailFactory,
    [lease, settings]: [JailLease, JailSettings],
    { opening, names, hasNetwork }: SessionTerms,
    holding: Holding,
    keepAlive: <Value>(work: Promise<Value>) => Promise<Value>,
  ) {
    this.#factory = factory;
    const link = new SessionLink(lease.jail, () => holding.resize(this.heldBytes));
    this.link = link;
    holding.resize(this.heldBytes);
    void link.ended.then(() => {
      holding.release();
      lease.end();
    });
    if (hasNetwork && !lease.jail.closed) {
      lease.jail.openBridge((socket) => (this.#network ? this.#network.accept(socket) : socket.destroy()));
    }
    const opener = frame(SessionFrame.Open, Buffer.from(JSON.stringify(settings)));
    void link.send([opener, ...names.map((packet) => frame(SessionFrame.Names, packet))]);
    this.files = new JailFiles((head, data) => keepAlive(link.ask(head, data)), settings.cwd, opening.diskLimit * MIB);
  }

  /** As it was last measured. */
  get heldBytes(): number {
    const { memoryBytes, diskBytes } = this.link.usage;
    return IDLE_JAIL_BYTES + memoryBytes + diskBytes;
  }

  /** Call it for one run at a time. */
  async execute(
    { scope, cell }: SessionRun,
    [task, plan]: [Task, Plan],
    setWorking: (isWorking: boolean) => void,
  ): Promise<ExecutionReport> {
    const { link } = this;
    if (scope.cause) return scope.cause;
    if (link.state !== 'open') return link.state === 'lost' ? { status: 'crashed', error: JAIL_LOST } : ABORTED;
    this.#network = scope.network;
    const env = cell ? {} : environmentOf(task, scope.network?.environment(BRIDGE_PORT) ?? {});
    // A cell may wait for a host function, as a program may for the network.
    const launch = { env, isWarm: !!cell, hasNetwork: !!(cell || scope.network), isJoined: false };
    const runLink = new RunLink(link, plan, cell);
    const execution = new Execution(runLink, task, scope, { setWorking, setDiskBytes: () => {} });
    void execution.start(jobOf(task, this.#factory.view, launch));
    const report = await execution.report;
    this.#network = undefined;
    if (!this.#isLost) return report;
    const error = report.failure ? `${JAIL_LOST} The cause: ${report.failure.message}` : JAIL_LOST;
    return { ...report, status: 'crashed', limit: undefined, error };
  }

  close(): Promise<void> {
    return this.link.close();
  }

  get #isLost(): boolean {
    return this.link.state === 'lost';
  }
}
