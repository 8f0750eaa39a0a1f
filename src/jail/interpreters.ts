/** Finds each language's program on the host, and the least that must be mounted for it to run. */
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { findProgram, isProgram, isSystemPath } from './bwrap.js';
import type { Row } from './languages.js';

export interface Interpreter {
  /** The same on the host and in the jail. */
  path: string;
  mounts: string[];
}

/** Files that show a folder to be one installation: a virtualenv, a conda environment, a Node release. */
const PREFIX_MARKS = ['pyvenv.cfg', 'conda-meta', 'include/node'];
/** Never the whole prefix: conda keeps its other environments there, and a virtualenv may be a project's root. */
const PREFIX_PARTS = ['bin', 'lib', 'lib64', 'libexec', 'include', 'share', 'ssl', 'pyvenv.cfg'];

const partsOf = (prefix: string): string[] => PREFIX_PARTS.map((part) => `${prefix}/${part}`);

const outsideSystem = (paths: string[]): string[] => paths.filter((path) => !isSystemPath(path) && existsSync(path));

/** Only Python knows where its library is, and what a shim such as pyenv's stands for. */
async function askPython(found: string): Promise<Interpreter | undefined> {
  const script = 'import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep="\\0", end="")';
  try {
    const { stdout } = await promisify(execFile)(found, ['-I', '-c', script], { timeout: 10_000 });
    const [path, ...prefixes] = stdout.split('\0') as [string, ...string[]];
    // A virtualenv's program is a link into the folder that its pyvenv.cfg calls home.
    const config = `${prefixes[0]}/pyvenv.cfg`;
    const home = existsSync(config) ? readFileSync(config, 'utf8').match(/^home = (.+)$/m)?.[1] : undefined;
    const linked = home ? [`${home}/${basename(realpathSync(path))}`, `${home}/python3`, `${home}/python`] : [];
    return { path, mounts: outsideSystem([...prefixes.flatMap(partsOf), path, realpathSync(path), ...linked]) };
  } catch {
    return undefined;
  }
}

export async function findInterpreter(binary: string, isPython: boolean): Promise<Interpreter | undefined> {
  const found = binary.includes('/') ? resolve(binary) : findProgram(binary);
  if (!found || !isProgram(found)) return undefined;
  const real = realpathSync(found);
  if (isSystemPath(found) && isSystemPath(real)) return { path: found, mounts: [] };
  if (isPython) return askPython(found);
  const prefix = dirname(dirname(real));
  const isInstallation = PREFIX_MARKS.some((mark) => existsSync(`${prefix}/${mark}`));
  return { path: real, mounts: outsideSystem([real, ...(isInstallation ? partsOf(prefix) : [])]) };
}

export async function interpreterOf(row: Row): Promise<Interpreter | undefined> {
  const found = await findInterpreter(row.binary, row.warm === 'python' || /^python[\d.]*$/.test(basename(row.binary)));
  return found && { path: found.path, mounts: [...found.mounts, ...outsideSystem(row.mounts ?? [])] };
}
