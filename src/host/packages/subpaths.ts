/** Lists what may follow a package's name in an import. Guests cannot reach the disk, so all are bundled ahead. */
import { readdirSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { InstalledPackage } from './installed.js';

const IS_MODULE = /\.(?:[cm]?js|json)$/;
/** Folders that packages publish and nobody imports. */
const NOT_FOR_IMPORT = /^(?:\..*|node_modules|bin|tests?|__tests__|spec|examples?|docs?|benchmarks?|coverage)$/;
/** A larger file that only a wildcard or the lack of `exports` offers is a copy of the package for browsers. */
const MAX_UNLISTED_BYTES = 512 * 1024;
const MAX_SUBPATHS = 4000;

/** Each as `/folder/file.js`, those nearest the top first. */
function listFiles(root: string): string[] {
  const files: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory() && !NOT_FOR_IMPORT.test(entry.name)) folders.push(path);
      else if (entry.isFile() && IS_MODULE.test(path) && statSync(join(root, path)).size <= MAX_UNLISTED_BYTES)
        files.push(path);
    }
  }
  return files;
}

/** The paths in one entry of `exports`, under all of its conditions. */
const targetsOf = (entry: unknown): string[] =>
  typeof entry === 'string' ? [entry] : Object.values(entry ?? {}).flatMap(targetsOf);

/** The subpaths that a key such as `./locale/*` stands for. */
function expand(key: string, entry: unknown, files: string[]): string[] {
  return targetsOf(entry).flatMap((target) => {
    const [before = '', after = ''] = target.slice(1).split('*');
    const matches = files.filter((file) => file.startsWith(before) && file.endsWith(after));
    return matches.map((file) =>
      key
        .slice(1)
        .split('*')
        .join(file.slice(before.length, file.length - after.length)),
    );
  });
}

/** `''` stands for the package itself. Some may turn out not to resolve. */
export function listSubpaths({ folder, manifest }: InstalledPackage): string[] {
  const { exports } = manifest;
  let subpaths: string[];
  if (exports === undefined || exports === null) {
    // A folder with a package.json of its own can be imported by its name.
    const withFolder = (file: string): string[] => (/.\/package\.json$/.test(file) ? [posix.dirname(file)] : [file]);
    subpaths = listFiles(folder).flatMap(withFolder);
  } else {
    const entries = Object.entries(exports).filter(([key]) => key.startsWith('./'));
    const files = entries.some(([key]) => key.includes('*')) ? listFiles(folder) : [];
    subpaths = entries.flatMap(([key, entry]) => (key.includes('*') ? expand(key, entry, files) : [key.slice(1)]));
  }
  return [...new Set(['', ...subpaths])].slice(0, MAX_SUBPATHS);
}
