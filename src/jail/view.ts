/** What a program sees of the file system. */
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { invalidOption } from '../protocol/errors.js';
import type { SandboxOptions } from '../protocol/types.js';
import { reachOf } from './as-root.js';
import { type Entry, HOST_NAME, isRoot, isWithin, readonly, systemEntries } from './bwrap.js';
import { WARM_NODE_PATH, WARM_NODE_SOURCE } from './warm.js';

export const USER_ID = 1000;
/** The gateway's. It is above the ports that the kernel hands out, and none that a program's server is likely to want. */
export const BRIDGE_PORT = 61080;
export const HOME = '/home/sandbox';
export const LAUNCHER_ON_HOST = fileURLToPath(new URL('launcher', import.meta.url));
export const LAUNCHER_IN_JAIL = '/.glovebox/launcher';
/** Links to the languages' programs, for a program that starts one by name. */
export const LINKS_FOLDER = '/.glovebox/bin';
export const FONT_CACHE = '/var/cache/fontconfig';
/** Folders that each run gets new and empty. They share one size limit. */
const SCRATCH = ['/tmp', '/home', '/dev/shm'];
const RESERVED = ['/proc', '/dev', '/.glovebox'];

/** The parts of /etc that programs need. None of them says who uses the host or what it is called. */
const ETC = [
  // The dynamic linker, and the links behind awk, cc and NumPy's BLAS.
  ...['ld.so.cache', 'alternatives'],
  // TLS, on Debian's and Red Hat's families. The folders beside these hold private keys.
  ...[
    'ssl/certs',
    'ssl/cert.pem',
    'ssl/ca-bundle.pem',
    'ssl/openssl.cnf',
    'pki/ca-trust',
    'pki/tls/certs',
    'pki/tls/cert.pem',
  ],
  ...['pki/tls/openssl.cnf', 'crypto-policies', 'ca-certificates/extracted'],
  // Tables that libraries read: getservbyname(), mimetypes, platform.
  ...['services', 'protocols', 'mime.types', 'os-release'],
  // matplotlib.
  ...['fonts', 'matplotlibrc'],
];
/** Debian keeps the start-up files of these runtimes in /etc. */
const ETC_RUNTIMES = /^(python3(\.\d+)?|perl|php|java-\d+-openjdk)$/;

const TEXT_FILES: Array<[path: string, text: string]> = [
  ['/etc/passwd', `sandbox:x:${USER_ID}:${USER_ID}::${HOME}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`],
  ['/etc/group', `sandbox:x:${USER_ID}:\nnogroup:x:65534:\n`],
  ['/etc/hosts', `127.0.0.1 localhost ${HOST_NAME}\n::1 ip6-localhost\n`],
  ['/etc/hostname', `${HOST_NAME}\n`],
  ['/etc/nsswitch.conf', 'passwd: files\ngroup: files\nhosts: files\n'],
  [WARM_NODE_PATH, WARM_NODE_SOURCE],
];

const DEVICES: Entry[] = [
  ...['null', 'full', 'random', 'urandom'].map((name): Entry => {
    return { kind: 'device', path: `/dev/${name}`, host: `/dev/${name}` };
  }),
  // /dev/full also reads as zeros, but cannot be mapped. A mapped /dev/zero is shared memory that no limit would see.
  { kind: 'device', path: '/dev/zero', host: '/dev/full' },
  { kind: 'link', path: '/dev/fd', target: '/proc/self/fd' },
  ...['stdin', 'stdout', 'stderr'].map((name, fd): Entry => {
    return { kind: 'link', path: `/dev/${name}`, target: `/proc/self/fd/${fd}` };
  }),
  { kind: 'link', path: '/dev/ptmx', target: 'pts/ptmx' },
  { kind: 'folder', path: '/dev/pts' },
];

export type Bind = Extract<Entry, { host: string }>;

export interface View {
  /** Outer ones first. */
  entries: Entry[];
  /** Those of `entries` that the `fs` option asked for. */
  callersBinds: Bind[];
  textFiles: Array<[path: string, text: string]>;
  /** The scratch folders that no mount of the caller's has replaced. */
  scratch: string[];
}

const isPublic = (path: string): boolean => existsSync(path) && (statSync(path).mode & 0o004) !== 0;

const CAP_SYS_ADMIN = 1n << 21n;

