/** The job that a jail is sent: what to start, with which files and input, under which limits. one_run.py reads it. */
import { totalmem } from 'node:os';
import { posix } from 'node:path';
import { isWithin } from '../../jail/bwrap.js';
import { LAUNCHER_IN_JAIL, type View } from '../../jail/view.js';
import { MIB } from '../../protocol/limits.js';
import { machine } from '../machine.js';
import type { ProgramRequest } from '../options.js';
import { message } from './frames.js';
import { plainGlobs } from './globs.js';
import { isLive, MAX_FILES } from './options.js';
import { extraCollectBytes, type Task } from './task.js';

type Env = Record<string, string>;

/** How a task's program comes to start in its jail. */
export interface Launch {
  /** The whole environment. */
  env: Env;
  isWarm: boolean;
  hasNetwork: boolean;
  isJoined: boolean;
}

/** The C library gives each thread a stack of the same size, and the kernel refuses one as large as the machine. */
const MOST_STACK_MIB = totalmem() / MIB / 2;

export const stackBytesOf = ({ stackLimit, memoryLimit }: Pick<ProgramRequest, 'stackLimit' | 'memoryLimit'>): number =>
  Math.floor(Math.min(stackLimit ?? memoryLimit, MOST_STACK_MIB)) * MIB;

/** Whether the command is Python, a script, and no flag that would keep `site` from importing our sitecustomize. */
export const isPlainPython = ({ language, command, isRun }: Task): boolean =>
  isRun &&
  (language.name === 'python3' || language.row.warm === 'python') &&
  !language.row.compile &&
  command[0] === language.binary &&
  language.row.run.at(-1) === '{file}' &&
  command.slice(1, -1).every((flag) => /^-[bBOsu]+$/.test(flag));

/** stdio-hooks.c then flushes each line, as on a terminal. */
const flushesLines = ({ isRun, language, request }: Task): boolean =>
  isRun && !!request.onStdout && /(^|\/|-)(gcc|g\+\+|cc|c\+\+|clang(\+\+)?)(-[\d.]+)?$/.test(language.row.binary);

function startOf(task: Task, { env, isWarm, isJoined }: Launch): object {
  const { args = [] } = task.request;
  if (isWarm) {
    // A warm interpreter already has its language's variables.
    const added = Object.entries(env).filter(([name, value]) => task.language.env[name] !== value);
    return { handoff: JSON.stringify([args, Object.fromEntries(added), stackBytesOf(task.request)]) };
  }
  if (!isPlainPython(task)) {
    return { argv: [...task.command, ...args], env: flushesLines(task) ? { ...env, GLOVEBOX_FLUSH_LINES: '1' } : env };
  }
  // A joined program that does not flush must keep its peer waiting, as it would anywhere.
  if (isJoined) return { argv: [...task.command.filter((word) => word !== '-u'), ...args], env };
  // Our sitecustomize batches a flood of output, and takes itself out of this variable.
  const PYTHONPATH = [LAUNCHER_IN_JAIL, env.PYTHONPATH].filter(Boolean).join(':');
  return { argv: [...task.command, ...args], env: { ...env, PYTHONPATH } };
}

function collectionOf(task: Task, view: View): object | null {
  const { request, collectFrom: folder } = task;
  if (!request.collect?.length) return null;
  const below = view.entries.filter(({ path }) => path !== folder && (folder === '/' || isWithin(path, folder)));
  return {
    folder,
    globs: request.collect.flatMap((glob) => plainGlobs(glob)),
    mounts: below.map(({ path }) => posix.relative(folder, path)),
    ownLimit: request.collectLimit ?? null,
    extraBytes: extraCollectBytes(task),
    maxFiles: MAX_FILES,
  };
}

/** What the supervisor holds a program to. `needsHost` says that the program may wait for the host's event loop. */
const limitsOf = (request: ProgramRequest, needsHost: boolean): object => ({
  wallMs: request.timeout,
  cpuMs: request.cpuTimeout,
  memoryBytes: request.memoryLimit * MIB,
  stackBytes: stackBytesOf(request),
  outputBytes: request.outputLimit,
  stderrBytes: request.stderrLimit ?? null,
  cutChars: request.cutOutput ?? null,
  cores: machine().cores,
  needsHost,
});

/** The message, then the bytes of each input file, then the input if it is whole. */
export function jobOf(task: Task, view: View, launch: Launch): Array<string | Uint8Array> {
  const { request, inputs } = task;
  const { stdin = '' } = launch.isJoined ? {} : request;
  const whole = isLive(stdin) ? '' : stdin;
  const job = message({
    ...startOf(task, launch),
    ...limitsOf(request, launch.hasNetwork || isLive(stdin)),
    flushesLines: flushesLines(task),
    isUnheard: !request.onStdout && !request.onStderr,
    files: inputs.map(({ folder, name, bytes, mode }) => [folder, name, bytes, mode]),
    stdinBytes: Buffer.byteLength(whole),
    collect: collectionOf(task, view),
  });
  return [job, ...inputs.map(({ data }) => data), whole];
}
