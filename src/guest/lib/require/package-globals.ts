/** What a package's code reads in place of some of Node's globals: see `define` in host/packages/import-graph.ts. */
import { platform } from '../shared/platform.js';

/** The libraries follow this Node on every host. */
const NODE_VERSION = '24.0.0';

/** A `process` with nothing of the host's in it. It claims no version of Node: see host/packages/prepare.ts. */
function makeProcess(): object {
  const ignore = (): object => process;
  const process = {
    ...platform.process,
    browser: true,
    env: {},
    argv: [],
    execArgv: [],
    platform: 'linux',
    pid: 1,
    version: '',
    versions: {},
    uptime: (): number => libraryHost.elapsed() / 1000,
    emitWarning: (warning: unknown): void => libraryHost.log('warn', `${warning}`),
    ...Object.fromEntries(['on', 'once', 'off', 'addListener', 'removeListener'].map((name) => [name, ignore])),
  };
  return process;
}

let process: object | undefined;
let nodeProcess: object | undefined;

export const packageGlobals = {
  get process() {
    process ??= makeProcess();
    return process;
  },
  /** For a package that is told that it runs on Node. */
  get nodeProcess() {
    nodeProcess ??= {
      ...makeProcess(),
      browser: undefined,
      version: `v${NODE_VERSION}`,
      versions: { node: NODE_VERSION },
    };
    return nodeProcess;
  },
  get Buffer() {
    return platform.Buffer;
  },
  get URL() {
    return platform.URL;
  },
};
