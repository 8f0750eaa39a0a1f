/**
 * `require('fs')` for a session's JavaScript. An isolate has no files, but a model that has written one expects to read
 * it in any language. So the session's files are host functions, and a small module gives them Node's names.
 */
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { blocking, type FileEntry, GloveboxError, type SessionFiles, type SnippetOptions } from '../../index.js';

const GLOBAL = '__sessionFiles';

/** The host functions, as the guest sees them. */
interface Host {
  read(path: string): Uint8Array;
  write(path: string, data: Uint8Array): void;
  list(path: string): FileEntry[];
  find(path: string): Pick<FileEntry, 'type' | 'size' | 'modifiedMs'> | undefined;
  makeFolder(path: string): void;
  remove(path: string): void;
}

type Options =
  | BufferEncoding
  | { encoding?: BufferEncoding; flag?: string; recursive?: boolean; force?: boolean; withFileTypes?: boolean }
  | undefined;

/** This runs in the guest. It crosses as its text, so it may use no name from this file. */
function guestModule(host: Host): object {
  const optionsOf = (given: Options) => (typeof given === 'string' ? { encoding: given } : (given ?? {}));
  const failure = (code: string, problem: string, path: string): Error =>
    Object.assign(new Error(`${code}: ${problem}, '${path}'`), { code, path });
  const kindOf = (type: FileEntry['type']) => ({
    isFile: () => type === 'file',
    isDirectory: () => type === 'directory',
    isSymbolicLink: () => type === 'link',
  });

  function statSync(path: string) {
    const entry = host.find(path);
    if (!entry) throw failure('ENOENT', 'no such file or directory', path);
    return { ...kindOf(entry.type), size: entry.size, mtimeMs: entry.modifiedMs, mtime: new Date(entry.modifiedMs) };
  }

  function writeFileSync(path: string, data: string | ArrayBufferView, options?: Options): void {
    const { encoding, flag = 'w' } = optionsOf(options);
    if (typeof data !== 'string' && !ArrayBuffer.isView(data)) {
      throw new TypeError('The "data" argument must be a string, a Buffer, a typed array or a DataView');
    }
    const bytes =
      typeof data === 'string'
        ? Buffer.from(data, encoding)
        : Buffer.from(data.buffer, data.byteOffset, data.byteLength);
    if (!/^(w|wx|a|ax|as)\+?$|^rs?\+$/.test(flag)) throw new TypeError(`Cannot write a file with the flag ${flag}`);
    if (flag.includes('x') && host.find(path)) throw failure('EEXIST', 'file already exists', path);
    const before = flag.startsWith('a') && host.find(path) ? [host.read(path)] : [];
    const after = flag.startsWith('r') ? [host.read(path).subarray(bytes.length)] : [];
    host.write(path, Buffer.concat([...before, bytes, ...after]));
  }

  function readdirSync(path: string, options?: Options): unknown[] {
    const { recursive, withFileTypes } = optionsOf(options);
    const below = (folder: string, prefix: string): unknown[] =>
      host
        .list(folder)
        .flatMap(({ name, type }) => [
          withFileTypes ? { name, parentPath: folder, ...kindOf(type) } : prefix + name,
          ...(recursive && type === 'directory' ? below(`${folder}/${name}`, `${prefix}${name}/`) : []),
        ]);
    return below(path, '');
  }

  function rmSync(path: string, options?: Options): void {
    const { force, recursive } = optionsOf(options);
    if (force && !host.find(path)) return;
    if (statSync(path).isDirectory() && !recursive) throw failure('EISDIR', 'is a directory', path);
    host.remove(path);
  }

  const sync = {
    statSync,
    writeFileSync,
    readdirSync,
    rmSync,
    readFileSync(path: string, options?: Options) {
      const { buffer, byteOffset, length } = host.read(path);
      const bytes = Buffer.from(buffer, byteOffset, length);
      const { encoding } = optionsOf(options);
      return encoding ? bytes.toString(encoding) : bytes;
    },
    appendFileSync: (path: string, data: string, options?: Options) =>
      writeFileSync(path, data, { flag: 'a', ...optionsOf(options) }),
    existsSync: (path: string) => !!host.find(path),
    mkdirSync: (path: string) => host.makeFolder(path),
    unlinkSync: (path: string) => rmSync(path),
  };

  const promises: Record<string, (...args: unknown[]) => Promise<unknown>> = {};
  const fs: Record<string, unknown> = { ...sync, promises };
  for (const name of ['readFile', 'writeFile', 'appendFile', 'readdir', 'stat', 'mkdir', 'rm', 'unlink']) {
    const promised = async (...args: unknown[]) => (fs[`${name}Sync`] as (...args: unknown[]) => unknown)(...args);
    promises[name] = promised;
    fs[name] = (...args: unknown[]) => {
      const callback = args.pop() as (error: unknown, value?: unknown) => void;
      if (typeof callback !== 'function') throw new TypeError('The "cb" argument must be of type function');
      promised(...args).then((value) => callback(null, value), callback);
    };
  }
  for (const name of ['createReadStream', 'createWriteStream', 'openSync', 'renameSync', 'copyFileSync']) {
    fs[name] = () => {
      throw new Error(`There is no fs.${name} here: use lang 'node' for all of fs, on the same files`);
    };
  }
  return fs;
}

