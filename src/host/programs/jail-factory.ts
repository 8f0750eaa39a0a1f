/** Makes jails: it picks the back end that works here, keeps the launchers, and has some jails built ahead. */
import { noJail, refused, unknownNode } from '../../jail/advice.js';
import { type Command, type InstalledBackend, launcherCommand } from '../../jail/backends.js';
import { extraFilter } from '../../jail/seccomp.js';
import { mountSteps, resourceLimits } from '../../jail/steps.js';
import { BLOCKING_INPUT } from '../../jail/syscalls.js';
import { BRIDGE_PORT, type View, type Workplace } from '../../jail/view.js';
import type { Start, WarmPython } from '../../jail/warm.js';
import { sandboxClosed } from '../../protocol/errors.js';
import { MIB } from '../../protocol/limits.js';
import type { Lack } from '../../protocol/types.js';
import type { MemoryBudget } from '../memory-budget.js';
import type { Host } from './discover-host.js';
import { message } from './frames.js';
import type { Language } from './language.js';
import { Launcher, LauncherError, type Readiness, type Setup } from './launcher.js';
import { PrebuiltJails } from './prebuilt-jails.js';
import type { RunJail } from './run-jail.js';

export { BRIDGE_PORT };
/** About what a jail holds before its run: its supervisor's own pages, and with a started Node, those too. */
export const IDLE_JAIL_BYTES = 3 * MIB;
const STARTED_NODE_BYTES = 16 * MIB;

/** All that is fixed when a jail is built. It holds nothing of a run's code or input. */
export interface JailSpec {
  workplace: Workplace;
  tasks: number;
  diskBytes: number;
  hasBridge: boolean;
  /** Whole input is a file and live input a pipe. A joined jail has its peer's output. */
  stdin: 'file' | 'pipe' | 'peer';
  /** The program cannot make its input non-blocking. */
  hasBlockingInput?: boolean;
  /** It lasts, and serves a session's runs. */
  isSession?: boolean;
  /** The language whose warm Python to fork, or another interpreter to start, ahead of the run. */
  warm?: { python: string } | (Start & { stackBytes: number });
}

export interface JailLease {
  jail: RunJail;
  isWarm: boolean;
  /** Prepares for the next run of the same spec. */
  refill(runsWaiting: number): void;
  /** Says that runs of the same spec come this many together. */
  expectBurst?(runs: number): void;
  end(): void;
}

/** The name of the launcher that serves every language but a warm Python. */
const PLAIN = '';

const launcherNameOf = ({ warm }: JailSpec): string => (warm && 'python' in warm ? warm.python : PLAIN);

export class JailFactory {
  readonly languages: Map<string, Language>;
  readonly view: View;
  /** The back ends still to be tried. Once one has worked it is the only one. */
  #backends: InstalledBackend[];
  /** Why the back ends before the first of `#backends` were passed over. */
  readonly lacks: Lack[];
  /** Those that may be asked for a jail. */
  readonly #launchers = new Map<string, Launcher>();
  readonly #running = new Set<Launcher>();
  readonly #budget: MemoryBudget;
  readonly #prebuilt: PrebuiltJails;
  #isClosed = false;

  constructor({ languages, backends, lacks }: Host, workers: number, budget: MemoryBudget) {
    this.languages = languages;
    this.#backends = backends;
    this.view = this.backend.view;
    this.lacks = lacks;
    this.#budget = budget;
    this.#prebuilt = new PrebuiltJails(workers, budget.open(null));
  }

  get backend(): InstalledBackend {
    return this.#backends[0] as InstalledBackend;
  }

  /** The launcher of this name, which is started if it is not alive. */
  launcher(name: string, command: () => Command, warm?: WarmPython): Launcher {
    const known = this.#launchers.get(name);
    if (known?.isAlive) return known;
    if (this.#isClosed) throw sandboxClosed();
    const launcher = new Launcher(command(), warm);
    const holding = this.#budget.open(null);
    this.#launchers.set(name, launcher);
    this.#running.add(launcher);
    // Whoever asked for it hears of a failure.
    launcher.ready.then(({ residentBytes }) => holding.resize(residentBytes)).catch(() => {});
    void launcher.exited.then(() => {
      holding.release();
      this.#running.delete(launcher);
    });
    return launcher;
  }

  #startPlainLauncher(): Launcher {
    return this.launcher(PLAIN, () => launcherCommand(this.backend));
  }

