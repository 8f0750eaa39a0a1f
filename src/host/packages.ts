/** The packages of one sandbox. Each is prepared once, when a run first names it, and before that run's clock starts. */
import { type GloveboxError, sandboxClosed } from '../protocol/errors.js';
import type { SnippetResult } from '../protocol/types.js';
import { DEFAULT_LIMITS, type SnippetRequest } from './options.js';

/** Name → the text of its bundle. */
type Bundles = Record<string, string>;

type Submit = (request: SnippetRequest) => Promise<SnippetResult>;

/** For the run that tries a new bundle. Its verdict holds for every sandbox, so it has no sandbox's defaults. */
const TRIAL = {
  ...DEFAULT_LIMITS.snippet,
  lang: 'javascript',
  allowEval: true,
  timeout: 60_000,
  cpuTimeout: 60_000,
} as const;

export class Packages {
  readonly #submit: Submit;
  readonly #closing = new AbortController();
  /** By a list of names. Every run with `packages` looks here. */
  readonly #lists = new Map<string, Bundles | Promise<Bundles>>();
  /** By a name and the names that it shares. A package that cannot work stays here, as a rejection. */
  readonly #bundles = new Map<string, Promise<string>>();
  /** Lists are prepared one after another: esbuild uses every core as it is. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(submit: Submit) {
    this.#submit = submit;
  }

  /** Sets the request's `packageBundles`. Gives a promise unless that is done, which rejects if one cannot be used. */
  addTo(request: SnippetRequest): Promise<void> | undefined {
    if (!request.packages?.length) return undefined;
    const add = (bundles: Bundles): undefined => {
      request.packageBundles = bundles;
    };
    const bundles = this.#bundlesOf(request.packages);
    return bundles instanceof Promise ? bundles.then(add) : add(bundles);
  }

  #bundlesOf(names: string[]): Bundles | Promise<Bundles> {
    const key = names.join();
    const known = this.#lists.get(key);
    if (known) return known;
    const copy = [...names];
    const preparing = this.#queue.then(() => this.#prepareList(copy));
    this.#lists.set(key, preparing);
    this.#queue = preparing.then(
      (bundles) => this.#lists.set(key, bundles),
      () => this.#lists.delete(key),
    );
    return preparing;
  }

  /** Resolves once no bundling is under way. */
  async close(): Promise<void> {
    this.#closing.abort(sandboxClosed());
    await this.#queue;
  }

  async #prepareList(names: string[]): Promise<Bundles> {
    const { findInstalled, preparePackage } = await import('./packages/prepare.js');
    const installed = new Map(names.map((name) => [name, findInstalled(name)]));
    const bundles: Bundles = {};
    const begun = new Set<string>();

    // A plugin and its snippet must see one copy of what it extends, so that is prepared first and left out of it.
    const prepare = async (name: string): Promise<void> => {
      const found = installed.get(name);
      if (!found || begun.has(name)) return;
      begun.add(name);
      const shared: Record<string, string> = {};
      for (const needed of Object.keys({ ...found.manifest.dependencies, ...found.manifest.peerDependencies })) {
        await prepare(needed);
        if (Object.hasOwn(bundles, needed)) shared[needed] = installed.get(needed)?.folder as string;
      }
      const trial = (code: string, text: string) =>
        this.#submit({ ...TRIAL, code, packageBundles: { ...bundles, [name]: text } });
      const key = [name, ...Object.keys(shared)].join();
      const bundle = this.#bundles.get(key) ?? preparePackage(found, shared, trial, this.#closing.signal);
      this.#bundles.set(key, bundle);
      bundles[name] = await bundle.catch((error: GloveboxError) => {
        if (error.code !== 'GLOVEBOX_BAD_PACKAGE') this.#bundles.delete(key);
        throw error;
      });
    };
    for (const name of names) await prepare(name);
    return bundles;
  }
}
