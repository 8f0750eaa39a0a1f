/** Turns a row of the language table into a language on this host: its programs, its mounts and its environment. */
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { type Entry, isProgram, isSystemPath, SYSTEM_PATH } from '../../jail/bwrap.js';
import { findInterpreter, isPythonName } from '../../jail/interpreters.js';
import type { Row } from '../../jail/languages.js';
import { canMount, HOME, LINKS_FOLDER } from '../../jail/view.js';
import type { Lack } from '../../protocol/types.js';
import { toolchainOf } from './build/toolchains/index.js';
import type { Toolchain } from './build/toolchains/toolchain.js';

export interface Language {
  name: string;
  row: Row;
  toolchain: Toolchain;
  /** The path of the row's `binary`. Undefined if that or another program of the row is not installed. */
  binary: string | undefined;
  /** The path of each program that one of the row's commands starts by name. */
  programs: Map<string, string>;
  /** The first program that was not found. */
  missing: string | undefined;
  /** It is installed, but in a folder that this host cannot show to the jail's user. */
  isOutOfReach?: boolean;
  /** The host's paths outside the system folders that it needs. */
  mounts: string[];
  /** What every run's environment starts from. */
  env: Record<string, string>;
}

type Found = Omit<Language, 'env'>;

async function find(name: string, row: Row): Promise<Found> {
  const toolchain = toolchainOf(row.binary);
  const absent = (missing: string): Found => {
    return { name, row, toolchain, binary: undefined, programs: new Map(), missing, mounts: [] };
  };
  const main = await findInterpreter(row.binary, row.warm === 'python' || isPythonName(row.binary));
  if (!main) return absent(row.binary);

  const programs = new Map([[row.binary, main.path]]);
  const mounts = [...main.mounts, ...(row.mounts ?? []).filter((path) => !isSystemPath(path) && existsSync(path))];
  // A word with a slash is a path in the jail, which may lie in one of the caller's mounts.
  const names = [row.compile?.[0], row.check?.[0], row.run[0], ...(toolchain.needs ?? [])];
  for (const word of names) {
    if (!word || /[/{]/.test(word) || programs.has(word)) continue;
    // The `java` beside a `javac` is the one that can run its classes.
    const beside = `${dirname(realpathSync(main.path))}/${word}`;
    const other = await findInterpreter(isProgram(beside) ? beside : word, isPythonName(word));
    if (!other) return absent(word);
    programs.set(word, other.path);
    mounts.push(...other.mounts);
  }
  // One toolchain that cannot be mounted would keep the jail from starting, and take every language with it.
  if (!canMount(mounts)) return { ...absent(row.binary), isOutOfReach: true };
  return { name, row, toolchain, binary: main.path, programs, missing: undefined, mounts };
}

/**
 * Lets a program start any language by its usual name, and get the row's. A link serves wherever the system's folders
 * would give another program or none.
 */
function linksTo(languages: Found[]): Entry[] {
  const targets = new Map<string, string>();
  for (const { name, binary, programs } of languages) {
    if (!binary) continue;
    const named = (name === 'python3' ? ['python', 'python3'] : []).map((word) => [word, binary] as const);
    // Where two rows have a program of one name, the first keeps it: the built-in rows come first.
    for (const [word, path] of [...named, ...programs]) {
      if (!targets.has(basename(word))) targets.set(basename(word), path);
    }
  }
  const links = [...targets].flatMap(([name, target]): Entry[] => {
    const usual = SYSTEM_PATH.map((folder) => `${folder}/${name}`).find(isProgram);
    const isUsual = usual && realpathSync(usual) === realpathSync(target);
    return isUsual ? [] : [{ kind: 'link', path: `${LINKS_FOLDER}/${name}`, target }];
  });
  return [{ kind: 'folder', path: LINKS_FOLDER }, ...links];
}

/** Gives the languages, and the entries that the jail's view needs besides their `mounts`. */
export async function findLanguages(rows: Map<string, Row>, timezone: string): Promise<[Language[], Entry[]]> {
  const found = await Promise.all([...rows].map(([name, row]) => find(name, row)));
  const ownFolder = (binary?: string): string[] => (binary && !isSystemPath(binary) ? [dirname(binary)] : []);
  // Python looks for its virtualenv beside the path that it was started by, so a link from elsewhere would lose it.
  const python = found.find(({ name }) => name === 'python3')?.binary;
  const virtualenv = python && existsSync(`${dirname(python)}/../pyvenv.cfg`) ? [dirname(python)] : [];
  const zone = timezone === 'UTC' ? {} : { TZ: timezone };
  const languages = found.map((language) => {
    const folders = new Set([...virtualenv, LINKS_FOLDER, ...SYSTEM_PATH]);
    const own = ownFolder(language.binary).filter((folder) => !folders.has(folder));
    const env = { PATH: [...own, ...folders].join(':'), HOME, LANG: 'C.UTF-8', ...zone, ...language.row.env };
    return { ...language, env: env as Record<string, string> };
  });
  return [languages, linksTo(found)];
}

/** What a language that is not installed lacks, and how to get it. */
export function lackOf({ name, row, toolchain, missing, isOutOfReach }: Language): Lack {
  if (isOutOfReach) {
    return {
      what: `The language "${name}" needs ${missing}, which is in a folder that only root can enter`,
      fix: 'Install it where every user can read it, or run Glovebox as a user other than root.',
    };
  }
  const { packages } = missing === 'cc' ? toolchainOf(missing) : toolchain;
  const install = packages
    ? `Install it (sudo apt-get install ${packages.debian}, or conda-forge's ${packages.conda})`
    : 'Install it';
  return {
    what: `The language "${name}" needs ${missing}, which is not installed`,
    fix: missing === row.binary ? `${install}, or give its path as languages.${name}.binary.` : `${install}.`,
  };
}