  /** A launcher that is ready, in the first back end that works. One that is not shared is the caller's alone. */
  async #plainLauncher(): Promise<{ launcher: Launcher; isShared: boolean; canHandOver: boolean }> {
    const { backend } = this;
    const launcher = this.#startPlainLauncher();
    // One firejail holds one jail.
    if (backend.name === 'firejail') this.#launchers.delete(PLAIN);
    try {
      const { canHandOver } = await launcher.ready;
      this.#backends = [backend];
      if (backend.name === 'firejail' || canHandOver)
        return { launcher, isShared: backend.name === 'bwrap', canHandOver };
      // It turns out to serve one jail only. Of the runs that have waited for it, the first gets it.
      if (this.#launchers.get(PLAIN) !== launcher) return this.#plainLauncher();
      this.#launchers.delete(PLAIN);
      return { launcher, isShared: false, canHandOver };
    } catch (error) {
      if (!(error instanceof LauncherError) || this.#isClosed) throw error;
      const lack = refused(backend.name, error.message);
      // That the host could not start a process says nothing against this back end.
      if (error.step === 'spawn') throw noJail([lack]);
      if (this.backend === backend) {
        if (this.#backends.length === 1) throw noJail([...this.lacks, lack]);
        this.lacks.push(lack);
        this.#backends = this.#backends.slice(1);
      }
      return this.#plainLauncher();
    }
  }

  /** Starts this language's warm Python if need be. Rejects with a LauncherError if it cannot start. */
  async warmPython(name: string, warm: WarmPython): Promise<Readiness> {
    const { backend } = this;
    const readiness = await this.launcher(name, () => launcherCommand(backend, warm), warm).ready;
    this.#backends = [backend];
    return readiness;
  }

  /** Ends a warm Python that will not be used. */
  closeLauncher(name: string): void {
    void this.#launchers.get(name)?.close();
  }

  setupOf(spec: JailSpec): Setup {
    const { warm, workplace, diskBytes, hasBridge, stdin } = spec;
    const setup = message({
      steps: mountSteps(this.view, this.backend.name, workplace, diskBytes),
      limits: resourceLimits(this.view, spec.tasks, diskBytes),
      hasOwnProc: this.backend.name === 'bwrap',
      bridgePort: hasBridge ? BRIDGE_PORT : 0,
      stdin,
      extraFilter: spec.hasBlockingInput ? extraFilter(process.arch, BLOCKING_INPUT).toString('hex') : '',
      ahead: warm ?? null,
      isSession: !!spec.isSession,
    });
    return [setup, hasBridge];
  }

  /** A jail that no run has used; it may still be being built. */
  async take(spec: JailSpec): Promise<JailLease> {
    const name = launcherNameOf(spec);
    if (name === PLAIN) {
      const { launcher, isShared, canHandOver } = await this.#plainLauncher();
      if (spec.hasBridge && !canHandOver) {
        void launcher.close();
        throw noJail([unknownNode()]);
      }
      if (!isShared) return this.#leaseWhole(launcher, { ...spec, warm: undefined });
    }
    const key = JSON.stringify(spec);
    const jail = this.#prebuilt.take(key, () => {
      const setup = this.setupOf(spec);
      const bytes = IDLE_JAIL_BYTES + (spec.warm && 'argv' in spec.warm ? STARTED_NODE_BYTES : 0);
      return { build: () => (this.#launchers.get(name) as Launcher).newJail(setup), bytes };
    });
    const refill = (runsWaiting: number) => this.#prebuilt.refill(key, runsWaiting);
    const expectBurst = (runs: number) => this.#prebuilt.expectBurst(key, runs);
    return { jail, isWarm: !!spec.warm, refill, expectBurst, end: () => jail.kill() };
  }

  #leaseWhole(launcher: Launcher, spec: JailSpec): JailLease {
    const refill = (): void => {
      try {
        this.#startPlainLauncher();
      } catch {
        // The sandbox has closed, or a mount has gone. The next run will say so.
      }
    };
    // The program has gone by its end, and firejail lingers for a tenth of a second.
    return { jail: launcher.newJail(this.setupOf(spec)), isWarm: false, refill, end: () => void launcher.close() };
  }

  /** Whether `takeJoined` works here. It needs a launcher that can hold two jails. */
  async canJoin(): Promise<boolean> {
    if (this.backend.name !== 'bwrap') return false;
    const { launcher, isShared } = await this.#plainLauncher();
    if (!isShared) void launcher.close();
    return isShared;
  }

  /** Two jails whose programs talk through pipes. One launcher forks both, so only one warm Python can serve. */
  async takeJoined(...specs: [JailSpec, JailSpec]): Promise<JailLease[]> {
    const name = specs.map(launcherNameOf).find((each) => each !== PLAIN) ?? PLAIN;
    const launcher = name === PLAIN ? (await this.#plainLauncher()).launcher : (this.#launchers.get(name) as Launcher);
    const [first, second] = specs.map((spec) =>
      [PLAIN, name].includes(launcherNameOf(spec)) ? spec : { ...spec, warm: undefined },
    ) as typeof specs;
    return launcher.newJoinedJails(this.setupOf(first), this.setupOf(second)).map((jail, index) => {
      return { jail, isWarm: !![first, second][index]?.warm, refill: () => {}, end: () => jail.kill() };
    });
  }

  /** Gives back the memory of the jails that wait for a run. */
  trim(): void {
    this.#prebuilt.dropAll();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#prebuilt.close();
    await Promise.all([...this.#running].map((launcher) => launcher.close()));
  }
}
