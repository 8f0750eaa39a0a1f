/** What a client may send to run something. The same schemas check requests and describe them in OpenAPI. */
import * as z from 'zod';
import { TAG } from './encode.js';

export const MIB = 1024 * 1024;
const DAY_MS = 86_400_000;

export const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === '[object Object]';

export const commonLimits = z
  .strictObject({
    timeout: z.number().min(1).max(DAY_MS).describe('Wall milliseconds, not counting time in the queue'),
    cpuTimeout: z.number().min(1).max(DAY_MS).describe('CPU milliseconds'),
    memoryLimit: z.number().min(8).max(65536).describe('MiB'),
    outputLimit: z
      .int()
      .min(0)
      .max(256 * MIB)
      .describe('Bytes of value, logs, stdout and stderr together'),
  })
  .partial();

export const snippetLimits = commonLimits.extend({
  hostCallLimit: z.int().min(0).optional().describe('Calls of host functions'),
});

/** Every limit there is: a program takes all of a snippet's, since a Python cell can call host functions too. */
export const programLimits = snippetLimits.extend({
  processLimit: z.int().min(1).max(32768).optional().describe('Processes and threads'),
  stackLimit: z.number().min(1).max(65536).optional().describe('MiB, within memoryLimit'),
  collectLimit: z
    .int()
    .min(0)
    .max(256 * MIB)
    .optional()
    .describe('Bytes of collected files. Those that do not fit are left out.'),
  diskLimit: z.int().min(1).max(65536).optional().describe('MiB of files'),
});

export const tenantName = z.string().regex(/^[^\p{Cc}\u2028\u2029]{1,1024}$/u, 'expected one line of text');

export const bytes = z.strictObject({
  [TAG]: z.literal('bytes'),
  value: z.string().describe('Base64'),
  class: z.literal('Buffer').optional(),
});
export const textOrBytes = z.union([z.string(), bytes], `expected a string, or { "${TAG}": "bytes", "value": base64 }`);
export const anyValue = z.unknown().describe(`JSON, with { "${TAG}": type, "value": ... } for what JSON cannot hold`);

const common = {
  code: z.string(),
  filename: z.string().optional(),
  cutOutput: z
    .int()
    .optional()
    .describe('Characters to keep of each stream, from its two ends. Printing then fails no run.'),
  tenant: tenantName.optional().describe('Only where the service has no API keys. Otherwise the key decides.'),
  network: z
    .strictObject({ allow: z.array(z.string()) })
    .optional()
    .describe("Narrows the network to some entries of the operator's list"),
};

export const snippetRun = z.strictObject({
  lang: z.string().optional().describe('javascript, the default, or typescript'),
  ...common,
  params: anyValue.optional(),
  globals: z.record(z.string(), anyValue).optional(),
  modules: z.record(z.string(), z.string()).optional().describe('Name to source, for require and import'),
  entry: z.string().optional().describe('The export to call with params'),
  lineOffset: z.int().optional(),
  columnOffset: z.int().optional(),
  allowEval: z.boolean().optional().describe('True only where the operator allows it'),
  preset: z.literal('miniapps').optional(),
  ocpvars: anyValue.optional(),
  ...snippetLimits.shape,
});

export const programRun = z.strictObject({
  lang: z.string().describe('A program language of /v1/languages'),
  ...common,
  stdin: textOrBytes.optional(),
  outputEncoding: z.enum(['utf8', 'latin1']).optional().describe('With latin1, each byte of output is one character'),
  args: z.array(z.string()).optional(),
  compileArgs: z.array(z.string()).optional().describe('More words for the compiler'),
  env: z.record(z.string(), z.string()).optional(),
  cwd: z.string().optional(),
  files: z.record(z.string(), textOrBytes).optional().describe('Name to contents, put in cwd'),
  collect: z.array(z.string()).optional().describe('Globs of files to bring back'),
  notebook: z.boolean().optional().describe('Python only: run the code as one cell'),
  params: anyValue.optional().describe('Only for a Python cell'),
  globals: z.record(z.string(), anyValue).optional().describe('Only for a Python cell'),
  ...programLimits.shape,
});
