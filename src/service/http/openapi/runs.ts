/** The routes that run code, and those about the service itself. */
import * as z from 'zod';
import { anyValue, bytes, programLimits, programRun, snippetRun } from '../../schemas.js';
import { type ApiPart, json, operation, post, text } from './describe.js';

const baseResult = {
  success: z.boolean(),
  status: z.enum(['ok', 'error', 'timeout', 'memory', 'output', 'aborted', 'crashed']),
  output: z.string().describe("A snippet's value as text, or a program's stdout"),
  error: z.string().describe('Empty, or one line that says what went wrong'),
  limit: z
    .enum(['timeout', 'cpuTimeout', 'memoryLimit', 'outputLimit', 'hostCallLimit'])
    .optional()
    .describe('The option that stopped it'),
  durationMs: z.number(),
  cpuMs: z.number(),
  memoryBytes: z.number(),
  hostCalls: z.int().optional().describe('How many host functions it called'),
  torEnabled: z.boolean(),
  connections: z.array(
    z.object({
      host: z.string(),
      port: z.int(),
      error: z.string().optional(),
      bytesSent: z.int(),
      bytesReceived: z.int(),
    }),
  ),
};

export const processResult = z.object({
  ...baseResult,
  exitCode: z.int().nullable(),
  signal: z.string().nullable(),
  stdout: z.string(),
  stderr: z.string(),
});

const snippetResult = z.object({
  ...baseResult,
  value: anyValue.optional(),
  logs: z.array(z.object({ level: z.enum(['log', 'info', 'warn', 'error', 'debug']), text: z.string() })),
  exception: z.looseObject({ name: z.string(), message: z.string(), stack: z.string() }).optional(),
  engine: z.enum(['v8', 'quickjs']),
});

export const programResult = processResult.extend({
  files: z.record(z.string(), bytes),
  filesLeftOut: z.array(z.string()).optional().describe('Those that did not fit in collectLimit'),
  compile: processResult.optional(),
  backend: z.enum(['bwrap', 'firejail']),
});

const cellResult = programResult.extend({
  ...snippetResult.pick({ value: true, exception: true }).shape,
  displays: z.array(z.record(z.string(), z.union([z.string(), bytes]))).describe('Each is MIME type to that form'),
  stateLost: z.boolean().describe("The session's Python has ended, so its variables are gone"),
});

export const result = z.union([snippetResult, cellResult, programResult]);
export const refusal = z.object({ code: z.string(), message: z.string(), field: z.string().optional() });

export const RUNS: ApiPart = {
  schemas: {
    SnippetRun: snippetRun,
    ProgramRun: programRun,
    Run: z.union([snippetRun, programRun]),
    SnippetResult: snippetResult,
    ProgramResult: programResult,
    CellResult: cellResult,
    Result: result,
    Refusal: refusal,
    Languages: z.array(
      z.object({
        name: z.string(),
        kind: z.enum(['snippet', 'program']),
        extensions: z.array(z.string()),
        aliases: z.array(z.string()).optional(),
        file: z.string().optional().describe("The name that a program's source gets by default"),
        available: z.boolean(),
        version: z.string().optional(),
        packages: z.record(z.string(), z.string()).optional().describe('For a Python: name to version'),
        limits: programLimits,
      }),
    ),
    Health: z.object({ status: z.literal('ok') }),
  },
  paths: {
    '/v1/run': post('Run', {
      ...operation(
        'run',
        'Run a snippet or a program',
        { ...json('Result'), ...text('text/event-stream') },
        [400, 413, 429],
      ),
      description:
        "A guest's failure is a 200 with its `status`. With `Accept: text/event-stream`, the answer is " +
        '`log`, `stdout` and `stderr` events as they happen, and then one `result` event.',
    }),
    '/v1/languages': { get: operation('listLanguages', 'The languages, with their limits', json('Languages')) },
    '/healthz': { get: { ...operation('health', 'The service is up', json('Health')), security: [] } },
    '/metrics': { get: operation('metrics', 'Prometheus metrics', text('text/plain')) },
  },
};
