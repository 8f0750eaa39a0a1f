/** What the jails of programs and of snippet workers share: the system's folders, and bubblewrap's arguments. */
import { accessSync, constants, lstatSync, readFileSync, readlinkSync, statSync } from 'node:fs';

/** One entry of a jail's file system. */
export type Entry =
  | { kind: 'readonly' | 'writable' | 'device'; path: string; host: string }
  | { kind: 'link'; path: string; target: string }
  | { kind: 'folder'; path: string };

export const HOST_NAME = 'sandbox';
/** The host's user and group for a jail that root starts: `nobody`. */
export const UNPRIVILEGED_ID = 65534;
export const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin'];
const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'];

export const isRoot = (): boolean => process.getuid?.() === 0 || process.geteuid?.() === 0;

export const isWithin = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`);

export const isSystemPath = (path: string): boolean => SYSTEM_FOLDERS.some((folder) => isWithin(path, folder));

export const readonly = (path: string): Entry => ({ kind: 'readonly', path, host: path });

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Looks in the system's folders first, so that the choice does not hang on the shell that started the host. */
export function findProgram(name: string): string | undefined {
  return [...SYSTEM_PATH, ...(process.env.PATH ?? '').split(':')]
    .filter((folder) => folder.startsWith('/'))
    .map((folder) => `${folder}/${name}`)
    .find(isProgram);
}

export function systemEntries(): Entry[] {
  return SYSTEM_FOLDERS.flatMap((path): Entry[] => {
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (!found) return [];
    return [found.isSymbolicLink() ? { kind: 'link', path, target: readlinkSync(path) } : readonly(path)];
  });
}

/**
 * The words to put before bubblewrap. It refuses an ordinary user who has capabilities, as a service does that was
 * given one to listen on a low port.
 */
export function withoutCapabilities(): string[] {
  if (isRoot() || /^CapAmb:\s0+$/m.test(readFileSync('/proc/self/status', 'latin1'))) return [];
  const setpriv = findProgram('setpriv');
  return setpriv ? [setpriv, '--ambient-caps=-all', '--inh-caps=-all', '--'] : [];
}

export const ISOLATION_ARGS = [
  ...['--unshare-pid', '--unshare-net', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  ...['--hostname', HOST_NAME, '--cap-drop', 'ALL', '--new-session', '--die-with-parent'],
];

export function entryArgs(entry: Entry): string[] {
  if (entry.kind === 'link') return ['--symlink', entry.target, entry.path];
  if (entry.kind === 'folder') return ['--dir', entry.path];
  const flag = entry.kind === 'readonly' ? '--ro-bind' : entry.kind === 'writable' ? '--bind' : '--dev-bind';
  // Left to itself, bubblewrap may make the folders above a mount private to its own user.
  return ['--dir', entry.path.slice(0, entry.path.lastIndexOf('/')) || '/', flag, entry.host, entry.path];
}
