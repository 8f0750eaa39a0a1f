import type { Limits } from './types.js';

/**
 * One row of the table of program languages. A row with a built-in name changes only the fields that it gives.
 * In a command, `{binary}` is the row's program, `{file}` the source, `{out}` the file or folder that `compile` builds,
 * and `{memoryLimit}` and `{stackLimit}` the limits in MiB. `{sources}` and `{compileArgs}` each stand for any number of
 * words: the other sources in `files`, and the option of that name. `{mainClass}` is the class that starts a Java program.
 */
export interface LanguageRow {
  /** The interpreter or compiler: a name to look up, or an absolute path. Default: the first word of `compile` or `run`. */
  binary?: string;
  /** The name that the source gets inside the jail. A new row needs it. */
  file?: string;
  /** The command that runs it; `args` follow. A new row needs it. */
  run?: string[];
  /** The command that builds `{out}` from `{file}`. */
  compile?: string[];
  /** The least that `compile` and `check` get, however small the run's limits. */
  compileLimits?: Pick<Limits, 'timeout' | 'cpuTimeout' | 'memoryLimit'>;
  /** The command that checks the syntax and runs nothing. */
  check?: string[];
  /** File name extensions, with the dot. Default: that of `file`. */
  extensions?: string[];
  env?: Record<string, string>;
  /** More host files and folders that the language needs, mounted read-only at the same paths. */
  mounts?: string[];
  /** Turns the source's CRLF line ends into LF. */
  unixLines?: boolean;
  /** The kind of interpreter, where it is one that can be started ahead of a run. */
  warm?: 'python' | 'node' | false;
  /** Python modules to import once, ahead of all runs. */
  preload?: string[];
}
