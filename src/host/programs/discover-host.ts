/** What this host has for programs: back ends, interpreters, and the files that a jail must show. */
import { setTimeout as sleep } from 'node:timers/promises';
import { NOT_LINUX, noJail, notInstalled } from '../../jail/advice.js';
import type { InstalledBackend } from '../../jail/backends.js';
import { type Entry, findProgram } from '../../jail/bwrap.js';
import { findInterpreter } from '../../jail/interpreters.js';
import { languageTable } from '../../jail/languages.js';
import { hasFilter } from '../../jail/seccomp.js';
import { viewOf } from '../../jail/view.js';
import type { Backend, Lack } from '../../protocol/types.js';
import { NODE_PRELOAD } from '../gateway/program-setup.js';
import type { Settings } from '../options.js';
import { sharedBuildsEntry } from './build/shared-builds.js';
import { findLanguages, type Language } from './language.js';

export interface Host {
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
export async function discoverHost(settings: Settings): Promise<Host> {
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

  const [[languages, links], shared, systemPython] = await Promise.all([
    findLanguages(languageTable(settings.languages), settings.timezone),
    sharedBuildsEntry(),
    findInterpreter('python3', true),
  ]);
  const python = systemPython?.path ?? languages.find(({ name }) => name === 'python3')?.binary;
  if (!python) throw noJail([notInstalled("python3, which runs the jail's launcher,", 'python3')]);
  const preload: Entry = { kind: 'readonly', path: NODE_PRELOAD.guest, host: NODE_PRELOAD.host };
  const mounts = [systemPython, ...languages].flatMap((each) => each?.mounts ?? []);
  const view = viewOf(settings.fs, mounts, [preload, ...links, ...shared]);
  const backends = installed.map((each) => ({ ...each, python, view }));
  return { languages: new Map(languages.map((language) => [language.name, language])), backends, lacks };
}
