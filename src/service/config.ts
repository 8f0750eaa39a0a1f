/** The operator's one file: the options of `new Sandbox()`, and the service's own. */

import * as z from 'zod';
import type { NetworkOptions, SandboxOptions } from '../index.js';
import { mcpServersConfig } from '../tools/mcp/config.js';
import { isModule, loadModule } from './config-module.js';
import { parseJsonText, readBytes, toText } from './files.js';
import { check, invalid } from './refusal.js';
import { isPlainObject, MIB, programLimits, snippetLimits, tenantName } from './schemas.js';
import { sessionsConfig } from './sessions/config.js';

const apiKey = z.string().regex(/^[!-~]{16,512}$/, 'expected a key of 16 or more ASCII characters, with no spaces');

/** What one tenant has in place of the service's own settings. */
const tenantOptions = z.strictObject({
  key: z.union([apiKey, z.array(apiKey).min(1)], 'expected a key, or a list of keys'),
  ...programLimits.shape,
  snippets: snippetLimits.optional(),
  programs: programLimits.optional(),
  // The sandbox checks its fields.
  network: z.custom<NetworkOptions>().optional(),
  maxRuns: z.int().min(1).optional(),
});

export type TenantOptions = z.output<typeof tenantOptions>;

const withOptions = (given: unknown): unknown => (isPlainObject(given) ? given : { key: given });

const serviceOptions = z.object({
  keys: z.record(tenantName, z.preprocess(withOptions, tenantOptions)).default({}),
  snippets: snippetLimits.default({}),
  programs: programLimits.default({}),
  allowLanguages: z.array(z.string()).min(1).optional(),
  requestLimit: z
    .int()
    .min(1024)
    .max(256 * MIB)
    .default(16 * MIB),
  logLevel: z.enum(['info', 'warn', 'error', 'silent']).default('info'),
  instructions: z.string().optional(),
  redis: z.string().optional(),
  judge0: z.strictObject({ callbacks: z.array(z.string()).default([]) }).prefault({}),
  sessions: sessionsConfig,
  mcpServers: mcpServersConfig,
  toolDeclarationLimit: z.int().min(0).optional(),
  jobs: z
    .strictObject({
      keepSeconds: z.int().min(1).default(3600),
      leaseSeconds: z.int().min(1).max(3600).default(30),
      maxWaiting: z.int().min(1).default(100_000),
    })
    .prefault({}),
});

export type Config = z.output<typeof serviceOptions> & { sandbox: SandboxOptions };

export const SERVICE_OPTIONS = Object.keys(serviceOptions.shape);

/** Checks the service's options. The sandbox checks the rest when it is made. */
function parseConfig(given: unknown): Config {
  if (!isPlainObject(given)) {
    throw new Error('it must be a JSON object, or a module whose default export is an object');
  }
  const service = check(serviceOptions, given);
  const keys = Object.values(service.keys).flatMap(({ key }) => key);
  if (new Set(keys).size < keys.length) throw invalid('keys', 'holds the same key twice');
  if ('keys' in (given as object) && keys.length === 0) {
    throw invalid('keys', 'is empty. Leave it out to serve this machine without keys.');
  }
  if (service.mcpServers.length > 0 && (given as { globals?: { tools?: unknown } }).globals?.tools !== undefined) {
    throw invalid('globals.tools', 'has the name that the tools of "mcpServers" get. Give it another.');
  }
  if (service.judge0.callbacks.length > 0 && (given as SandboxOptions).preset) {
    throw invalid('judge0.callbacks', 'cannot be used with a "preset", whose snippets have no fetch to send them with');
  }
  const rest = Object.entries(given as object).filter(([name]) => !SERVICE_OPTIONS.includes(name));
  return { ...service, sandbox: Object.fromEntries(rest) };
}

export async function loadConfig(path: string | undefined): Promise<Config> {
  if (path === undefined) return parseConfig({});
  try {
    // Also for a module: one that is missing or is not UTF-8 then gets a plain message.
    const text = toText(readBytes(path));
    return parseConfig(await (isModule(path) ? loadModule(path) : parseJsonText(text)));
  } catch (error) {
    throw new Error(`Cannot use the config file ${path}: ${(error as Error).message}`);
  }
}
