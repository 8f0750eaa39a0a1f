/** Shows that the controls hold, by running guests that try to break them. */
import { GloveboxError } from '../protocol/errors.js';
import type { BaseResult, Probe, ProgramResult, ProgramRun, SnippetResult, SnippetRun } from '../protocol/types.js';

/** What of a sandbox is needed to try it. */
interface Runner {
  run(options: SnippetRun): Promise<SnippetResult>;
  run(options: ProgramRun): Promise<ProgramResult>;
  probe(): Promise<Probe>;
}

type Control<Run, Result> = [name: string, run: Run, holds: (result: Result) => boolean];

const SPIN_MS = 50;
/** Far below the default limits, so that a limit which was dropped does not pass. */
const inTime = ({ status, durationMs }: BaseResult): boolean => status === 'timeout' && durationMs < 1500;
const refused = ({ exception }: SnippetResult): boolean => exception?.name === 'EvalError';

const SNIPPET_CONTROLS: Control<SnippetRun, SnippetResult>[] = [
  ['a spinner is stopped', { code: 'for (;;);', timeout: SPIN_MS }, inTime],
  [
    'a spinner in a promise callback is stopped',
    { code: 'Promise.resolve().then(() => { for (;;); }); 1', timeout: SPIN_MS },
    inTime,
  ],
  ['CPU time is limited', { code: 'for (;;);', cpuTimeout: SPIN_MS }, inTime],
  [
    'a memory hog is stopped',
    { code: 'const k = []; for (let i = 0; i < 64; i++) k.push(new Uint8Array(2 ** 20).fill(1))', memoryLimit: 16 },
    ({ status }) => status === 'memory',
  ],
  ['output is limited', { code: '"x".repeat(2000)', outputLimit: 1000 }, ({ status }) => status === 'output'],
  ['eval is refused', { code: 'eval("1")' }, refused],
  ['function constructors are refused', { code: '(async () => {}).constructor("1")' }, refused],
  ['Node is out of reach', { code: 'require("fs")' }, ({ exception }) => exception?.code === 'MODULE_NOT_FOUND'],
  ['a run leaves a mark', { code: 'Object.prototype.gloveboxMark = 1' }, ({ value }) => value === 1],
  ['the next run does not see it', { code: 'typeof gloveboxMark' }, ({ value }) => value === 'undefined'],
  [
    'a failure names its tenant, file and line',
    { code: '\nnull.x', filename: 'verify.js', lineOffset: 0 },
    ({ exception }) => exception?.stack.includes('glovebox/verify.js:2:') === true,
  ],
];

const PROGRAM_CONTROLS: Control<ProgramRun, ProgramResult>[] = [
  ["a shell's exit code is reported", { lang: 'sh', code: 'exit 3' }, ({ exitCode }) => exitCode === 3],
  [
    "Python's exit code is reported",
    { lang: 'python3', code: 'import sys; sys.exit(3)' },
    ({ status, exitCode }) => status === 'error' && exitCode === 3,
  ],
  [
    'a Python exception is a failure',
    { lang: 'python3', code: '1 / 0' },
    ({ status, exitCode }) => status === 'error' && exitCode === 1,
  ],
  ['a spinning program is stopped', { lang: 'sh', code: 'while :; do :; done', timeout: 4 * SPIN_MS }, inTime],
  [
    "a program's memory is limited",
    { lang: 'python3', code: 'import time\nk = b"x" * 2**27\ntime.sleep(1)', memoryLimit: 32 },
    ({ status }) => status === 'memory',
  ],
  [
    "a program's output is limited",
    { lang: 'sh', code: 'echo 0123456789', outputLimit: 5 },
    ({ status }) => status === 'output',
  ],
];

export async function verify(sandbox: Runner): Promise<string[]> {
  // The sandbox's own defaults must not decide what these runs show, nor hear from them.
  const common = {
    tenant: 'glovebox',
    network: {},
    timeout: 5000,
    cpuTimeout: 5000,
    memoryLimit: 128,
    outputLimit: 2 ** 20,
    signal: new AbortController().signal,
  };
  const ignore = (): void => {};
  const held: string[] = [];
  const check = <Result extends BaseResult>([name, , holds]: Control<unknown, Result>, result: Result): void => {
    if (!holds(result)) {
      const outcome = `${result.status}${result.error && `: ${result.error}`}`;
      throw new GloveboxError('GLOVEBOX_VERIFY_FAILED', `Cannot show that ${name}: the run gave "${outcome}"`);
    }
    held.push(name);
  };

  const checkSnippets = async (): Promise<void> => {
    for (const control of SNIPPET_CONTROLS) {
      check(control, await sandbox.run({ ...common, allowEval: false, onLog: ignore, ...control[1] }));
    }
  };
  // A service probes while it verifies, and probes that overlap share their work.
  const [{ backend }] = await Promise.all([sandbox.probe(), checkSnippets()]);
  // Where there is no jail, programs are refused, which is safe.
  if (backend) {
    for (const control of PROGRAM_CONTROLS) {
      check(control, await sandbox.run({ ...common, onStdout: ignore, onStderr: ignore, ...control[1] }));
    }
  }
  return held;
}
