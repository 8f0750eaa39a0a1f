/** What a jail does to become one run's jail: its mounts and its resource limits, as data for the launcher. */
import { existsSync, statSync } from 'node:fs';
import type { Backend } from '../protocol/types.js';
import { type Entry, isSystemPath, isWithin } from './bwrap.js';
import { HOME, type View, type Workplace } from './view.js';

export type Step = [name: string, ...args: Array<string | number | boolean>];

const [MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_BIND, MS_REC, MS_PRIVATE] = [2, 4, 8, 0x1000, 0x4000, 0x40000];
const [ATTR_RDONLY, ATTR_NOSUID, ATTR_NODEV, AT_RECURSIVE] = [1, 2, 4, 0x8000];

/** Settings of the jail's own namespaces. */
const SYSCTLS: Array<[path: string, value: string]> = [
  ['user/max_user_namespaces', '0'],
  // Without these, one run could use up what all of the host's user has.
  ['user/max_inotify_instances', '8'],
  ['user/max_inotify_watches', '1024'],
  // TCP would grow its buffers to megabytes, far past what the memory limit charges for a socket.
  ['net/ipv4/tcp_rmem', '4096 131072 262144'],
  ['net/ipv4/tcp_wmem', '4096 16384 262144'],
];

/** The host's boot options, and the names of its user's keys. */
const HIDDEN_IN_PROC = ['/proc/cmdline', '/proc/keys'].filter(existsSync);

const bind = (source: string, target: string): Step => ['mount', source, target, '', MS_BIND | MS_REC, ''];
const tmpfs = (path: string, data: string): Step => ['mount', 'tmpfs', path, 'tmpfs', MS_NOSUID | MS_NODEV, data];

/** `/a/b` gives `/a` and `/a/b`. */
const pathTo = (path: string): string[] =>
  [...path.matchAll(/\/[^/]+/g)].map(({ index, 0: part }) => path.slice(0, index + part.length));

function restrict({ kind }: Entry, target: string): Step {
  return ['restrict', target, AT_RECURSIVE, ATTR_NOSUID | ATTR_NODEV | (kind === 'readonly' ? ATTR_RDONLY : 0)];
}

/** Both back ends let in what the host mounts later, and it arrives writable even below a read-only mount. */
const NO_LATER_MOUNTS: Step = ['mount', '', '/', '', MS_REC | MS_PRIVATE, ''];

/** What a launcher in bubblewrap does once, for all of its jails. It also covers what came in while it started. */
export function launcherSteps({ entries }: View): Step[] {
  const holdsWritable = ({ path }: Entry) =>
    entries.some((inner) => inner.kind === 'writable' && isWithin(inner.path, path));
  const closed = entries.filter((entry) => entry.kind === 'readonly' && !holdsWritable(entry));
  return [NO_LATER_MOUNTS, ...closed.map((entry) => restrict(entry, entry.path))];
}

/** `built` says that bubblewrap has already made the entry, at its own path and with its own restrictions. */
function place(entry: Entry, target: string, built: boolean): Step[] {
  if (entry.kind === 'folder') return [['point', target, true]];
  if (entry.kind === 'link') return [['link', entry.target, target]];
  const found = statSync(entry.host, { throwIfNoEntry: false, bigint: true });
  const steps: Step[] = [
    ['point', target, found?.isDirectory() ?? true],
    bind(built ? entry.path : entry.host, target),
  ];
  if (built || entry.kind === 'device') return steps;
  // firejail puts empty folders over some of the host's, where a program would miss its input and lose its output.
  if (found?.isDirectory() && !isSystemPath(entry.host)) steps.unshift(['expect', entry.host, `${found.dev}`]);
  return [...steps, restrict(entry, target)];
}

export function mountSteps(view: View, backend: Backend, { cwd, kind }: Workplace, diskBytes: number): Step[] {
  // bubblewrap builds the view once, for all jails. firejail leaves the host's files, so each jail builds its own.
  const built = backend === 'bwrap';
  const needsRoot = !built || kind === 'new';
  // One file system holds all scratch folders. It is put together in a place that is later covered or left behind.
  const stage = built ? '/dev/shm' : '/sys';
  const root = needsRoot ? `${stage}/root` : '';
  const scratch = kind === 'new' ? [cwd, ...view.scratch] : view.scratch;
  const staged = (path: string): string | undefined => {
    const index = scratch.findIndex((folder) => isWithin(path, folder));
    return index < 0 ? undefined : `${stage}/${index}${path.slice(scratch[index]?.length)}`;
  };

  // An empty file takes no room but does take memory, so their number is limited too.
  const steps = [tmpfs(stage, `size=${diskBytes},nr_inodes=${1024 + diskBytes / 4096},mode=755`)];
  if (!built) steps.unshift(NO_LATER_MOUNTS);
  for (const index of scratch.keys()) steps.push(['mkdir', `${stage}/${index}`]);
  // Nothing is there yet, so each folder on the way is simply made.
  const made = [HOME, cwd].flatMap(pathTo).filter((folder) => !scratch.includes(folder));
  for (const target of new Set(made.flatMap((folder) => staged(folder) ?? []))) steps.push(['mkdir', target]);
  if (needsRoot) {
    steps.push(['mkdir', root], tmpfs(root, 'mode=755'));
    for (const folder of ['/proc', '/etc', '/.glovebox', ...scratch]) steps.push(['point', root + folder, true]);
    for (const [path, text] of view.textFiles) steps.push(['write', root + path, text]);
  }
  for (const entry of view.entries) {
    const target = staged(entry.path) ?? (needsRoot ? root + entry.path : undefined);
    if (target) steps.push(...place(entry, target, built));
  }
  // /dev/shm is last in the list, and so covers the stage last.
  for (const [index, folder] of scratch.entries()) steps.push(bind(`${stage}/${index}`, root + folder));

  steps.push(['mount', 'devpts', `${root}/dev/pts`, 'devpts', MS_NOSUID | MS_NOEXEC, 'ptmxmode=666,max=16']);
  if (built) {
    steps.push(['mount', 'proc', `${root}/proc`, 'proc', MS_NOSUID | MS_NODEV | MS_NOEXEC, '']);
    for (const [path, value] of SYSCTLS) steps.push(['write', `${root}/proc/sys/${path}`, value]);
  } else {
    // The kernel refuses a new /proc where parts of the old one are covered, as firejail covers them.
    steps.push(bind('/proc', `${root}/proc`));
  }
  for (const path of HIDDEN_IN_PROC) steps.push(bind('/dev/null', root + path));
  if (needsRoot) steps.push(['restrict', root, 0, ATTR_RDONLY], ['pivot', root]);
  return [...steps, ['chdir', cwd]];
}

export function resourceLimits(view: View, tasks: number, diskBytes: number): Array<[name: string, value: number]> {
  const limits: Array<[string, number]> = [
    // The kernel counts tasks for each user namespace, and the jail's own process is one.
    ['RLIMIT_NPROC', tasks + 1],
    ['RLIMIT_NOFILE', 1024],
    // Unlike 0, a limit of 1 also keeps a dump from being piped to the host's crash handler.
    ['RLIMIT_CORE', 1],
    ['RLIMIT_MEMLOCK', 65536],
    ['RLIMIT_SIGPENDING', 1024],
    ['RLIMIT_NICE', 0],
    ['RLIMIT_RTPRIO', 0],
  ];
  // A writable mount has no size of ours, so there the limit can only be on each file.
  if (view.entries.some(({ kind }) => kind === 'writable')) limits.push(['RLIMIT_FSIZE', diskBytes]);
  return limits;
}
