/** What this host has for programs: back ends, interpreters, and the files that a jail must show. */
import { setTimeout as sleep } from 'node:timers/promises';
import { NOT_LINUX, noJail, notInstalled } from '../../jail/advice.js';
import type { InstalledBackend } from '../../jail/backends.js';
import { findProgram, isSystemPath, SYSTEM_PATH } from '../../jail/bwrap.js';
import { findInterpreter, interpreterOf } from '../../jail/interpreters.js';
import { languageTable, type Row } from '../../jail/languages.js';
import { hasFilter } from '../../jail/seccomp.js';
import { HOME, viewOf } from '../../jail/view.js';
import type { Backend, Lack } from '../../protocol/types.js';
import { NODE_PRELOAD } from '../gateway/program-setup.js';
import type { Settings } from '../options.js';

export interface Language {
  name: string;
  row: Row;
  /** Undefined if it is not installed. */
  binary: string | undefined;
  /** What every run's environment starts from. */
  env: Record<string, string>;
}

export interface Survey {
  languages: Map<string, Language>;
  /** One for each back end that is installed, the preferred one first. */
  backends: InstalledBackend[];
  lacks: Lack[];
}

const PACKAGES: Array<[Backend, debianPackage: string]> = [
  ['bwrap', 'bubblewrap'],
  ['firejail', 'firejail'],
];

/** Looks at the host and starts nothing. Rejects if no jail could work here. */
export async function survey(settings: Settings): Promise<Survey> {
  if (process.platform !== 'linux' || !hasFilter(process.arch)) throw noJail([NOT_LINUX]);
  // Loading these modules has used up a turn of the event loop, and starting a launcher takes another.
  await sleep(1);
  const lacks: Lack[] = [];
  const installed = PACKAGES.filter(([name]) => [name, 'auto'].includes(settings.backend)).flatMap(
    ([backend, from]) => {
      const binPath = findProgram(backend);
      if (!binPath) lacks.push(notInstalled(backend, from));
      return binPath ? { name: backend, binPath } : [];
    },
  );
  if (installed.length === 0) throw noJail(lacks.slice(0, 1));

  const rows = [...languageTable(settings.languages)];
  const found = await Promise.all(rows.map(([, row]) => interpreterOf(row)));
  const python = (await findInterpreter('python3', true)) ?? found[rows.findIndex(([name]) => name === 'python3')];
  if (!python) throw noJail([notInstalled("python3, which runs the jail's launcher,", 'python3')]);
  const view = viewOf(
    settings.fs,
    [python, ...found].flatMap((each) => each?.mounts ?? []),
    [NODE_PRELOAD],
  );
  const languages = rows.map(([name, row], index): [string, Language] => {
    const binary = found[index]?.path;
    const own = binary && !isSystemPath(binary) ? [binary.slice(0, binary.lastIndexOf('/'))] : [];
    const zone = settings.timezone === 'UTC' ? {} : { TZ: settings.timezone };
    const env = { PATH: [...own, ...SYSTEM_PATH].join(':'), HOME, LANG: 'C.UTF-8', ...zone, ...row.env };
    return [name, { name, row, binary, env: env as Record<string, string> }];
  });
  const backends = installed.map((each) => ({ ...each, python: python.path, view }));
  return { languages: new Map(languages), backends, lacks };
}
