/** `glovebox mcp` */
import { parseArgs } from 'node:util';
import { loadConfig } from '../service/config.js';
import { stopSignal, withRunner } from '../service/lifetime.js';
import { mcpServers } from '../service/mcp/server.js';
import { claimStdout, serveOverStdio } from '../service/mcp/stdio.js';

const HELP = `Usage: glovebox mcp [--config FILE]

Gives an agent a tool that runs code, over the Model Context Protocol on stdin and stdout.

  --config FILE  limits, network and host functions, which are described to the model

Example, in an MCP client's settings:
  { "mcpServers": { "glovebox": { "command": "glovebox", "args": ["mcp"] } } }`;

export default async function mcp(args: string[]): Promise<number> {
  const { values: flags } = parseArgs({
    args,
    options: { config: { type: 'string' }, help: { type: 'boolean', short: 'h' } },
  });
  if (flags.help) {
    console.log(HELP);
    return 0;
  }
  // Before the config loads, since it may print.
  const output = claimStdout();
  const config = await loadConfig(flags.config);
  return withRunner(config, (runner) => serveOverStdio(mcpServers(runner), output, config.requestLimit, stopSignal()));
}
