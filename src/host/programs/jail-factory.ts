import { noJail, refused } from '../../jail/advice.js';
import { type InstalledBackend, launcherCommand } from '../../jail/backends.js';
import { mountSteps, resourceLimits } from '../../jail/steps.js';
import type { View, Workplace } from '../../jail/view.js';
import type { Start, WarmPython } from '../../jail/warm.js';
import { GloveboxError } from '../../protocol/errors.js';
import type { Lack } from '../../protocol/types.js';
import { message } from './frames.js';
import { Launcher } from './launcher.js';
import { PrebuiltJails } from './prebuilt-jails.js';
import type { RunJail } from './run-jail.js';
import type { Language, Survey } from './survey.js';

/** Above the ports that the kernel hands out, and none that a program's own server is likely to want. */
export const BRIDGE_PORT = 61080;

/** All that is fixed when a jail is built. It holds nothing of a run's code or input. */
export interface JailSpec {
  workplace: Workplace;
  tasks: number;
  diskBytes: number;
  hasBridge: boolean;
  /** A Python to fork, or another interpreter to start, ahead of the run. */
  warm?: { python: string } | Start;
}

export interface JailLease {
  jail: RunJail;
  isWarm: boolean;
  /** Prepares for the next run of the same spec. */
  refill(runsWaiting: number): void;
  end(): void;
}

/** The name of the launcher that serves every language but a warm Python. */
const PLAIN = '';

export class JailFactory {
  readonly languages: Map<string, Language>;
  readonly view: View;
  /** The back ends still to be tried. Once one has worked it is the only one. */
  #backends: InstalledBackend[];
  /** Why the back ends before the first of `#backends` were passed over. */
  readonly lacks: Lack[];
  readonly #launchers = new Map<string, Launcher>();
  readonly #all = new Set<Launcher>();
  readonly #prebuilt: PrebuiltJails;
  #closed = false;

  constructor({ languages, backends, lacks }: Survey, workers: number) {
    this.languages = languages;
    this.#backends = backends;
    this.view = this.backend.view;
    this.lacks = lacks;
    this.#prebuilt = new PrebuiltJails(workers);
  }

  get backend(): InstalledBackend {
    return this.#backends[0] as InstalledBackend;
  }

  #launcher(name: string, backend: InstalledBackend, warm?: WarmPython): Launcher {
    const known = this.#launchers.get(name);
    if (known?.alive) return known;
    if (this.#closed) throw new GloveboxError('GLOVEBOX_CLOSED', 'The sandbox is closed');
    const launcher = new Launcher(launcherCommand(backend, warm), warm);
    this.#launchers.set(name, launcher);
    this.#all.add(launcher);
    void launcher.exited.then(() => this.#all.delete(launcher));
    return launcher;
  }

  /** A launcher that is ready, in the first back end that works. */
  async #plainLauncher(): Promise<Launcher> {
    const { backend } = this;
    try {
      const launcher = this.#launcher(PLAIN, backend);
      // One firejail holds one jail.
      if (backend.name === 'firejail') this.#launchers.delete(PLAIN);
      await launcher.ready;
      this.#backends = [backend];
      return launcher;
    } catch (error) {
      if (this.#closed) throw error;
      const lack = refused(backend.name, (error as Error).message);
      if (this.backend === backend) {
        if (this.#backends.length === 1) throw noJail([...this.lacks, lack]);
        this.lacks.push(lack);
        this.#backends = this.#backends.slice(1);
      }
      return this.#plainLauncher();
    }
  }

  #startAhead(): void {
    try {
      this.#launcher(PLAIN, this.backend).ready.catch(() => {});
    } catch {
      // The sandbox has closed, or a mount has gone. The next run will say so.
    }
  }

  /** Gives the modules that this language's warm Python has loaded, or why it could not start. */
  async warmPython(name: string, warm: WarmPython): Promise<Set<string> | Error> {
    try {
      const modules = await this.#launcher(name, this.backend, warm).ready;
      this.#backends = [this.backend];
      return modules;
    } catch (error) {
      return error as Error;
    }
  }

  #builder(spec: JailSpec, launcher: () => Launcher): () => RunJail {
    const { warm, workplace, diskBytes, hasBridge } = spec;
    const setup = message({
      steps: mountSteps(this.view, this.backend.name, workplace, diskBytes),
      limits: resourceLimits(this.view, spec.tasks, diskBytes),
      hasOwnProc: this.backend.name === 'bwrap',
      bridgePort: hasBridge ? BRIDGE_PORT : 0,
      ahead: warm && 'argv' in warm ? warm : null,
    });
    return () => launcher().newJail(setup, hasBridge);
  }

  /** A jail that no run has used; it may still be being built. */
  async take(spec: JailSpec): Promise<JailLease> {
    const name = spec.warm && 'python' in spec.warm ? spec.warm.python : PLAIN;
    if (name === PLAIN) {
      const launcher = await this.#plainLauncher();
      if (this.backend.name === 'firejail') {
        return {
          jail: this.#builder(spec, () => launcher)(),
          isWarm: false,
          refill: () => this.#startAhead(),
          // The program has gone by then, and firejail lingers for a tenth of a second.
          end: () => void launcher.close(),
        };
      }
    }
    const key = JSON.stringify(spec);
    const jail = this.#prebuilt.take(key, () => this.#builder(spec, () => this.#launchers.get(name) as Launcher));
    return {
      jail,
      isWarm: !!spec.warm,
      refill: (waiting) => this.#prebuilt.refill(key, waiting),
      end: () => jail.kill(),
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#prebuilt.close();
    await Promise.all([...this.#all].map((launcher) => launcher.close()));
  }
}
