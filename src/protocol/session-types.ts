/** The public types of sessions for programs, and of Python cells. */
import type { Exception, ProgramLanguage, ProgramOptions, ProgramResult, ProgramRun, SnippetOptions } from './types.js';

/** A cell takes `params` and `globals` as Python names, by the rules of snippets. */
export type CellOptions = ProgramOptions & Pick<SnippetOptions, 'params' | 'globals' | 'hostCallLimit'>;

/** One Python cell with no session. */
export interface NotebookRun extends CellOptions, ProgramRun {
  notebook: true;
}

export interface ProgramSessionOptions extends CellOptions {
  /** The default of its runs. */
  lang: ProgramLanguage;
}

export interface ProgramSessionRun extends CellOptions, Pick<ProgramRun, 'code' | 'cutOutput' | 'outputEncoding'> {
  lang?: ProgramLanguage;
}

/** One thing that a cell showed: MIME type → that form of it. Images are bytes. */
export type Display = Record<string, string | Uint8Array>;

export interface CellResult<Value = unknown> extends ProgramResult {
  /** The cell's last expression, if it is data. */
  value: Value | undefined;
  displays: Display[];
  exception: Exception | undefined;
  /** The session's Python has ended since the last result, so its variables are gone. */
  stateLost: boolean;
}

export interface FileEntry {
  name: string;
  /** From the working folder, as the other methods take it. */
  path: string;
  type: 'file' | 'directory' | 'link' | 'other';
  size: number;
  /** Milliseconds since 1970. */
  modifiedMs: number;
}

/** The files in a session's working folder. No link is followed. */
export interface SessionFiles {
  /** Makes the folders on the way. The file appears whole, or not at all. */
  write(path: string, data: string | Uint8Array | AsyncIterable<string | Uint8Array>): Promise<void>;
  read(path: string): Promise<Uint8Array>;
  /** Reads a piece at a time, no faster than the pieces are taken. */
  stream(path: string): AsyncGenerator<Uint8Array, void>;
  /** What one folder holds, by name. Default: the working folder. */
  list(path?: string): Promise<FileEntry[]>;
  /** Removes a file, or a folder with all that it holds. */
  remove(path: string): Promise<void>;
}

/** One jail that lasts. Its runs take turns: Python's are cells of one interpreter, and others are new processes. */
export interface ProgramSession extends AsyncDisposable {
  readonly files: SessionFiles;
  /** The `lang` of those runs that are cells, and so take `params` and `globals`. */
  readonly cellLanguage: string;
  run<Value = unknown>(options: ProgramSessionRun): Promise<CellResult<Value>>;
  close(): Promise<void>;
}
