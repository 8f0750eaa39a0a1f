// The official client in front of the real command, for MCP's tests and benchmark.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { COMMAND, configFile } from '../helpers.js';

/** One pixel, in base64. */
export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

export const notesOf = ({ content }) =>
  content.slice(1).flatMap(({ text }) => (text?.startsWith('Note: ') ? [text.slice(6)] : []));

/** `config` is as `configFile` takes it, and `options` are the client's. */
export async function connect(config = {}, options = undefined) {
  const args = [COMMAND, 'mcp', '--config', configFile(config)];
  const transport = new StdioClientTransport({ command: process.execPath, args, stderr: 'pipe' });
  const client = new Client({ name: 'test', version: '1' }, options);
  const tool = (name) => (input, more) => client.callTool({ name, arguments: input }, more);
  Object.assign(client, {
    stderr: '',
    protocolErrors: [],
    run: tool('run_code'),
    write: tool('write_file'),
    read: tool('read_file'),
    text: async (input) => (await client.run(input)).content[0].text,
  });
  transport.stderr.on('data', (text) => {
    client.stderr += text;
  });
  client.onerror = (error) => client.protocolErrors.push(error);
  await client.connect(transport);
  client.pid = transport.pid;
  return client;
}
