/** SandboxFusion's `POST /run_code` (github.com/bytedance/SandboxFusion), through which verl trains on code. */
import { constants } from 'node:os';
import type { FastifyInstance } from 'fastify';
import * as z from 'zod';
import type { ProcessResult, ProgramResult } from '../../index.js';
import { base64 } from '../encode.js';
import type { TextBody } from '../http/body.js';
import type { RunFor } from '../http/run.js';
import type { Policy } from '../policy.js';
import { check, parseBody, Refusal } from '../refusal.js';
import { RunBound } from '../run-bound.js';
import { wasCutShort } from '../runner.js';
import { admitForeign, type ForeignProgram, relativePath, retryWhileBusy, rowOf } from './program.js';

/** SandboxFusion's name for a language → ours, where the two differ. */
const LANGUAGES = new Map([
  ['python', 'python3'],
  ['nodejs', 'node'],
]);

/** verl waits for both timeouts and ten seconds more. It tries again after a 504, and after nothing else. */
const GRACE_SECONDS = 9;
const MAX_SECONDS = 86_400;
/** Of one tenant's requests, so many are in the sandbox or its queue. The others wait in a line that has no bound. */
const IN_SANDBOX = 512;

/** SandboxFusion runs Java with assertions on, and tests rely on that. The launcher says that it has read the variable. */
const JAVA_ENV = { JDK_JAVA_OPTIONS: '-ea' };
const JAVA_NOTE = /^NOTE: Picked up JDK_JAVA_OPTIONS: -ea\n/;

const NO_ROOM = new Refusal('GLOVEBOX_BUSY', 'There was no room for the run in time. Try again.');

export const runCodeRequest = z.object({
  code: z.string(),
  language: z.string(),
  stdin: z.string().nullish(),
  compile_timeout: z.number().default(10).describe('Seconds. It only lengthens the wait for room.'),
  run_timeout: z.number().default(10).describe('Seconds'),
  memory_limit_MB: z.number().default(-1),
  files: z.record(z.string(), z.string().nullable()).default({}).describe('Path to base64'),
  fetch_files: z.array(z.string()).default([]),
});

type RunCodeRequest = z.output<typeof runCodeRequest>;

/** `/tmp` is a program's working folder. */
const pathOf = (path: string): string => relativePath(path.replace(/^\/tmp\//, ''));
const globOf = (path: string): string => pathOf(path).replace(/[*?[{}]/g, '[$&]');

const toProgram = (body: RunCodeRequest, lang: string): ForeignProgram => ({
  lang,
  code: body.code,
  stdin: body.stdin ?? '',
  env: lang === 'java' ? JAVA_ENV : undefined,
  files: Object.entries(body.files).flatMap(([name, data]) =>
    data === null ? [] : [[pathOf(name), Buffer.from(data, 'base64')]],
  ),
  collect: body.fetch_files.map(globOf),
  limits: { timeout: body.run_timeout * 1000, memoryLimit: body.memory_limit_MB || undefined },
});

function stage(result: ProcessResult): object {
  const { status, signal, exitCode, durationMs, stdout, stderr } = result;
  // Python gives the end by a signal as a negative code. A program that passed a limit was killed.
  const killer = status === 'ok' || status === 'error' ? signal : 'SIGKILL';
  const isFinished = status !== 'timeout' && !wasCutShort(result);
  return {
    status: isFinished ? 'Finished' : status === 'timeout' ? 'TimeLimitExceeded' : 'Error',
    execution_time: durationMs / 1000,
    return_code: !isFinished
      ? null
      : killer
        ? -(constants.signals[killer as NodeJS.Signals] ?? (exitCode as number) - 128)
        : exitCode,
    stdout,
    stderr: stderr.replace(JAVA_NOTE, ''),
  };
}

const NOTHING_RAN = { compile_result: null, run_result: null, executor_pod_name: null, files: {} };

function toAnswer(body: RunCodeRequest, result: ProgramResult): object {
  const fetched = body.fetch_files.filter((path) => Object.hasOwn(result.files, pathOf(path)));
  return {
    ...NOTHING_RAN,
    status: result.success ? 'Success' : wasCutShort(result) ? 'SandboxError' : 'Failed',
    message: wasCutShort(result) || result.status === 'memory' || result.status === 'output' ? result.error : '',
    compile_result: result.compile ? stage(result.compile) : null,
    run_result: result.compile?.success === false ? null : stage(result),
    files: Object.fromEntries(fetched.map((path) => [path, base64(result.files[pathOf(path)] as Uint8Array)])),
  };
}

function refuse({ status, message }: Refusal): [number, object] {
  return [status === 429 || status === 503 ? 504 : status === 400 ? 422 : status, { detail: message }];
}

export function sandboxFusionRoutes(app: FastifyInstance, policy: Policy, runFor: RunFor): void {
  const lines = new Map<string | undefined, RunBound>();

  app.get('/v1/ping', { config: { open: true } }, async (_request, reply) =>
    reply.type('application/json').send('"pong"'),
  );

  app.post<TextBody>('/run_code', { config: { refuse, waitsForRoom: true } }, async (request) => {
    const { tenant, hangUp } = request;
    const body = check(runCodeRequest, parseBody(request.body));
    const lang = LANGUAGES.get(body.language) ?? body.language;
    if (!rowOf(policy, lang)) {
      return {
        ...NOTHING_RAN,
        status: 'SandboxError',
        message: `The language ${JSON.stringify(lang.slice(0, 40))} is not available here`,
      };
    }
    const run = admitForeign(policy, toProgram(body, lang), tenant);

    const giveUp = new AbortController();
    const abort = (): void => giveUp.abort();
    const seconds = Math.max(body.compile_timeout, 0) + Math.max(body.run_timeout, run.timeout / 1000) + GRACE_SECONDS;
    const deadline = setTimeout(abort, request.startedAt + Math.min(seconds, MAX_SECONDS) * 1000 - performance.now());
    hangUp.addEventListener('abort', abort);
    run.signal = giveUp.signal;
    const line = lines.get(tenant) ?? new RunBound(IN_SANDBOX, Number.POSITIVE_INFINITY);
    lines.set(tenant, line);
    try {
      const result = await line.within(1, run.signal, () => retryWhileBusy(() => runFor(request, run)));
      if (result.status === 'aborted') throw NO_ROOM;
      return toAnswer(body, result as ProgramResult);
    } finally {
      clearTimeout(deadline);
      hangUp.removeEventListener('abort', abort);
    }
  });
}
