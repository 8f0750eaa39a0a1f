/** Finds a package among the host's own. */
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { GloveboxError } from '../../protocol/errors.js';
import { distFolder } from '../files.js';

/** The fields of package.json that matter here. */
export interface Manifest {
  exports?: unknown;
  browser?: unknown;
  dependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
}

export interface InstalledPackage {
  name: string;
  /** The `node_modules` in which it was found. */
  modulesFolder: string;
  /** Its own folder, with links followed. */
  folder: string;
  manifest: Manifest;
}

/**
 * The folders that the host's own `import` would search. The host is its main script; but where that is a tool, such
 * as a test runner or the `glovebox` command, it is the project in the working folder.
 */
function searchPaths(): string[] {
  const [, script = ''] = process.argv;
  const main = existsSync(script) ? [realpathSync(script)] : [];
  const isTool = main.some(
    (file) => file.includes(`${sep}node_modules${sep}`) || file.startsWith(fileURLToPath(distFolder() as URL)),
  );
  const working = join(process.cwd(), 'index.js');
  const importers = isTool ? [working, ...main] : [...main, working];
  return importers.flatMap((importer) => createRequire(importer).resolve.paths('any-package') ?? []);
}

export const refusal = (name: string, why: string, cause?: unknown): GloveboxError =>
  new GloveboxError('GLOVEBOX_BAD_PACKAGE', `The package "${name}" ${why}`, { field: 'packages', cause });

export function findInstalled(name: string): InstalledPackage {
  const modulesFolder = searchPaths().find((folder) => existsSync(join(folder, name, 'package.json')));
  if (!modulesFolder) throw refusal(name, `is not installed. Run "npm install ${name}" in the host's project.`);
  try {
    const folder = realpathSync(join(modulesFolder, name));
    const manifest = JSON.parse(new TextDecoder().decode(readFileSync(join(folder, 'package.json')))) as Manifest;
    return { name, modulesFolder, folder, manifest };
  } catch (cause) {
    throw refusal(name, `has a package.json that cannot be read: ${(cause as Error).message}`, cause);
  }
}
