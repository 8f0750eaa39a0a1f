/** Evaluates a run's code, and takes its value from it. */
import type { Fault, Scope } from '../protocol/compiled-code.js';
import { place } from '../protocol/place.js';
import { defineProperty, indexOf, setOwn, slice } from '../protocol/primordials.js';
import { ContextFlag, type RunSetup } from '../protocol/turns.js';
import { makeError } from '../protocol/value/build.js';
import { cachedCode } from './code-cache.js';
import { evaluate, named } from './evaluate.js';
import { callEntry, callMain, callsLastFunction } from './exports.js';
import { bindExport, importModule, loadModule } from './libraries.js';
import { setValue, whenSettled } from './outcome.js';
import { askValue, contextFlags } from './port.js';
import { hidePrefix } from './prefixed-functions.js';
import { suspectDefinition } from './recycle/suspicion.js';
import { setOrigin } from './stack.js';

const global = globalThis as Record<string, unknown>;
const SafeSyntaxError = SyntaxError;
let sessionScripts = 0;

function makeScope(onCallingMain: () => void): Scope {
  return {
    __proto__: null,
    import: (name) => importModule(name),
    bind: (name, exported) => bindExport(name, exported),
    load: (name) => loadModule(name),
    callingMain() {
      onCallingMain();
      return (value) => value;
    },
    declare(name, fn) {
      suspectDefinition(fn);
      if (contextFlags & ContextFlag.Session) hidePrefix(fn as object);
      defineProperty(fn as object, 'name', { __proto__: null, value: name } as object);
      setOwn(global, name, fn);
    },
    bindGlobal(name, get, set) {
      suspectDefinition(global);
      defineProperty(global, name, { __proto__: null, get, set, configurable: true, enumerable: false } as object);
    },
  } as Scope;
}

function isRefusal(thrown: unknown): boolean {
  try {
    return thrown instanceof SafeSyntaxError && indexOf(`${thrown.stack}`, '\n    at ') < 0;
  } catch {
    return false;
  }
}

/**
 * `eval` gives a syntax error no position, and knows no top-level `return`, `await` or `export`. So the worker's parser
 * is asked: this throws the error with its position, or gives the snippet as a function.
 */
function evaluateAgain(thrown: unknown, setup: RunSetup, url: string): unknown {
  const found = isRefusal(thrown) && (askValue('prepare-again', []) as string | Fault | undefined);
  if (!found) throw thrown;
  if (typeof found === 'string') {
    const lineEnd = indexOf(found, '\n');
    setOrigin(url, setup, slice(found, 0, lineEnd));
    return evaluate(named(slice(found, lineEnd + 1), url));
  }
  const error = makeError('SyntaxError', found.message);
  setOwn(error, 'stack', `SyntaxError: ${found.message}\n    at ${place(setup, found.line, found.column)}`, false);
  throw error;
}

/**
 * Long code is fetched once for a context. To copy it in for each run would cost more than the run, and fill the heap.
 */
const longCode = (id: number, url: string): string =>
  cachedCode(
    `snippet:${id}`,
    () => askValue('long-code', []) as string,
    (code) => named(code, url),
  );

function runFunction(body: (scope: Scope) => unknown, { entry }: RunSetup, params: unknown): void {
  let wasMainCalled = false;
  const scope = makeScope(() => {
    wasMainCalled = true;
  });
  whenSettled(body(scope), (returned) => {
    if (entry) callEntry(entry, scope, params);
    else if (scope.end) callMain(scope, scope.end.completion, params, wasMainCalled);
    else setValue(returned, true);
  });
}

/** Throws what the snippet throws before it first waits. */
export function runSnippet(setup: RunSetup, code: string, params: unknown): void {
  // One name for all runs lets the engine reuse what it compiled. A session's older code must stay apart.
  const url = contextFlags & ContextFlag.Session ? `snippet-${sessionScripts++}` : 'snippet';
  setOrigin(url, setup, setup.positions);
  const text = setup.longCode ? longCode(setup.longCode, url) : named(code, url);
  let { isFunction } = setup;
  let result: unknown;
  try {
    result = evaluate(text);
  } catch (thrown) {
    result = evaluateAgain(thrown, setup, url);
    isFunction = true;
  }
  if (isFunction) runFunction(result as (scope: Scope) => unknown, setup, params);
  else if (setup.entry) callEntry(setup.entry, undefined, params);
  else if (typeof result === 'function' && callsLastFunction && askValue('ends-in-function', []))
    setValue(result(params), true);
  else setValue(result, false);
}
