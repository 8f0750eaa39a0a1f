/** Finds each language's program on the host, and the least that must be mounted for it to run. */
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { findProgram, isProgram, isSystemPath } from './bwrap.js';

export interface Interpreter {
  /** The same on the host and in the jail. */
  path: string;
  mounts: string[];
}

/** Never the whole prefix: conda keeps its other environments there, and a virtualenv may be a project's root. */
const PREFIX_PARTS = ['bin', 'lib', 'lib64', 'libexec', 'include', 'share', 'ssl', 'pyvenv.cfg'];
/** Go's root, the fonts that charts need, and the system root of conda's GCC. */
const CONDA_PARTS = /^(go|fonts|\w+-conda-linux-gnu)$/;
const CONDA_FONT_SETTINGS = ['etc/fonts', 'var/cache/fontconfig'];

/** Installations that are not conda's: a file that shows the folder above `bin` to be one, and the parts to mount. */
const INSTALLATIONS: Array<{ program: RegExp; mark: string; parts: string[] }> = [
  { program: /./, mark: 'pyvenv.cfg', parts: PREFIX_PARTS },
  { program: /./, mark: 'include/node', parts: PREFIX_PARTS },
  { program: /./, mark: 'lib/jrt-fs.jar', parts: ['bin', 'lib', 'conf', 'release'] },
  { program: /^go$/, mark: 'pkg/tool', parts: ['bin', 'lib', 'pkg', 'src', 'go.env', 'VERSION'] },
  { program: /^rustc$/, mark: 'lib/rustlib', parts: ['bin', 'lib', 'libexec'] },
  { program: /^(ruby|perl|php)[\d.]*$/, mark: 'lib', parts: ['bin', 'lib'] },
];

/** How to ask the stand-in of a version manager, such as rustup or rbenv, for the real program. */
const SHIM_QUESTIONS = new Map<string, { args: string[]; suffix?: string }>([
  ['rustc', { args: ['--print', 'sysroot'], suffix: '/bin/rustc' }],
  ['go', { args: ['env', 'GOROOT'], suffix: '/bin/go' }],
  ['ruby', { args: ['-e', 'print RbConfig.ruby'] }],
  ['perl', { args: ['-e', 'print $^X'] }],
  ['php', { args: ['-r', 'echo PHP_BINARY;'] }],
]);

const outsideSystem = (paths: string[]): string[] => paths.filter((path) => !isSystemPath(path) && existsSync(path));

const isConda = (prefix: string): boolean => existsSync(`${prefix}/conda-meta`);

function partsOf(prefix: string): string[] {
  const more = isConda(prefix)
    ? [...readdirSync(prefix).filter((name) => CONDA_PARTS.test(name)), ...CONDA_FONT_SETTINGS]
    : [];
  return [...PREFIX_PARTS, ...more].map((part) => `${prefix}/${part}`);
}

/** The parts of the installation that holds a program, or none if it stands alone. */
function installationOf(program: string): string[] {
  const prefix = dirname(dirname(program));
  // conda puts Go in PREFIX/go and Java in PREFIX/lib/jvm.
  const conda = [prefix, dirname(prefix), dirname(dirname(prefix))].find(isConda);
  if (conda) return partsOf(conda);
  const kind = INSTALLATIONS.find(
    (each) => each.program.test(basename(program)) && existsSync(`${prefix}/${each.mark}`),
  );
  return kind?.parts.map((part) => `${prefix}/${part}`) ?? [];
}

/** What a program prints, or undefined if it fails. It runs in `/`, so that no project's settings choose a version. */
async function ask(program: string, args: string[]): Promise<string | undefined> {
  const env = { ...process.env, RUSTUP_AUTO_INSTALL: '0' };
  try {
    return (await promisify(execFile)(program, args, { timeout: 10_000, cwd: '/', env })).stdout;
  } catch {
    return undefined;
  }
}

/** Only Python knows where its library is, and what a shim such as pyenv's stands for. */
async function askPython(found: string): Promise<Interpreter | undefined> {
  const script = 'import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep="\\0", end="")';
  const [path, ...prefixes] = (await ask(found, ['-I', '-c', script]))?.split('\0') ?? [];
  if (!path || !isProgram(path)) return undefined;
  // A virtualenv's program is a link into the folder that its pyvenv.cfg calls home.
  const config = `${prefixes[0]}/pyvenv.cfg`;
  const home = existsSync(config) ? readFileSync(config, 'utf8').match(/^home = (.+)$/m)?.[1] : undefined;
  const linked = home ? [`${home}/${basename(realpathSync(path))}`, `${home}/python3`, `${home}/python`] : [];
  return { path, mounts: outsideSystem([...prefixes.flatMap(partsOf), path, realpathSync(path), ...linked]) };
}

/** The program that `found` stands for: itself, unless it is a version manager's shim. */
async function behindShim(found: string): Promise<string | undefined> {
  const question = SHIM_QUESTIONS.get(basename(found));
  if (!question) return found;
  // rustup's shims are symbolic or hard links to rustup, which lies beside them.
  const rustup = `${dirname(found)}/rustup`;
  const isRustup = isProgram(rustup) && statSync(rustup).ino === statSync(found).ino;
  if (!isRustup && !found.includes('/shims/')) return found;
  const answer = await ask(found, question.args);
  const real = answer && answer.trim() + (question.suffix ?? '');
  return real && isProgram(real) ? real : undefined;
}

export const isPythonName = (binary: string): boolean => /^python[\d.]*$/.test(basename(binary));

/** `binary` is a name to look up, or a path. */
export async function findInterpreter(binary: string, isPython: boolean): Promise<Interpreter | undefined> {
  const named = binary.includes('/') ? resolve(binary) : findProgram(binary);
  const found = named && isProgram(named) && (await behindShim(named));
  if (!found) return undefined;
  const real = realpathSync(found);
  if (isSystemPath(found) && isSystemPath(real)) return { path: found, mounts: [] };
  if (isPython) return askPython(found);
  // conda writes an environment's path into its programs, and that path may lead through a link.
  const asNamed = isConda(dirname(dirname(found))) ? installationOf(found) : [];
  return { path: real, mounts: outsideSystem([real, ...installationOf(real), ...asNamed]) };
}
