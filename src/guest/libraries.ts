/** Loads libraries and modules. Their code is kept for the life of the context; what it makes lasts for one run. */
import { NETWORK_FUNCTION } from '../protocol/limits.js';
import { now } from '../protocol/primordials.js';
import { type CompiledModule, Flavour, Post, type Scope } from '../protocol/turns.js';
import { evaluate, named } from './evaluate.js';
import { callHost } from './host-calls.js';
import { keep } from './kept.js';
import type { Kernel } from './kernel.js';
import { fail, overrideValue } from './outcome.js';
import { askCode, askValue, flavour, postPaced } from './port.js';
import { suspectDeletes } from './recycle/suspicion.js';
import { setOrigin } from './stack.js';
import { spend, state } from './state.js';

type Exports = Record<string, unknown>;

function load(service: string, key: string, url: string): unknown {
  // Any library could be made to delete a property of a built-in.
  suspectDeletes();
  return keep(
    `${service}:${key}`,
    () => askCode(service, [key]),
    (code) => evaluate(named(code, url)),
  );
}

export function library(name: string): Exports {
  const { libraries } = state.world;
  let exports = libraries[name];
  if (!exports) {
    exports = (load('library', name, 'glovebox') as (kernel: Kernel) => Exports)(makeKernel());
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

function module(name: string): ReturnType<Kernel['module']> {
  const modules = state.run?.setup.modules ?? [];
  for (let i = 0; i < modules.length; i++) {
    const row = modules[i];
    if (row?.[0] !== name) continue;
    const url = `module-${row[1]}`;
    const compiled = load('module', `${row[1]}`, url) as CompiledModule;
    setOrigin(url, { name, lineOffset: 0, columnOffset: 0 }, compiled.positions);
    return compiled.make({ load: (inner) => loadModule(inner, name) });
  }
  return undefined;
}

/** Every function is new, since a guest may reach it and store something on it. */
function makeKernel(): Kernel {
  return {
    library: (name) => library(`${name}`) as never,
    call: (service, ...args) => askValue(service, args) as never,
    load: (service, key) => (load('generated', `${service}:${key}`, 'glovebox') as () => never)(),
    module: (name) => module(name),
    log(level, text) {
      const line = `${text}`;
      if (state.run && spend(state.run, line.length)) postPaced(Post.Log, 0, `${level}`, { head: '', tail: line });
    },
    network: (...args) => callHost(NETWORK_FUNCTION, args),
    hasNetwork: () => state.run?.setup.network === true,
    fail: (thrown) => fail(thrown),
    setValue: (value) => overrideValue(value),
    now: () => now(),
    elapsed: () => now() - (state.run?.startedAt ?? 0),
    setClock(clock) {
      state.world.clock = clock;
    },
    allowEval: (flavour & Flavour.AllowEval) !== 0,
    miniapps: (flavour & Flavour.Miniapps) !== 0,
  };
}
