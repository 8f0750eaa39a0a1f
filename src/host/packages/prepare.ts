/** Makes an installed package ready for snippets, or says why it cannot be. */
import { Worker } from 'node:worker_threads';
import { GloveboxError } from '../../protocol/errors.js';
import type { SnippetResult } from '../../protocol/types.js';
import { wasInterrupted } from '../result.js';
import type { Bundled } from './bundle.js';
import { readCached, writeCached } from './cache.js';
import type { BundleRequest } from './import-graph.js';
import { type InstalledPackage, refusal } from './installed.js';

export { findInstalled } from './installed.js';

/** Runs a snippet that is offered the package's bundle. */
export type Trial = (code: string, bundle: string) => Promise<SnippetResult>;

/**
 * The builds to try, in order. Node's behaves as the package's users know it, and the browser's is for packages whose
 * Node build needs more than a snippet has.
 *
 * A package is not usually told that it runs on Node, since it would go on to ask for files and sockets. But one whose
 * `browser` field turns `fs` off has said that it can do without, and such a package tends to choose its types by where
 * it runs: told nothing, xlsx gives a Uint8Array where Node gets a Buffer. So it first gets Node with an empty `fs`.
 */
const platformsOf = ({ manifest }: InstalledPackage): BundleRequest['platform'][] =>
  Object(manifest.browser).fs === false ? ['node-without-files', 'node', 'browser'] : ['node', 'browser'];

function bundleOnThread(request: BundleRequest, signal: AbortSignal): Promise<Bundled> {
  signal.throwIfAborted();
  // The host's own flags, such as --input-type or --import, are not meant for this file.
  const thread = new Worker(new URL('bundler-thread.js', import.meta.url), { workerData: request, execArgv: [] });
  const stop = (): void => void thread.terminate();
  signal.addEventListener('abort', stop);
  return new Promise((resolve, reject) => {
    let bundled: Bundled | undefined;
    let failure: unknown;
    thread.on('message', (message) => (bundled = message));
    thread.on('error', (error) => (failure = error));
    thread.on('exit', () => {
      signal.removeEventListener('abort', stop);
      const why = `could not be bundled: ${(failure as Error | undefined)?.message}`;
      if (bundled) resolve(bundled);
      else reject(signal.aborted ? signal.reason : refusal(request.installed.name, why, failure));
    });
  });
}

/** Why the bundle is of no use, if it is not. Only loading it can tell a `require('fs')` that it can do without. */
async function findProblem(
  name: string,
  { text, subpaths, isNative }: Bundled,
  trial: Trial,
): Promise<string | undefined> {
  if (isNative) return 'it is a native addon';
  const load = async (subpath: string): Promise<SnippetResult> => {
    const result = await trial(`require(${JSON.stringify(name + subpath)}); 0`, text);
    if (!wasInterrupted(result)) return result;
    throw new GloveboxError('GLOVEBOX_COMPILE_INTERRUPTED', `The package "${name}" was not loaded: ${result.error}`);
  };
  const [first, second] = subpaths.filter((subpath) => !subpath.endsWith('.json'));
  if (first === undefined) return 'it has no JavaScript to import';
  const { success, error, exception } = await load(first);
  if (success) return undefined;
  // Some packages are used only by their subpaths, and have a main file that says so.
  const isDeliberate =
    exception?.name === 'Error' && exception.code === undefined && /import|subpath|submodule/.test(error);
  if (isDeliberate && second !== undefined && (await load(second)).success) return undefined;
  return `loading it fails: ${error}`;
}

/** Gives the bundle's text. */
export async function preparePackage(
  installed: InstalledPackage,
  shared: BundleRequest['shared'],
  trial: Trial,
  signal: AbortSignal,
): Promise<string> {
  const key = [installed.name, installed.folder, shared];
  const cached = await readCached(key);
  if (cached) return cached;

  const startedAt = Date.now();
  const inputs: string[] = [];
  let firstProblem: string | undefined;
  for (const platform of platformsOf(installed)) {
    const bundled = await bundleOnThread({ installed, platform, shared }, signal);
    inputs.push(...bundled.inputs);
    const problem = await findProblem(installed.name, bundled, trial);
    firstProblem ??= problem;
    if (problem) continue;
    await writeCached(key, bundled.text, [...new Set(inputs)], startedAt);
    return bundled.text;
  }
  throw refusal(installed.name, `cannot work in a snippet: ${firstProblem}`);
}
