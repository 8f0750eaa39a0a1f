/** `glovebox mcp` */

import { loadConfig } from '../service/config.js';
import { stopSignal, withRunner } from '../service/lifetime.js';
import { withMcpDefaults } from '../service/mcp/offer.js';
import { mcpServers } from '../service/mcp/server.js';
import { claimStdout, serveOverStdio } from '../service/mcp/stdio.js';
import { parseFlags } from './flags.js';

const HELP = `Usage: glovebox mcp [--config FILE]

Gives an agent tools that run code and move files, over the Model Context Protocol on stdin and stdout.

  --config FILE  limits, mounts, network, host functions and other MCP servers, which are described to the model

Example, in an MCP client's settings:
  { "mcpServers": { "glovebox": { "command": "glovebox", "args": ["mcp"] } } }`;

const FLAGS = { config: { type: 'string' } } as const;

export default async function mcp(args: string[]): Promise<number> {
  const flags = parseFlags(args, FLAGS, HELP);
  if (!flags) return 0;
  // Before the config loads, since it may print.
  const output = claimStdout();
  const config = withMcpDefaults(await loadConfig(flags.config));
  return withRunner(config, (runner) => serveOverStdio(mcpServers(runner), output, config.requestLimit, stopSignal()));
}
