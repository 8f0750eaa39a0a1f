/** The jail of a snippet worker. It is on the path to the first result, so it starts no helper and probes nothing. */
import type { ChildProcess } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import type { Writable } from 'node:stream';
import type { Backend } from '../protocol/types.js';
import {
  entryArgs,
  findProgram,
  ISOLATION_ARGS,
  isRoot,
  isSystemPath,
  readonly,
  systemEntries,
  UNPRIVILEGED_ID,
  withoutCapabilities,
} from './bwrap.js';
import { hasFilter, seccompFilter } from './seccomp.js';
import { spawnClean } from './spawn-clean.js';

export interface WorkerSpec {
  /** This process's Node, its flags and the worker's script. */
  command: string[];
  env: Record<string, string>;
  /** Absolute paths of the files and folders that the worker reads. */
  readable: string[];
  backend: 'auto' | Backend;
}

export interface JailedWorker {
  /** Has the worker's fds 0, 1 and 2, and exits when the worker does (128 + n for signal n). Killing it kills the worker. */
  child: ChildProcess;
  layers: string[];
  /** The worker's own pid on the host. Ask once the worker has spoken; undefined if it has gone. */
  pid(): number | undefined;
}

/** The folders outside the system's from which this Node loaded its libraries, as conda's does. */
function libraryFolders(): string[] {
  const folders = readFileSync('/proc/self/maps', 'utf8').match(/\/.*(?=\/lib[^/\n]*\.so[.\d]*$)/gm) ?? [];
  return [...new Set(folders)].filter((folder) => !folder.includes('/node_modules/'));
}

function onlyChild(pid: number | undefined): number | undefined {
  try {
    return Number.parseInt(readFileSync(`/proc/${pid}/task/${pid}/children`, 'latin1'), 10) || undefined;
  } catch {
    return undefined;
  }
}

let filter: Buffer | undefined;

/**
 * Starts a worker with no network, no host files but `readable` and the system's, and our system call filter.
 * Returns undefined where that plainly cannot work. Where the kernel refuses, `child` exits before the worker
 * speaks, and `isJailFailure` holds for its stderr.
 */
export function jailWorker({ command, env, readable, backend }: WorkerSpec): JailedWorker | undefined {
  if (process.platform !== 'linux' || !hasFilter(process.arch) || backend === 'firejail') return undefined;
  const bwrap = findProgram('bwrap');
  const setpriv = isRoot() ? findProgram('setpriv') : '';
  if (!bwrap || setpriv === undefined || !existsSync(`/proc/self/task/${process.pid}/children`)) return undefined;

  const own = [process.execPath, ...libraryFolders(), ...readable].filter((path) => !isSystemPath(path));
  const entries = [...systemEntries(), ...['/etc/ld.so.cache', ...own].filter(existsSync).map(readonly)];
  // Root mounts first and gives up its identity afterwards, since the files may lie in a folder that only it can enter.
  const identity = setpriv
    ? [
        ...['--cap-add', 'CAP_SETUID', '--cap-add', 'CAP_SETGID', '--cap-add', 'CAP_SETPCAP', '--', setpriv],
        ...[`--reuid=${UNPRIVILEGED_ID}`, `--regid=${UNPRIVILEGED_ID}`, '--clear-groups'],
        ...['--inh-caps=-all', '--bounding-set=-all'],
      ]
    : ['--unshare-user'];
  const args = [
    ...ISOLATION_ARGS,
    ...entries.flatMap(entryArgs),
    ...['--proc', '/proc', '--dir', '/dev', '--dev-bind', '/dev/null', '/dev/null'],
    ...['--remount-ro', '/', '--chdir', '/', '--seccomp', '3'],
    ...identity,
    '--',
    ...command,
  ];
  const [program, ...words] = [...withoutCapabilities(), bwrap, ...args];
  const child = spawnClean(program as string, words, env, 4);
  filter ??= seccompFilter(process.arch, false);
  // A spawn that failed for want of descriptors has no stdio, and reports that through 'error'.
  const filterPipe = child.stdio?.[3] as Writable | undefined;
  filterPipe?.on('error', () => {}).write(filter, () => filterPipe.destroy());

  return {
    child,
    layers: ['bwrap', 'namespaces', 'no network', 'no host files', 'no capabilities', 'seccomp'],
    // bubblewrap's monitor has one child, the jail's process 1, whose one child is the worker.
    pid: () => onlyChild(onlyChild(child.pid)),
  };
}

/** Whether a worker that exited without a word never started, or could not read its files as the jail's user. */
export const isJailFailure = (stderr: string): boolean =>
  /^(bwrap|setpriv): |error while loading shared libraries|EACCES/m.test(stderr);
