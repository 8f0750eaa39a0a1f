/** What `require` and `import` find besides the caller's modules and packages. */

/** A library of src/guest/lib/, and which of its exports is the module. */
export type BuiltInModule = readonly [library: string, exported: string];

/** miniApps scripts have exactly these. */
const EVERYWHERE: Record<string, BuiltInModule> = {
  crypto: ['crypto', 'default'],
  jsonwebtoken: ['jwt', 'default'],
  handlebars: ['handlebars', 'default'],
  eta: ['eta', 'default'],
};

/** Each also answers to its name with `node:` before it. */
const NODE_MODULES: Record<string, BuiltInModule> = {
  assert: ['assert', 'default'],
  'assert/strict': ['assert', 'strict'],
  buffer: ['buffer', 'default'],
  console: ['console', 'console'],
  crypto: ['crypto', 'default'],
  events: ['events', 'default'],
  net: ['net', 'default'],
  os: ['os', 'default'],
  path: ['path', 'default'],
  'path/posix': ['path', 'default'],
  'path/win32': ['path', 'win32'],
  perf_hooks: ['performance', 'default'],
  punycode: ['punycode', 'default'],
  querystring: ['querystring', 'default'],
  readline: ['readline', 'default'],
  'readline/promises': ['readline', 'promises'],
  stream: ['stream', 'default'],
  'stream/consumers': ['stream', 'consumers'],
  'stream/promises': ['stream', 'promises'],
  'stream/web': ['web-streams', 'default'],
  string_decoder: ['string-decoder', 'default'],
  timers: ['timers', 'default'],
  'timers/promises': ['timer-promises', 'default'],
  url: ['url-module', 'default'],
  util: ['util', 'default'],
  'util/types': ['util', 'types'],
  zlib: ['zlib', 'default'],
};

/** Node's other modules. They need a real process, which a program has and a snippet has not. */
const PROGRAMS_ONLY =
  'async_hooks child_process cluster constants dgram diagnostics_channel dns domain fs http http2 https ' +
  'inspector module process repl tls trace_events tty v8 vm wasi worker_threads';

export function builtInModule(name: string, miniapps: boolean): BuiltInModule | undefined {
  if (Object.hasOwn(EVERYWHERE, name)) return EVERYWHERE[name];
  const bare = name.replace(/^node:/, '');
  return !miniapps && Object.hasOwn(NODE_MODULES, bare) ? NODE_MODULES[bare] : undefined;
}

/** The sentence that follows the error for a part of Node that snippets lack. */
export const useNodeInstead = (what: string): string =>
  `A snippet has no ${what}: use lang: 'node' to run this code as a Node program`;

/** Whether a name that `builtInModule` does not know is one of Node's own. */
const needsNodeProcess = (name: string): boolean =>
  name.startsWith('node:') || PROGRAMS_ONLY.split(' ').includes(name.replace(/\/.*/, ''));

export function missingModule(name: string, miniapps: boolean): Error {
  const advice = !miniapps && needsNodeProcess(name) ? `. ${useNodeInstead(name)}` : '';
  return Object.assign(new Error(`Cannot find module '${name}'${advice}`), { code: 'MODULE_NOT_FOUND' });
}
