/** The commands that start a launcher inside bubblewrap or firejail. */
import { realpathSync } from 'node:fs';
import type { Backend } from '../protocol/types.js';
import { reachOf } from './as-root.js';
import { entryArgs, HOST_NAME, ISOLATION_ARGS, isRoot, isSystemPath, UNPRIVILEGED_ID } from './bwrap.js';
import { syscallNumbers } from './seccomp.js';
import { LAUNCHER_CALLS } from './syscalls.js';
import { LAUNCHER_IN_JAIL, LAUNCHER_ON_HOST, type View } from './view.js';
import type { Start } from './warm.js';

export interface Site {
  backend: Backend;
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
  /** The user and group to start it as. */
  id?: number;
}

export const launcherSyscalls = (): Record<string, number> =>
  Object.fromEntries(syscallNumbers(LAUNCHER_CALLS, process.arch));

/** Ignores the environment and `site`, and writes no bytecode. */
const script = (python: string, path: string): string[] => [python, '-E', '-s', '-S', '-B', path];

/** The words that run a command as the unprivileged user, and whether that takes more than a change of user. */
function asUnprivileged({ python, view }: Site): { prefix: string[]; needsMounts: boolean } {
  const reach = reachOf(
    view.entries.flatMap((entry) =>
      (entry.kind === 'readonly' || entry.kind === 'writable') &&
      !(isSystemPath(entry.host) && entry.host === entry.path)
        ? { host: realpathSync(entry.host), writable: entry.kind === 'writable' }
        : [],
    ),
  );
  const plan = JSON.stringify({ ...reach, user: UNPRIVILEGED_ID, syscalls: launcherSyscalls() });
  return { prefix: [...script(python, `${LAUNCHER_ON_HOST}/as_root.py`), plan], needsMounts: reach.paths.length > 0 };
}

/** One bubblewrap holds a launcher and all of its cells. `warm` is a Python command to be held before its script. */
function bubblewrap(site: Site, warm?: Start): Command {
  const { view } = site;
  const env = warm ? { ...warm.env, PYTHONPATH: LAUNCHER_IN_JAIL } : { LANG: 'C.UTF-8' };
  const argv = [
    ...[site.binPath, '--unshare-user', ...ISOLATION_ARGS, '--as-pid-1', '--clearenv'],
    ...Object.entries(env).flatMap((pair) => ['--setenv', ...pair]),
    ...['/etc', '/.glovebox', ...view.scratch].flatMap((folder) => ['--dir', folder]),
    ...view.textFiles.flatMap(([path], index) => ['--perms', '0644', '--file', `${3 + index}`, path]),
    ...view.entries.flatMap(entryArgs),
    ...['--proc', '/proc', '--remount-ro', '/', '--chdir', '/', '--'],
    ...(warm?.argv ?? script(site.python, `${LAUNCHER_IN_JAIL}/sitecustomize.py`)),
  ];
  const command = { argv, env: {}, inputs: view.textFiles.map(([, text]) => text) };
  if (!isRoot()) return command;
  const { prefix, needsMounts } = asUnprivileged(site);
  return needsMounts ? { ...command, argv: [...prefix, ...argv] } : { ...command, id: UNPRIVILEGED_ID };
}

/** One firejail holds one cell. It will not run for `nobody`, so root changes user inside it. */
function firejail(site: Site): Command {
  const argv = [
    ...[site.binPath, '--noprofile', '--quiet', '--net=none', '--ipc-namespace', `--hostname=${HOST_NAME}`],
    ...['--nonewprivs', '--nogroups', '--deterministic-shutdown'],
    isRoot() ? '--caps.keep=setuid,setgid,setfcap,sys_admin,dac_override,dac_read_search' : '--caps.drop=all',
    '--',
    ...(isRoot() ? asUnprivileged(site).prefix : []),
    ...script(site.python, `${LAUNCHER_ON_HOST}/sitecustomize.py`),
  ];
  return { argv, env: { LANG: 'C.UTF-8' }, inputs: [] };
}

export const launcherCommand: typeof bubblewrap = (site, warm) =>
  site.backend === 'bwrap' ? bubblewrap(site, warm) : firejail(site);
