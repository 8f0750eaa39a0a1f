/**
 * Small programs that show whether a warm start passes for a cold one with the interpreter in use. A warm start leans on
 * the order in which an interpreter starts and ends, which a new version may change.
 */
import type { ExecutionReport } from './execution.js';
import type { Task } from './task.js';

type Check = [code: string, stdout: string, exitCode: number];

const PYTHON_START = `
import atexit, os, sys
atexit.register(print, "exit")
print(__name__, sys.argv == [__file__, "a"], sys.path[0] == os.path.dirname(__file__), sys._getframe().f_back)
print(os.environ["CHECK"], sys.stdin.seekable(), input())`;
const PYTHON_STARTED = '__main__ True True None\nb True c\nexit\n';

const CHECKS: Record<'python' | 'node', Check[]> = {
  python: [
    [PYTHON_START, PYTHON_STARTED, 0],
    [`${PYTHON_START}\nraise SystemExit(3)`, PYTHON_STARTED, 3],
    [`${PYTHON_START}\nraise ValueError`, PYTHON_STARTED, 1],
  ],
  node: [
    [
      `process.on('exit', () => console.log('exit'));
      console.log(require.main === module, process.argv.slice(2).join(), process.execArgv.includes('--require'));
      console.log(process.env.CHECK, require('node:fs').readFileSync(0, 'utf8'));
      process.exitCode = 3;`,
      'true a false\nb c\nexit\n',
      3,
    ],
  ],
};

/** It has the jail of `like`, and nothing else of that run. */
function checkTask(like: Task, code: string): Task {
  const { lang, cwd, processLimit, diskLimit, memoryLimit, stackLimit = memoryLimit } = like.request;
  const limits = { timeout: 30_000, cpuTimeout: 30_000, memoryLimit: 65_536, outputLimit: 65_536 };
  const given = { args: ['a'], env: { CHECK: 'b' }, stdin: 'c' };
  const request = { lang, code, cwd, processLimit, diskLimit, stackLimit, ...limits, ...given };
  const source = { folder: like.workplace.sourceFolder, name: like.language.row.file, mode: 0o644 };
  return { ...like, request, inputs: [{ ...source, data: code, bytes: code.length }] };
}

/** Gives undefined if the checks could not be run, which says nothing about the interpreter. */
export async function passesWarmCheck(
  kind: keyof typeof CHECKS,
  like: Task,
  executeWarm: (task: Task) => Promise<ExecutionReport>,
): Promise<boolean | undefined> {
  const verdicts = await Promise.all(
    CHECKS[kind].map(async ([code, stdout, exitCode]) => {
      const report = await executeWarm(checkTask(like, code));
      if (report.status === 'crashed' && report.failure?.step !== 'interpreter') return undefined;
      return report.stdout === stdout && report.waitStatus === exitCode << 8;
    }),
  );
  return verdicts.includes(undefined) ? undefined : verdicts.every(Boolean);
}
