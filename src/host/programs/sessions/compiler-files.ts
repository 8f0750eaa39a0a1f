/** A compiler has a jail of its own. This picks the files of a session that it gets a copy of. */
import { extname, posix } from 'node:path';
import { isWithin } from '../../../jail/bwrap.js';
import type { View } from '../../../jail/view.js';
import { MIB } from '../../../protocol/limits.js';
import type { FileEntry, SessionFiles } from '../../../protocol/session-types.js';
import type { ProgramRequest } from '../../options.js';
import type { Files } from '../build/toolchains/toolchain.js';
import type { Language } from '../language.js';

const MAX_FOLDERS = 1000;
const MAX_FILES = 5000;
const MAX_BYTES = 64 * MIB;

/** The session's folders, the shallowest first. The compiler's jail has the mounts already. */
async function listAll(files: SessionFiles, cwd: string, { callersBinds }: View): Promise<FileEntry[]> {
  const found: FileEntry[] = [];
  const folders = ['.'];
  for (const folder of folders) {
    // A cell may have closed a folder or given it a name that is not text, and the compiler then does without it.
    for (const entry of await files.list(folder).catch(() => [])) {
      if (callersBinds.some(({ path }) => isWithin(posix.join(cwd, entry.path), path))) continue;
      if (entry.type === 'file') found.push(entry);
      const isEntered = entry.type === 'directory' && !entry.name.startsWith('.') && folders.length < MAX_FOLDERS;
      if (isEntered) folders.push(entry.path);
    }
  }
  return found;
}

/**
 * The language's sources, headers and libraries, and any other file that the code or `compileArgs` names, as
 * `include_str!` does. The rest is data: to copy it would slow each build, and keep the program out of the cache.
 */
export async function compilerFiles(
  files: SessionFiles,
  { row, toolchain }: Language,
  { code, compileArgs = [], cwd = '/tmp' }: ProgramRequest,
  view: View,
): Promise<Files> {
  const extensions = [...row.extensions, ...(toolchain.headers ?? []), ...(toolchain.libraries ?? [])];
  const words = new Set([code, ...compileArgs].join(' ').split(/[^\p{L}\p{N}_.+-]+/u));
  const all = await listAll(files, cwd, view);
  const paths = new Set(all.map(({ path }) => path));
  // The copies are all of one age, so javac could take a stale class for the newer of it and its source.
  const isStale = (path: string) => path.endsWith('.class') && paths.has(path.replace(/class$/, 'java'));
  const isCode = ({ path }: FileEntry) => extensions.includes(extname(path).toLowerCase()) && !isStale(path);
  const wanted = [...all.filter(isCode), ...all.filter((entry) => !isCode(entry) && words.has(entry.name))];

  const copies: Files = [];
  let bytesLeft = MAX_BYTES;
  for (const { path, size } of wanted.slice(0, MAX_FILES)) {
    const data = size <= bytesLeft && (await files.read(path).catch(() => undefined));
    if (!data) continue;
    bytesLeft -= data.length;
    copies.push([path, data]);
  }
  return copies;
}
