/** The MCP server and its tools. */
import { McpServer } from '@modelcontextprotocol/server';
import type { Runner } from '../runner.js';
import { VERSION } from '../version.js';
import { describeTool } from './describe.js';
import { addFileTools } from './file-tools.js';
import { offerOf } from './offer.js';
import { addRunCode } from './run-code.js';
import { Workspaces } from './workspaces.js';

/**
 * Returns what makes a server: the SDK calls it once it knows which revision of the protocol the client speaks. The
 * process serves one connection, and closes the runner when that ends, which ends the sessions.
 */
export function mcpServers(runner: Runner): () => McpServer {
  const offer = offerOf(runner);
  const workspaces = new Workspaces(runner, offer);
  return () => {
    // Unless told so, the SDK promises notices of changes to the list.
    const capabilities = { tools: { listChanged: !!runner.tools } };
    const server = new McpServer({ name: 'glovebox', version: VERSION }, { capabilities });
    const runCode = addRunCode(server, runner, offer, workspaces);
    // A server behind this one may start late, or change its tools.
    server.server.onclose = runner.tools?.onChange(() => runCode.update({ description: describeTool(runner, offer) }));
    if (offer.jailLanguage && offer.maxSessions > 0) addFileTools(server, runner, offer, workspaces);
    return server;
  };
}
