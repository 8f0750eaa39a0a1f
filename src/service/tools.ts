/** Gives the tools of the config's `mcpServers` to the service's runs and sessions, as the global `tools`. */
import type { ProgramSession, Sandbox, Session } from '../index.js';
import type { ToolCatalog } from '../tools/catalog.js';
import { limitsWithTools } from '../tools/limits.js';
import type { McpTools } from '../tools/mcp/servers.js';
import type { Config } from './config.js';
import type { Run } from './policy.js';

/** The MCP client is loaded only for a config that has servers. */
export async function mcpToolsOf({ mcpServers, toolDeclarationLimit }: Config): Promise<McpTools | undefined> {
  if (mcpServers.length === 0) return undefined;
  return new (await import('../tools/mcp/servers.js')).McpTools(mcpServers, toolDeclarationLimit);
}

/** A sandbox copies its `globals` for each run, so each run gets the tools as they are then. */
export function withTools(config: Config, catalog: ToolCatalog): Config {
  const globals = { ...config.sandbox.globals, tools: catalog.functions };
  catalog.onChange(() => {
    globals.tools = catalog.functions;
  });
  const snippets = { ...config.snippets, ...limitsWithTools(config.snippets, config.sandbox) };
  return { ...config, sandbox: { ...config.sandbox, globals }, snippets };
}

/**
 * A session copies its `globals` only when it opens, and would never see a server that comes up later. So once the
 * tools have changed, each of its runs is given the present ones.
 */
export function sessionOpener(sandbox: Sandbox, catalog: ToolCatalog | undefined) {
  const open = async (options: Omit<Run, 'code'>): Promise<Session | ProgramSession> => {
    const openedWith = catalog?.functions;
    const session = await sandbox.session(options);
    if (!catalog) return session;
    const takesGlobals = ({ lang = options.lang }: Run): boolean =>
      !('files' in session) || lang === session.cellLanguage;
    const runAsGiven = session.run.bind(session) as (run: Run) => Promise<unknown>;
    const run = (given: Run): Promise<unknown> => {
      const tools = catalog.functions;
      const isStale = tools !== openedWith && takesGlobals(given);
      return runAsGiven(isStale ? { ...given, globals: { ...given.globals, tools } } : given);
    };
    return Object.assign(session, { run });
  };
  return open as Sandbox['session'];
}
