/** The `mcpServers` part of the config file, in the shape that MCP clients use. */
import * as z from 'zod';
import { isRecord } from '../../protocol/checks.js';
import { isHeaderValue, isToken } from '../../protocol/http-syntax.js';

const DAY_MS = 86_400_000;

/** Text in which `${NAME}` or `${env:NAME}` stands for a variable of this process, as in MCP clients' files. */
const expanded = z.string().transform((text, context) =>
  text.replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name: string, otherwise: string | undefined) => {
    const value = process.env[name] || otherwise;
    if (value === undefined) context.addIssue(`the environment variable ${name} is not set`);
    return value ?? '';
  }),
);

const milliseconds = z.number().min(200, 'expected milliseconds, 200 or more').max(DAY_MS);

const common = {
  tools: z.array(z.string()).optional(),
  timeout: milliseconds.default(60_000),
  startTimeout: milliseconds.default(60_000),
  notSecret: z.array(z.string()).default([]),
};

const commandServer = z.strictObject({
  type: z.literal('stdio').optional(),
  command: z.string('expected a "command", or else a "url"').min(1),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), expanded).default({}),
  cwd: z.string().optional(),
  ...common,
});

// No message here quotes a value, which may be a credential.
const urlServer = z.strictObject({
  type: z.enum(['http', 'streamable-http', 'streamableHttp', 'sse']).optional(),
  url: expanded
    .pipe(z.url({ protocol: /^https?$/, error: 'expected an http or https URL', abort: true }))
    .refine((url) => !new URL(url).username && !new URL(url).password, 'credentials belong in "headers"'),
  headers: z
    .record(z.string().refine(isToken), expanded.refine(isHeaderValue, 'expected one line of Latin-1 text'))
    .default({}),
  ...common,
});

export type ServerConfig = z.output<typeof commandServer> | z.output<typeof urlServer>;

/** Not a union, whose error would name no field. Gives undefined for a server that is switched off. */
const server = z.looseObject({ disabled: z.boolean().optional() }).transform(({ disabled, ...given }, context) => {
  if (disabled) return undefined;
  const { data, error } = ('url' in given ? urlServer : commandServer).safeParse(given);
  for (const issue of error?.issues ?? []) context.issues.push(issue as z.core.$ZodRawIssue);
  return data;
});

export const mcpServersConfig = z
  .record(z.string(), server)
  .default({})
  .transform((all) => Object.entries(all).filter((entry): entry is [string, ServerConfig] => isRecord(entry[1])));
