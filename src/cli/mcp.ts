/** `glovebox mcp` */
import { Console } from 'node:console';
import { once } from 'node:events';
import { finished } from 'node:stream/promises';
import { parseArgs } from 'node:util';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { loadConfig } from '../service/config.js';
import { stopSignal, withRunner } from '../service/lifetime.js';
import { mcpServers } from '../service/mcp/server.js';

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
  // stdout may carry nothing but the protocol, whatever the config and its host functions print.
  globalThis.console = new Console(process.stderr);

  return withRunner(await loadConfig(flags.config), async (runner) => {
    const connection = serveStdio(mcpServers(runner), { onerror: (error) => console.error(error.message) });
    // The transport pauses stdin when it gives up on the client, as it does on a message that is too large.
    await Promise.race([finished(process.stdin), once(process.stdin, 'pause'), stopSignal()]);
    await connection.close();
  });
}