const MODULES = {
  'node:fs': `module.exports = (${guestModule})(${GLOBAL})`,
  fs: 'module.exports = require("node:fs")',
  'node:fs/promises': 'module.exports = require("node:fs").promises',
  'fs/promises': 'module.exports = require("node:fs").promises',
};

export const mentionsFs = (code: string): boolean => /['"`](node:)?fs(\/promises)?['"`]/.test(code);

const isMissing = (error: unknown): boolean => error instanceof GloveboxError && error.code === 'GLOVEBOX_NO_FILE';

/** Code that is written for Node looks for this code. */
function asNodeError(error: unknown): never {
  throw isMissing(error) ? Object.assign(new Error(`ENOENT: ${(error as Error).message}`), { code: 'ENOENT' }) : error;
}

/** The entry of a file or a folder, or undefined if there is none. */
export async function findEntry(files: SessionFiles, cwd: string, path: string): Promise<ReturnType<Host['find']>> {
  const absolute = posix.resolve(cwd, path);
  if (absolute === posix.resolve(cwd)) return { type: 'directory', size: 0, modifiedMs: 0 };
  const siblings = await files.list(posix.dirname(absolute)).catch((error) => {
    if (isMissing(error)) return [];
    throw error;
  });
  return siblings.find(({ name }) => name === posix.basename(absolute));
}

/**
 * The options that give a snippet session the module. Every function is blocking, so that a guest has at most one
 * file in the host's memory at a time. The library checks the paths and the data, which are the guest's.
 */
export function snippetFs(open: () => Promise<SessionFiles>, cwd: string): Pick<SnippetOptions, 'globals' | 'modules'> {
  const withFiles = (work: (files: SessionFiles, path: string, data: Uint8Array) => Promise<unknown>) =>
    blocking(async (path: string, data: Uint8Array) => work(await open(), path, data).catch(asNodeError));
  const host: Record<keyof Host, unknown> = {
    read: withFiles((files, path) => files.read(path)),
    write: withFiles((files, path, data) => files.write(path, data)),
    list: withFiles((files, path) => files.list(path)),
    find: withFiles(async (files, path) => (path === '' ? undefined : findEntry(files, cwd, path))),
    remove: withFiles((files, path) => files.remove(path)),
    // Writing a file makes the folders on the way to it.
    makeFolder: withFiles(async (files, path) => {
      const placeholder = posix.join(path, `.${randomUUID()}`);
      await files.write(placeholder, '');
      await files.remove(placeholder);
    }),
  };
  return { globals: { [GLOBAL]: host }, modules: MODULES };
}
