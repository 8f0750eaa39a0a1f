/** What a package's code reads in place of some of Node's globals: see `define` in host/packages/import-graph.ts. */
import { platform } from '../shared/platform.js';

/**
 * A `process` with nothing of the host's in it. It claims no version of Node, since a package that finds one goes on to
 * ask for files and sockets.
 */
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

export const packageGlobals = {
  get process() {
    process ??= makeProcess();
    return process;
  },
  get Buffer() {
    return platform.Buffer;
  },
  get URL() {
    return platform.URL;
  },
};
