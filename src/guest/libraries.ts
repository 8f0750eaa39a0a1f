/** Loads libraries and modules. Their code is kept for the life of the context; what it makes lasts for one run. */

import type { CompiledModule, CompiledPackageFile, Scope } from '../protocol/compiled-code.js';
import { NETWORK_FUNCTION } from '../protocol/limits.js';
import { mayDelete } from '../protocol/may-delete.js';
import { now } from '../protocol/primordials.js';
import { ContextFlag } from '../protocol/turns.js';
import { cachedCode } from './code-cache.js';
import { evaluate, named } from './evaluate.js';
import { callHost } from './host-calls.js';
import type { LibraryHost } from './library-host.js';
import { fail, overrideValue } from './outcome.js';
import { askCode, askValue, contextFlags } from './port.js';
import { suspectDeletes } from './recycle/suspicion.js';
import { setOrigin } from './stack.js';
import { log, state } from './state.js';

type Exports = Record<string, unknown>;

/** The worker has begun an allowance for loading, and must be told when that ends. */
let isLoading = false;

function loaded(): void {
  if (isLoading) askValue('loaded', []);
  isLoading = false;
}

/** `id` names the code in the cache, where `key` alone could stand for other code in another run. */
function load(service: string, key: string, url: string, id = key): unknown {
  const compiled = cachedCode(
    `${service}:${id}`,
    () => {
      isLoading ||= service === 'module' || service === 'package';
      return askCode(service, [key]);
    },
    (code) => ({ value: evaluate(named(code, url)), mayDelete: mayDelete(code) }),
  );
  // A library that deletes anything could be made to delete a property of a built-in.
  if (compiled.mayDelete) suspectDeletes();
  return compiled.value;
}

export function library(name: string): Exports {
  const { libraries } = state.world;
  let exports = libraries[name];
  if (!exports) {
    exports = (load('library', name, 'glovebox') as (libraryHost: LibraryHost) => Exports)(makeLibraryHost());
    libraries[name] = exports;
  }
  return exports;
}

export const importModule = (name: string, parent = ''): unknown =>
  (library('require').importModule as typeof importModule)(name, parent);

export const bindExport: Scope['bind'] = (name, exported) =>
  (library('require').bindExport as Scope['bind'])(name, exported);

export async function loadModule(name: unknown, parent = ''): Promise<unknown> {
  const text = `${name}`;
  await undefined;
  return importModule(text, parent);
}

function sourceOf(name: string, rows: [name: string, source: number][] = []): number | undefined {
  for (let i = 0; i < rows.length; i++) if (rows[i]?.[0] === name) return rows[i]?.[1];
  return undefined;
}

function module(name: string): ReturnType<LibraryHost['module']> {
  const source = sourceOf(name, state.run?.setup.modules);
  if (source === undefined) return undefined;
  const url = `module-${source}`;
  const compiled = load('module', name, url, `${source}:${name}`) as CompiledModule;
  setOrigin(url, { name, lineOffset: 0, columnOffset: 0 }, compiled.positions);
  return compiled.make({ load: (inner) => loadModule(inner, name) });
}

/** A package's frames are left out of stacks, as a library's are: its code is bundled, so they would tell nothing. */
function packageFile(packageName: string, specifier: string): ReturnType<LibraryHost['packageFile']> {
  const source = sourceOf(packageName, state.run?.setup.packages);
  if (source === undefined) return undefined;
  const file = load('package', specifier, 'package', `${source}:${specifier}`) as CompiledPackageFile;
  return { id: file.id, path: file.path, imports: file.imports, make: (scope) => file.module.make(scope) };
}

/** Every function is new, since a guest may reach it and store something on it. */
function makeLibraryHost(): LibraryHost {
  return {
    library: (name) => library(`${name}`) as never,
    call: (service, ...args) => askValue(service, args) as never,
    load: (service, key) => (load('generated', `${service}:${key}`, 'glovebox') as () => never)(),
    module: (name) => module(name),
    packageFile: (packageName, specifier) => packageFile(packageName, `${specifier}`),
    loaded: () => loaded(),
    hasEntry: () => !!state.run?.setup.entry,
    log: (level, text) => log(`${level}` as never, `${text}`),
    network: (...args) => callHost(NETWORK_FUNCTION, args),
    hasNetwork: () => state.run?.setup.network === true,
    fail: (thrown) => fail(thrown),
    setValue: (value) => overrideValue(value),
    now: () => now(),
    elapsed: () => now() - (state.run?.startedAt ?? 0),
    setClock(clock) {
      state.world.clock = clock;
    },
    allowEval: (contextFlags & ContextFlag.AllowEval) !== 0,
    miniapps: (contextFlags & ContextFlag.Miniapps) !== 0,
  };
}
