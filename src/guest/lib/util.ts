/** The modules `util` and `util/types`. */
import type { AbortSignal } from './abort.js';
import type * as Console from './console.js';
import type * as Port from './inspect.js';
import type * as MimeTypes from './mime-type.js';
import { callable, invalidType, string } from './shared/errors.js';
import { INSPECT, platform } from './shared/platform.js';
import { callbackify, promisify } from './util/callbacks.js';
import { isDeepEqual } from './util/deep-equal.js';
import { types } from './util/types.js';

type Class = { prototype: object };

const formatter = (): typeof Console => libraryHost.library('console');
const mimeTypes = (): typeof MimeTypes => libraryHost.library('mime-type');
const port = (): typeof Port => libraryHost.library('inspect');

/** Once a snippet has had the chance to change the inspector's settings, `console`'s short cuts may not match them. */
let hasSharedSettings = false;

const inspect = (value: unknown, ...options: unknown[]): string =>
  options.length > 0 || hasSharedSettings ? port().inspect(value, ...options) : formatter().show(value);

inspect.custom = INSPECT;
for (const name of ['defaultOptions', 'colors', 'styles']) {
  const settings = (): Record<string, unknown> => {
    hasSharedSettings = true;
    return port().inspect;
  };
  Object.defineProperty(inspect, name, {
    get: () => settings()[name],
    set: (value) => Reflect.set(settings(), name, value),
  });
}

function inherits(child: Class, parent: Class): void {
  if (child === undefined || child === null) throw invalidType('ctor', 'of type function', child);
  if (parent?.prototype === undefined) throw invalidType('superCtor', 'of type function', parent);
  Object.defineProperty(child, 'super_', { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

function deprecate(original: (...args: unknown[]) => unknown, message: string, code?: string): unknown {
  let hasWarned = false;
  function deprecated(this: unknown, ...args: unknown[]): unknown {
    if (!hasWarned) libraryHost.log('warn', `${code ? `[${code}] ` : ''}DeprecationWarning: ${message}`);
    hasWarned = true;
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  if (callable(original, 'fn').prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(deprecated, original);
}

/** Node's writes only when the environment asks it to, and a snippet has no environment. */
const debuglog = (): unknown => Object.assign(() => {}, { enabled: false });

const aborted = (signal: AbortSignal): Promise<unknown> =>
  new Promise((resolve) => (signal.aborted ? resolve(undefined) : signal.addEventListener('abort', resolve)));

function parseArgs(config: object = {}): object {
  const parsed = libraryHost.call<{ values: object }>('parse-args', config);
  Object.setPrototypeOf(parsed.values, null);
  return parsed;
}

export { isDeepEqual, types };

export default {
  format: (...args: unknown[]): string => formatter().format(args),
  formatWithOptions: (...args: unknown[]): string => port().formatWithOptions(...args),
  inspect,
  stripVTControlCharacters: (text: string): string => port().stripVTControlCharacters(text),
  /** As in Node when its output is no terminal. */
  styleText: (_format: unknown, text: unknown): string => string(text, 'text'),
  promisify,
  callbackify,
  inherits,
  deprecate,
  debuglog,
  debug: debuglog,
  aborted,
  parseArgs,
  types,
  isDeepStrictEqual: (first: unknown, second: unknown): boolean => isDeepEqual(first, second, 'strict'),
  isArray: (value: unknown): boolean => Array.isArray(value),
  _extend: (target: object, source: unknown): object => Object.assign(target, source),
  toUSVString: (text: unknown): string => `${text}`.toWellFormed(),
  get MIMEType() {
    return mimeTypes().MIMEType;
  },
  get MIMEParams() {
    return mimeTypes().MIMEParams;
  },
  get TextEncoder() {
    return platform.TextEncoder;
  },
  get TextDecoder() {
    return platform.TextDecoder;
  },
};
