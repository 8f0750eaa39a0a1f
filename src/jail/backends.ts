/** The commands that start a launcher inside bubblewrap or firejail. */
import { realpathSync } from 'node:fs';
import { posix } from 'node:path';
import type { Backend } from '../protocol/types.js';
import { reachOf } from './as-root.js';
import {
  entryArgs,
  HOST_NAME,
  ISOLATION_ARGS,
  isRoot,
  isSystemPath,
  isWithin,
  UNPRIVILEGED_ID,
  withoutCapabilities,
} from './bwrap.js';
import { syscallNumbers } from './seccomp.js';
import { launcherSteps, type Step } from './steps.js';
import { LAUNCHER_CALLS } from './syscalls.js';
import { FONT_CACHE, HOME, LAUNCHER_IN_JAIL, LAUNCHER_ON_HOST, type View } from './view.js';
import type { WarmPython } from './warm.js';

export interface InstalledBackend {
  name: Backend;
  binPath: string;
  /** The Python that runs the launcher. */
  python: string;
  view: View;
}

export interface Command {
  argv: string[];
  env: Record<string, string>;
  /** What to write to descriptors 3 and up. */
  inputs: string[];
  /** What the launcher does before it gives up its capabilities. */
  steps: Step[];
  /** The user and group to start it as. */
  id?: number;
}

export const launcherSyscalls = (): Record<string, number> =>
  Object.fromEntries(syscallNumbers(LAUNCHER_CALLS, process.arch));

/** Ignores the environment and `site`, and writes no bytecode. */
const script = (python: string, path: string): string[] => [python, '-E', '-s', '-S', '-B', path];

/** The words that run a command as the unprivileged user, and whether that takes more than a change of user. */
function asUnprivileged({ python, view }: InstalledBackend): { prefix: string[]; needsMounts: boolean } {
  const reach = reachOf(
    view.entries.flatMap((entry) =>
      (entry.kind === 'readonly' || entry.kind === 'writable') &&
      !(isSystemPath(entry.host) && entry.host === entry.path)
        ? { host: realpathSync(entry.host), writable: entry.kind === 'writable' }
        : [],
    ),
  );
  const plan = JSON.stringify({ ...reach, user: UNPRIVILEGED_ID, syscalls: launcherSyscalls() });
  // firejail refuses an argument of more than about 4 KiB.
  const pieces = plan.match(/.{1,1000}/gsu) as string[];
  const prefix = [...script(python, `${LAUNCHER_ON_HOST}/as_root.py`), ...pieces, '--'];
  return { prefix, needsMounts: reach.paths.length > 0 };
}

/** A module may write a cache as it is imported. Each jail covers these folders with its own, so no run sees that. */
const preloadScratchArgs = ({ scratch }: View): string[] => [
  ...scratch.flatMap((folder) => ['--tmpfs', folder]),
  ...(scratch.includes('/home') ? ['--dir', HOME] : []),
];

/** The kernel leaves room for the stack, and Python notes its size, when the process starts. */
const withStackLimit = ({ argv, stackBytes }: WarmPython): string[] => [
  ...['/bin/sh', '-c', 'ulimit -Ss "$0" 2>/dev/null || ulimit -Ss "$(ulimit -Hs)"; exec "$@"'],
  `${Math.floor(stackBytes / 1024)}`,
  ...argv,
];

/** Leads a Python to our sitecustomize, which makes it a launcher. warm_python.py says why the second folder is there. */
const holdingEnv = ({ argv }: WarmPython): Record<string, string> => ({
  PYTHONPATH: `${LAUNCHER_IN_JAIL}:${posix.dirname(argv.at(-1) as string)}`,
  GLOVEBOX_LAUNCHER: '1',
});

/** One bubblewrap holds a launcher and all of its jails. `warm` is a Python command to be held before its script. */
function bubblewrap(backend: InstalledBackend, warm?: WarmPython): Command {
  const { view } = backend;
  const env = warm ? { ...warm.env, ...(!warm.isLauncherScript && holdingEnv(warm)) } : { LANG: 'C.UTF-8' };
  const argv = [
    ...[backend.binPath, '--unshare-user', ...ISOLATION_ARGS, '--as-pid-1', '--clearenv'],
    // For the launcher's steps. It holds only in the new user namespace.
    ...['--cap-add', 'CAP_SYS_ADMIN'],
    ...Object.entries(env).flatMap((pair) => ['--setenv', ...pair]),
    ...['/etc', '/.glovebox', ...view.scratch].flatMap((folder) => ['--dir', folder]),
    ...(warm?.preload.length ? preloadScratchArgs(view) : []),
    ...view.textFiles.flatMap(([path], index) => ['--perms', '0644', '--file', `${3 + index}`, path]),
    ...view.entries.flatMap(entryArgs),
    ...['--proc', '/proc', '--remount-ro', '/', '--chdir', '/', '--'],
    ...(warm ? withStackLimit(warm) : script(backend.python, `${LAUNCHER_IN_JAIL}/plain_launcher.py`)),
  ];
  const command = { argv, env: {}, inputs: view.textFiles.map(([, text]) => text), steps: launcherSteps(view) };
  if (!isRoot()) return { ...command, argv: [...withoutCapabilities(), ...argv] };
  const { prefix, needsMounts } = asUnprivileged(backend);
  return needsMounts ? { ...command, argv: [...prefix, ...argv] } : { ...command, id: UNPRIVILEGED_ID };
}

/** Folders that firejail empties or makes read-only even with no profile, and the option that leaves each alone. */
const FIREJAIL_KEEPS: Array<[folder: string, option: string]> = [
  ['/home', '--allusers'],
  ['/var', '--writable-var'],
  ['/var/log', '--writable-var-log'],
  ['/var/tmp', '--keep-var-tmp'],
];

/** One firejail holds one jail. It will not run for `nobody`, so root changes user inside it. */
function firejail(backend: InstalledBackend): Command {
  const sources = backend.view.entries.flatMap((entry) =>
    'host' in entry && entry.host !== FONT_CACHE ? entry.host : [],
  );
  const kept = FIREJAIL_KEEPS.filter(([folder]) =>
    sources.some((source) => isWithin(source, folder) || isWithin(folder, source)),
  );
  const argv = [
    ...[backend.binPath, '--noprofile', '--quiet', '--net=none', '--ipc-namespace', `--hostname=${HOST_NAME}`],
    ...['--nonewprivs', '--nogroups', '--deterministic-shutdown'],
    isRoot() ? '--caps.keep=setuid,setgid,setfcap,sys_admin,dac_override,dac_read_search' : '--caps.drop=all',
    ...kept.map(([, option]) => option),
    // No `--` here: firejail would hand the command to the user's login shell, which a service's account lacks.
    ...(isRoot() ? asUnprivileged(backend).prefix : []),
    ...script(backend.python, `${LAUNCHER_ON_HOST}/plain_launcher.py`),
  ];
  return { argv, env: { LANG: 'C.UTF-8' }, inputs: [], steps: [] };
}

export const launcherCommand: typeof bubblewrap = (backend, warm) =>
  backend.name === 'bwrap' ? bubblewrap(backend, warm) : firejail(backend);
