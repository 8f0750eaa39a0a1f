/** Finds what a run has written, so that the model is shown each file once and not after every later run. */
import { type FileEntry, GloveboxError, type SessionFiles } from '../../index.js';

/** The walk follows every run, so it is bounded. It goes level by level, and so gives up on the deepest files first. */
const MAX_FOLDERS = 50;
const MAX_ENTRIES = 5000;

const isNoise = ({ name }: FileEntry): boolean => name.startsWith('.') || name === '__pycache__';

/** A folder may be closed to reading, or be in a mount where others change it. */
function skipFolder(error: unknown): FileEntry[] {
  if (error instanceof GloveboxError && error.field === 'path') return [];
  throw error;
}

export class ChangedFiles {
  readonly #files: SessionFiles;
  /** Path → size and time, at the last look. */
  #seen = new Map<string, string>();

  constructor(files: SessionFiles) {
    this.#files = files;
  }

  /** The files that are new or changed since the last call. */
  async take(): Promise<FileEntry[]> {
    const files = await this.#walk();
    const now = new Map(files.map(({ path, size, modifiedMs }) => [path, `${size} ${modifiedMs}`]));
    const changed = files.filter(({ path }) => now.get(path) !== this.#seen.get(path));
    this.#seen = now;
    return changed;
  }

  async #walk(): Promise<FileEntry[]> {
    let found: FileEntry[] = [];
    const folders = ['.'];
    for (const folder of folders) {
      const entries = (await this.#files.list(folder).catch(skipFolder)).filter((entry) => !isNoise(entry));
      found = found.concat(entries.filter(({ type }) => type === 'file'));
      if (found.length >= MAX_ENTRIES) break;
      const inner = entries.filter(({ type }) => type === 'directory').slice(0, MAX_FOLDERS - folders.length);
      folders.push(...inner.map(({ path }) => path));
    }
    return found;
  }
}
