/** The OpenAPI document. Requests are described by the schemas that check them. */
import * as z from 'zod';
import { anyValue, bytes, programLimits, programRun, snippetRun } from '../schemas.js';
import { VERSION } from '../version.js';
import { pistonRequest } from './piston.js';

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

const processResult = z.object({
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

const programResult = processResult.extend({
  files: z.record(z.string(), bytes),
  compile: processResult.optional(),
  backend: z.enum(['bwrap', 'firejail']),
});

const result = z.union([snippetResult, programResult]);
const refusal = z.object({ code: z.string(), message: z.string(), field: z.string().optional() });

const pistonStage = z.object({
  stdout: z.string(),
  stderr: z.string(),
  output: z.string(),
  code: z.int().nullable(),
  signal: z.string().nullable(),
  message: z.string().nullable(),
  status: z.enum(['RE', 'SG', 'TO', 'OL', 'EL', 'XX']).nullable(),
  cpu_time: z.int(),
  wall_time: z.int(),
  memory: z.number(),
});

const SCHEMAS = {
  SnippetRun: snippetRun,
  ProgramRun: programRun,
  Run: z.union([snippetRun, programRun]),
  SnippetResult: snippetResult,
  ProgramResult: programResult,
  Result: result,
  Refusal: refusal,
  Languages: z.array(
    z.object({
      name: z.string(),
      kind: z.enum(['snippet', 'program']),
      extensions: z.array(z.string()),
      available: z.boolean(),
      version: z.string().optional(),
      limits: programLimits,
    }),
  ),
  Job: z.object({
    id: z.string(),
    state: z.enum(['queued', 'running', 'done', 'failed']),
    result: result.optional().describe('When done, whatever the guest did'),
    error: refusal.optional().describe('When failed: why it could not be run'),
    expiresAt: z.string().optional().describe('When a finished job is forgotten'),
  }),
  Health: z.object({ status: z.literal('ok') }),
  PistonRuntimes: z.array(z.object({ language: z.string(), version: z.string(), aliases: z.array(z.string()) })),
  PistonRequest: pistonRequest,
  PistonResult: z.object({
    language: z.string(),
    version: z.string(),
    compile: pistonStage.optional(),
    run: pistonStage,
  }),
};

type Name = keyof typeof SCHEMAS;

const uri = (name: string): string => `#/components/schemas/${name}`;
const json = (name: Name): object => ({ 'application/json': { schema: { $ref: uri(name) } } });
const text = (type: string): object => ({ [type]: { schema: { type: 'string' } } });

const REFUSALS = {
  400: 'Bad input. `field` names the option at fault.',
  404: 'No such job, or it has expired.',
  413: 'The request is too large.',
  422: 'The idempotency key was used for another request.',
  429: 'The queue is full. Retry-After says when to try again.',
  503: 'Redis does not answer.',
};

function operation(
  operationId: string,
  summary: string,
  content: object,
  refusals: (keyof typeof REFUSALS)[] = [],
  code = 200,
): object {
  const refused = (description: string): object => ({ description, content: json('Refusal') });
  const responses = {
    [code]: { description: summary, content },
    ...Object.fromEntries(refusals.map((status) => [status, refused(REFUSALS[status])])),
    default: refused('The request was refused.'),
  };
  return { operationId, summary, responses };
}

const post = (body: Name, rest: object): object => ({
  post: { requestBody: { required: true, content: json(body) }, ...rest },
});

const JOB_PATHS = {
  '/v1/jobs': post('Run', {
    ...operation('submitJob', 'Queue a run for a worker', json('Job'), [400, 413, 422, 429, 503], 202),
    parameters: [{ name: 'Idempotency-Key', in: 'header', schema: { type: 'string' } }],
  }),
  '/v1/jobs/{id}': {
    get: {
      ...operation('getJob', "A job's state and result", json('Job'), [404, 503]),
      parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }],
    },
  },
};

const PATHS = {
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
  '/api/v2/runtimes': { get: operation('pistonRuntimes', "Piston's list of runtimes", json('PistonRuntimes')) },
  '/api/v2/execute': post(
    'PistonRequest',
    operation('pistonExecute', "Piston's way to run a program", json('PistonResult'), [400, 413, 429]),
  ),
  '/healthz': { get: { ...operation('health', 'The service is up', json('Health')), security: [] } },
  '/metrics': { get: operation('metrics', 'Prometheus metrics', text('text/plain')) },
};

export function openApi(has: { keys: boolean; jobs: boolean }): object {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(SCHEMAS)) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, { uri, io: 'input' });
  for (const schema of Object.values(schemas)) {
    // An `$id` may not be a fragment, and the dialect is the document's.
    delete schema.$id;
    delete schema.$schema;
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Glovebox', version: VERSION, description: "Runs other people's code safely." },
    security: has.keys ? [{ apiKey: [] }] : [],
    paths: has.jobs ? { ...PATHS, ...JOB_PATHS } : PATHS,
    components: { schemas, securitySchemes: { apiKey: { type: 'http', scheme: 'bearer' } } },
  };
}
