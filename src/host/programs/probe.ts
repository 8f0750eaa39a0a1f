/** Finds out what holds here by running programs of ours in the jail, and looking from inside. */
import { readlinkSync } from 'node:fs';
import { fixFor } from '../../jail/advice.js';
import { HOST_NAME } from '../../jail/bwrap.js';
import { languageTable } from '../../jail/languages.js';
import { GloveboxError } from '../../protocol/errors.js';
import type { Backend, Lack, LanguageInfo } from '../../protocol/types.js';
import type { Settings } from '../options.js';
import { versionTask } from './build/unloadable.js';
import type { ExecutionReport } from './execution.js';
import type { JailFactory } from './jail-factory.js';
import { type Language, lackOf } from './language.js';
import { packagesOf } from './sessions/packages.js';
import { ownTask, type Task } from './task.js';

export interface JailProbe {
  backend: Backend | null;
  binPath: string | null;
  layers: string[];
  languages: LanguageInfo[];
  lacks: Lack[];
}

type Execute = (task: Task) => Promise<ExecutionReport>;
type WithJail = (work: (jail: JailFactory, execute: Execute) => Promise<JailProbe>) => Promise<JailProbe>;

const NAMESPACES = ['user', 'pid', 'mnt', 'uts', 'ipc', 'net'];

const LOOK = `
import ctypes, os, resource, socket
print(*(os.readlink("/proc/self/ns/" + name) for name in ${JSON.stringify(NAMESPACES)}))
print("Host:", socket.gethostname())
print("Interfaces:", *(name for _, name in socket.if_nameindex()))
print("Unshare:", ctypes.CDLL(None).unshare(0x10000000))
print("Writable:", [path for path in ("/", "/usr") if not os.statvfs(path).f_flag & os.ST_RDONLY])
print("Disk:", os.statvfs("/dev/shm").f_blocks * os.statvfs("/dev/shm").f_frsize >> 20)
print("Tasks:", resource.getrlimit(resource.RLIMIT_NPROC)[1])
print(open("/proc/self/status").read())
`;

/** Each layer, and what the program must have printed for it to hold. */
const LAYERS: Array<[layer: string, holds: (seen: string) => boolean]> = [
  [
    'namespaces',
    (seen) =>
      seen.includes(`\nHost: ${HOST_NAME}\n`) &&
      NAMESPACES.every((name) => seen.includes(`${name}:[`) && !seen.includes(readlinkSync(`/proc/self/ns/${name}`))),
  ],
  // Where tunnel drivers are loaded, the kernel gives every namespace an idle device of each.
  ['no network', (seen) => /^Interfaces: lo( (tunl|gre|gretap|erspan|sit|ip6?_vti|ip6tnl|ip6gre)0)*$/m.test(seen)],
  ['read-only system', (seen) => /^Writable: \[\]$/m.test(seen)],
  ['no capabilities', (seen) => seen.match(/^Cap(Inh|Prm|Eff|Bnd|Amb):\s0+$/gm)?.length === 5],
  ['no new privileges', (seen) => /^NoNewPrivs:\s1$/m.test(seen)],
  ['no user namespaces', (seen) => /^Unshare: -1$/m.test(seen)],
  ['seccomp', (seen) => /^Seccomp:\s2$/m.test(seen)],
  ['resource limits', (seen) => /^Disk: 256\nTasks: \d{1,3}$/m.test(seen)],
];

/** Starts a language's program in the jail, to learn that it can and which version it is. */
async function inspect(jail: JailFactory, language: Language, execute: Execute): Promise<[LanguageInfo, Lack?]> {
  const { name, row, binary } = language;
  const info: LanguageInfo = { name, kind: 'program', file: row.file, extensions: row.extensions, available: false };
  if (!binary) return [info, lackOf(language)];
  // Not every program knows --version, so it is enough that it started.
  const asked = await execute(versionTask(jail, language)).catch((error) => {
    if (!(error instanceof GloveboxError) || error.code !== 'GLOVEBOX_NO_LANGUAGE') throw error;
    return undefined;
  });
  if (asked?.waitStatus === undefined) {
    const what = `The language "${name}" needs ${row.binary}, which does not start in the jail`;
    return [info, { what, fix: `List the folders that it needs in languages.${name}.mounts.` }];
  }
  const version = asked.stdout?.match(/\d+\.\d+(\.\d+)?|(?<=^javac )\d+/)?.[0];
  if (name === 'python3' || row.warm === 'python') info.packages = await packagesOf(jail, language, execute);
  return [{ ...info, available: true, ...(version && { version }) }];
}

async function look(jail: JailFactory, execute: Execute): Promise<JailProbe> {
  const python = jail.languages.get('python3') as Language;
  const seen = await execute(ownTask(jail, python, { argv: [jail.backend.python, '-I', '-S', '-c', LOOK] }));
  const missing = LAYERS.filter(([, holds]) => !holds(seen.stdout ?? '')).map(([layer]) => layer);
  if (missing.length > 0) {
    const said = seen.error ?? seen.stderr?.trim().split('\n').at(-1) ?? '';
    const what = `The jail lacks: ${missing.join(', ')}${said && ` (${said})`}`;
    return { ...NO_JAIL, lacks: [{ what, fix: fixFor(said) }] };
  }

  const found = await Promise.all([...jail.languages.values()].map((language) => inspect(jail, language, execute)));
  const languages = found.map(([info]) => info);
  const lacks = [...jail.lacks, ...found.flatMap(([, lack]) => lack ?? [])];
  const { name: backend, binPath } = jail.backend;
  return { backend, binPath, layers: [backend, ...LAYERS.map(([layer]) => layer)], languages, lacks };
}

const NO_JAIL: JailProbe = { backend: null, binPath: null, layers: [], languages: [], lacks: [] };

export async function probeJail(settings: Settings, withJail: WithJail): Promise<JailProbe> {
  const probe = await withJail(look).catch((error): JailProbe => {
    if (!(error instanceof GloveboxError) || error.code !== 'GLOVEBOX_NO_JAIL') throw error;
    return { ...NO_JAIL, lacks: error.cause as Lack[] };
  });
  if (probe.backend) return probe;
  const languages = [...languageTable(settings.languages)].map(([name, { file, extensions }]): LanguageInfo => {
    return { name, kind: 'program', file, extensions, available: false };
  });
  return { ...probe, layers: [], languages };
}
