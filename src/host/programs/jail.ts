import { noJail, refused } from '../../jail/advice.js';
import { launcherCommand, type Site } from '../../jail/backends.js';
import { mountSteps, resourceLimits } from '../../jail/steps.js';
import type { View, Workplace } from '../../jail/view.js';
import type { Start, WarmPython } from '../../jail/warm.js';
import { GloveboxError } from '../../protocol/errors.js';
import type { Lack } from '../../protocol/types.js';
import type { Cell } from './cell.js';
import { message } from './frames.js';
import { Launcher } from './launcher.js';
import { Spares } from './spares.js';
import type { Language, Survey } from './survey.js';

/** Above the ports that the kernel hands out, and none that a program's own server is likely to want. */
export const BRIDGE_PORT = 61080;

/** All that is fixed when a cell is built. It holds nothing of a run's code or input. */
export interface Shape {
  workplace: Workplace;
  tasks: number;
  diskBytes: number;
  hasBridge: boolean;
  /** A Python to fork, or another interpreter to start, ahead of the run. */
  warm?: { python: string } | Start;
}

export interface Lease {
  cell: Cell;
  isWarm: boolean;
  /** Prepares for the next run of the same shape. */
  refill(runsWaiting: number): void;
  end(): void;
}

/** The name of the launcher that serves every language but a warm Python. */
const PLAIN = '';

export class Jail {
  readonly languages: Map<string, Language>;
  readonly view: View;
  /** The back ends still to be tried. Once one has worked it is the only one. */
  #sites: Site[];
  /** Why the back ends before the first of `#sites` were passed over. */
  readonly lacks: Lack[];
  readonly #launchers = new Map<string, Launcher>();
  readonly #all = new Set<Launcher>();
  readonly #spares: Spares;
  #closed = false;

  constructor({ languages, sites, lacks }: Survey, workers: number) {
    this.languages = languages;
    this.#sites = sites;
    this.view = this.site.view;
    this.lacks = lacks;
    this.#spares = new Spares(workers);
  }

  get site(): Site {
    return this.#sites[0] as Site;
  }

  #launcher(name: string, site: Site, warm?: WarmPython): Launcher {
    const known = this.#launchers.get(name);
    if (known?.alive) return known;
    if (this.#closed) throw new GloveboxError('GLOVEBOX_CLOSED', 'The sandbox is closed');
    const launcher = new Launcher(launcherCommand(site, warm), warm);
    this.#launchers.set(name, launcher);
    this.#all.add(launcher);
    void launcher.exited.then(() => this.#all.delete(launcher));
    return launcher;
  }

  /** A launcher that is ready, in the first back end that works. */
  async #plainLauncher(): Promise<Launcher> {
    const { site } = this;
    try {
      const launcher = this.#launcher(PLAIN, site);
      // One firejail holds one cell.
      if (site.backend === 'firejail') this.#launchers.delete(PLAIN);
      await launcher.ready;
      this.#sites = [site];
      return launcher;
    } catch (error) {
      if (this.#closed) throw error;
      const lack = refused(site.backend, (error as Error).message);
      if (this.site === site) {
        if (this.#sites.length === 1) throw noJail([...this.lacks, lack]);
        this.lacks.push(lack);
        this.#sites = this.#sites.slice(1);
      }
      return this.#plainLauncher();
    }
  }

  #startAhead(): void {
    try {
      this.#launcher(PLAIN, this.site).ready.catch(() => {});
    } catch {
      // The sandbox has closed, or a mount has gone. The next run will say so.
    }
  }

  /** Gives the modules that this language's warm Python has loaded, or why it could not start. */
  async warmPython(name: string, warm: WarmPython): Promise<Set<string> | Error> {
    try {
      const modules = await this.#launcher(name, this.site, warm).ready;
      this.#sites = [this.site];
      return modules;
    } catch (error) {
      return error as Error;
    }
  }

  #builder(shape: Shape, launcher: () => Launcher): () => Cell {
    const { warm, workplace, diskBytes, hasBridge } = shape;
    const setup = message({
      steps: mountSteps(this.view, this.site.backend, workplace, diskBytes),
      limits: resourceLimits(this.view, shape.tasks, diskBytes),
      hasOwnProc: this.site.backend === 'bwrap',
      bridgePort: hasBridge ? BRIDGE_PORT : 0,
      ahead: warm && 'argv' in warm ? warm : null,
    });
    return () => launcher().newCell(setup, hasBridge);
  }

  /** A cell that no run has used; it may still be being built. */
  async take(shape: Shape): Promise<Lease> {
    const name = shape.warm && 'python' in shape.warm ? shape.warm.python : PLAIN;
    if (name === PLAIN) {
      const launcher = await this.#plainLauncher();
      if (this.site.backend === 'firejail') {
        return {
          cell: this.#builder(shape, () => launcher)(),
          isWarm: false,
          refill: () => this.#startAhead(),
          // The program has gone by then, and firejail lingers for a tenth of a second.
          end: () => void launcher.close(),
        };
      }
    }
    const key = JSON.stringify(shape);
    const cell = this.#spares.take(key, () => this.#builder(shape, () => this.#launchers.get(name) as Launcher));
    return {
      cell,
      isWarm: !!shape.warm,
      refill: (waiting) => this.#spares.refill(key, waiting),
      end: () => cell.kill(),
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#spares.close();
    await Promise.all([...this.#all].map((launcher) => launcher.close()));
  }
}