/** Root's jails run as `nobody`. Leading that user to a closed path takes a capability that containers withhold. */
export function canMount(paths: string[]): boolean {
  if (!isRoot() || reachOf(paths.map((path) => ({ host: realpathSync(path), writable: false }))).paths.length === 0)
    return true;
  const effective = /^CapEff:\s(\w+)$/m.exec(readFileSync('/proc/self/status', 'latin1'))?.[1];
  return (BigInt(`0x${effective ?? 0}`) & CAP_SYS_ADMIN) !== 0n;
}

const cleanPath = (path: string): string => posix.resolve('/', path);

function callersBinds(fs: SandboxOptions['fs']): Bind[] {
  const lists = [
    ['fs.roBind', 'readonly', fs?.roBind],
    ['fs.rwBind', 'writable', fs?.rwBind],
  ] as const;
  const binds = lists.flatMap(([name, kind, mounts = []]) =>
    mounts.map(({ host, guest }, index) => {
      const [field, path] = [`${name}[${index}]`, cleanPath(guest)];
      if (path === '/' || RESERVED.some((folder) => isWithin(path, folder))) {
        throw invalidOption(`${field}.guest`, `cannot be ${path}, which the jail needs for itself`);
      }
      if (!existsSync(host)) throw invalidOption(`${field}.host`, `names ${host}, which does not exist`);
      return { kind, path, host: realpathSync(host), field };
    }),
  );
  for (const inner of binds) {
    // A run could put a link in its place, and the next jail would mount whatever that points to.
    const outer = binds.find(
      (each) =>
        each !== inner &&
        each.kind === 'writable' &&
        (isWithin(inner.path, each.path) || inner.host.startsWith(`${each.host}/`)),
    );
    if (outer) throw invalidOption(inner.field, `lies inside ${outer.field}, where a program could redirect it`);
  }
  return binds;
}

/** `interpreters` are the host's paths outside the system folders that the languages need, and `own` our entries. */
export function viewOf(fs: SandboxOptions['fs'], interpreters: string[], own: Entry[]): View {
  const binds = callersBinds(fs);
  const isFree = (path: string) => !binds.some((bind) => isWithin(path, bind.path));
  const etc = [...ETC, ...readdirSync('/etc').filter((name) => ETC_RUNTIMES.test(name))].map((name) => `/etc/${name}`);
  const wanted = [...new Set([...[...etc, FONT_CACHE].filter(isPublic), ...interpreters])];
  const ours: Entry[] = [
    ...systemEntries(),
    ...DEVICES,
    { kind: 'readonly', path: LAUNCHER_IN_JAIL, host: LAUNCHER_ON_HOST },
    ...own,
    ...wanted
      .filter((path) => !wanted.some((outer) => path.startsWith(`${outer}/`)))
      .map((path) => ({ ...readonly(path), host: realpathSync(path) })),
  ];
  return {
    entries: [...ours.filter(({ path }) => isFree(path)), ...binds].sort((a, b) => a.path.length - b.path.length),
    callersBinds: binds,
    textFiles: TEXT_FILES.filter(([path]) => isFree(path)),
    scratch: SCRATCH.filter(isFree),
  };
}

export interface Workplace {
  cwd: string;
  /** `private` is in a scratch folder, and `new` needs one made for it. */
  kind: 'private' | 'new' | 'writable' | 'readonly';
  /** Where the source goes: `cwd`, unless that is not the run's own. */
  sourceFolder: string;
}

export function workplaceIn(view: View, wanted: string): Workplace {
  const cwd = cleanPath(wanted);
  const shared = (kind: Workplace['kind']) => ({ cwd, kind, sourceFolder: view.scratch[0] as string });
  const entry = view.entries.findLast(({ path }) => isWithin(cwd, path));
  if (entry) {
    const onHost = 'host' in entry ? entry.host + cwd.slice(entry.path.length) : cwd;
    if (!existsSync(onHost) || !statSync(onHost).isDirectory()) {
      throw invalidOption('cwd', `names ${cwd}, which is not a folder of the mount at ${entry.path}`);
    }
    return shared(entry.kind === 'writable' ? 'writable' : 'readonly');
  }
  if (view.scratch.some((folder) => isWithin(cwd, folder))) return { cwd, kind: 'private', sourceFolder: cwd };
  if (['/', '/etc', ...RESERVED].includes(cwd)) return shared('readonly');
  if (['/etc', ...RESERVED].some((folder) => isWithin(cwd, folder))) {
    throw invalidOption('cwd', `cannot be ${cwd}, which the jail needs for itself`);
  }
  return { cwd, kind: 'new', sourceFolder: cwd };
}
