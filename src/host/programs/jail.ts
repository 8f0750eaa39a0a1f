/** A sandbox's jail: which back end works here, the launchers inside it, and the cells that they make. */
import { setTimeout as sleep } from 'node:timers/promises';
import { NOT_LINUX, noJail, notInstalled, refused } from '../../jail/advice.js';
import { launcherCommand, type Site } from '../../jail/backends.js';
import { findProgram, isSystemPath, SYSTEM_PATH } from '../../jail/bwrap.js';
import { findInterpreter, interpreterOf } from '../../jail/interpreters.js';
import { languageTable, type Row } from '../../jail/languages.js';
import { hasFilter } from '../../jail/seccomp.js';
import { mountSteps, resourceLimits } from '../../jail/steps.js';
import { HOME, type View, viewOf, type Workplace } from '../../jail/view.js';
import type { Start, WarmPython } from '../../jail/warm.js';
import { GloveboxError } from '../../protocol/errors.js';
import type { Backend, Lack } from '../../protocol/types.js';
import { NODE_PRELOAD } from '../gateway/program-setup.js';
import type { Settings } from '../options.js';
import type { Cell } from './cell.js';
import { message } from './frames.js';
import { Launcher } from './launcher.js';
import { Spares } from './spares.js';

/** Above the ports that the kernel hands out, and none that a program's own server is likely to want. */
export const BRIDGE_PORT = 61080;

export interface Language {
  name: string;
  row: Row;
  /** Undefined if it is not installed. */
  binary: string | undefined;
  /** What every run's environment starts from. */
  env: Record<string, string>;
}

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
  /** Builds spares of the same shape. */
  refill(runsWaiting: number): void;
  end(): Promise<void> | void;
}

const PACKAGES: Array<[Backend, debianPackage: string]> = [
  ['bwrap', 'bubblewrap'],
  ['firejail', 'firejail'],
];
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

  /** Looks at the host and starts nothing. Rejects if no jail could work here. */
  static async find(settings: Settings): Promise<Jail> {
    if (process.platform !== 'linux' || !hasFilter(process.arch)) throw noJail([NOT_LINUX]);
    // Loading these modules has used up a turn of the event loop, and starting a launcher takes another.
    await sleep(1);
    const lacks: Lack[] = [];
    const backends = PACKAGES.filter(([name]) => [name, 'auto'].includes(settings.backend)).flatMap(
      ([backend, from]) => {
        const binPath = findProgram(backend);
        if (!binPath) lacks.push(notInstalled(backend, from));
        return binPath ? { backend, binPath } : [];
      },
    );
    if (backends.length === 0) throw noJail(lacks.slice(0, 1));

    const rows = [...languageTable(settings.languages)];
    const found = await Promise.all(rows.map(([, row]) => interpreterOf(row)));
    const python = (await findInterpreter('python3', true)) ?? found[rows.findIndex(([name]) => name === 'python3')];
    if (!python) throw noJail([notInstalled("python3, which runs the jail's launcher,", 'python3')]);
    const view = viewOf(
      settings.fs,
      [python, ...found].flatMap((each) => each?.mounts ?? []),
      [NODE_PRELOAD],
    );
    const languages = rows.map(([name, row], index): [string, Language] => {
      const binary = found[index]?.path;
      const own = binary && !isSystemPath(binary) ? [binary.slice(0, binary.lastIndexOf('/'))] : [];
      const zone = settings.timezone === 'UTC' ? {} : { TZ: settings.timezone };
      const env = { PATH: [...own, ...SYSTEM_PATH].join(':'), HOME, LANG: 'C.UTF-8', ...zone, ...row.env };
      return [name, { name, row, binary, env: env as Record<string, string> }];
    });
    const sites = backends.map((each) => ({ ...each, python: python.path, view }));
    return new Jail(new Map(languages), sites, lacks, settings.workers);
  }

  private constructor(languages: Map<string, Language>, sites: Site[], lacks: Lack[], workers: number) {
    this.languages = languages;
    this.#sites = sites;
    this.view = this.site.view;
    this.lacks = lacks;
    this.#spares = new Spares(workers);
  }

  get site(): Site {
    return this.#sites[0] as Site;
  }

  #start(site: Site, warm?: WarmPython): Launcher {
    if (this.#closed) throw new GloveboxError('GLOVEBOX_CLOSED', 'The sandbox is closed');
    const launcher = new Launcher(launcherCommand(site, warm), warm);
    this.#all.add(launcher);
    void launcher.exited.then(() => this.#all.delete(launcher));
    return launcher;
  }

  #shared(name: string, site: Site, warm?: WarmPython): Launcher {
    const known = this.#launchers.get(name);
    if (known?.alive) return known;
    const launcher = this.#start(site, warm);
    this.#launchers.set(name, launcher);
    return launcher;
  }

  /** A launcher that is ready, in the first back end that works. */
  async #plainLauncher(): Promise<Launcher> {
    const { site } = this;
    try {
      const launcher = site.backend === 'bwrap' ? this.#shared(PLAIN, site) : this.#start(site);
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

  /** Gives the modules that this language's warm Python has loaded, or why it could not start. */
  async warmPython(name: string, warm: WarmPython): Promise<Set<string> | Error> {
    try {
      const modules = await this.#shared(name, this.site, warm).ready;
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
          refill() {},
          end: () => launcher.close(),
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
