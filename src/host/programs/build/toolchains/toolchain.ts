/**
 * What Glovebox knows of a compiler or runtime beyond its row. A toolchain is chosen by the name of the row's program,
 * so a caller's own row for `g++` or `java` gets the same shared builds and heap sizes as the built-in one.
 */
import type { Row } from '../../../../jail/languages.js';
import { MIB } from '../../../../protocol/limits.js';
import { machine } from '../../../machine.js';
import type { ProgramRequest } from '../../../options.js';

/** A scratch folder of the jail that no mount can replace, and that holds none of the caller's files by default. */
export const OWN_FOLDER = '/dev/shm';

export type Files = Array<[name: string, data: string | Uint8Array]>;

export interface Command {
  argv: string[];
  /** Variables that the row's and the caller's own take precedence over. */
  env?: Record<string, string>;
  /** Files to put in `OWN_FOLDER` first. */
  files?: Files;
}

/** How to make a shared build. It is run in a jail, in `OWN_FOLDER`, and must hold nothing of any guest's. */
export interface Recipe extends Command {
  /** The start of its folder's name. */
  name: string;
  /** Globs of the files to keep. */
  keep: string[];
  /** Host files besides the row's program whose change calls for a new build. */
  dependsOn?: string[];
}

export interface CompileContext {
  row: Row;
  /** The path of the row's program. */
  binary: string;
  /** The paths of the programs that the row's commands name. */
  programs: Map<string, string>;
  /** With the compiler's limits. */
  request: ProgramRequest;
  /** The text of the source, and of the other sources and headers in `files`. */
  texts: string[];
  /** The folder in the jail that holds a shared build, which is made if need be. Undefined if it cannot be had. */
  shared(recipe: Recipe): Promise<string | undefined>;
  /** The files of a small build that changes what a program does, and so must not depend on a cache on disk. */
  inMemory(recipe: Recipe): Promise<Files | undefined>;
}

export interface Toolchain {
  /** Matches the base name of the row's program. */
  program: RegExp;
  packages?: { debian: string; conda: string };
  /** Other programs that it starts, and cannot work without. */
  needs?: string[];
  /** The arguments that print its version. Default: `--version`. */
  versionArgs?: string[];
  /** Extensions, besides the row's, of files that are for the compiler alone. */
  headers?: string[];
  /** Extensions of the files besides sources that the compiler may look for, and that a run may need too. */
  libraries?: string[];
  /** Whether a source in `files` belongs on the command line. `sources` has the text of all, by name. Default: yes. */
  linked?(sources: Map<string, string>, main: string): (name: string) => boolean;
  /** Where the language ties names to the code: the main source's name, and the class to start. */
  names?(code: string, others: string[], filename: string | undefined): { file: string; mainClass: string };
  /** `runFlags` are kept with the built program, and given to `run`. */
  compile?(argv: string[], context: CompileContext): Promise<Command & { runFlags?: string[] }>;
  /** For a language with no compiler: the command that checks the syntax, where the row's will not do. */
  check?(argv: string[]): string[];
  run?(argv: string[], request: ProgramRequest, runFlags?: string[]): Command;
  /** What the runtime prints to stderr as it dies of a heap that `run` has sized from `memoryLimit`. */
  heapIsFull?: RegExp;
}

/** `argv`, with words put just after the program, where the row's own can override them. */
export const withFlags = (argv: string[], flags: string[]): string[] => argv.toSpliced(1, 0, ...flags);

/** What Node or a JVM holds outside its heap: its own code and data, and what it has compiled. */
export const RUNTIME_MIB = 48;
export const MIN_HEAP_MIB = 16;

/**
 * MiB of stack for a runtime that throws when its stack is full. It cannot have the whole of `memoryLimit`, as native
 * code may: endless recursion would then end as `memory`, before the error that the program expects to catch.
 */
export function guardedStackMib({ memoryLimit, stackLimit = memoryLimit }: ProgramRequest): number {
  const wanted = stackLimit < memoryLimit ? stackLimit : Math.max(1, (memoryLimit - RUNTIME_MIB) / 4);
  // The JVM takes at most 1 GiB, and the jail's own limit stops at half of the machine.
  return Math.min(wanted, 1024, machine().memoryBytes / MIB / 2);
}

/** How many cores a runtime should plan for. It starts several threads for each, which `processLimit` must hold. */
export const usableCores = ({ processLimit }: ProgramRequest): number =>
  Math.max(1, Math.min(machine().cores, Math.floor(processLimit / 4)));
