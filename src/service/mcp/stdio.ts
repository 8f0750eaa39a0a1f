/** The protocol's hold on standard input and output. */
import { Console } from 'node:console';
import { syncBuiltinESMExports } from 'node:module';
import { Readable, type Writable } from 'node:stream';
import { INVALID_REQUEST, type McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { boundedLines } from './bounded-lines.js';

/** Returns the real stdout, which may carry nothing but messages. What others print goes to stderr from now on. */
export function claimStdout(): Writable {
  const { stdout, stderr } = process;
  Object.defineProperty(process, 'stdout', { value: stderr });
  // In place, because `node:console` exports this same object.
  Object.assign(console, new Console(stderr));
  syncBuiltinESMExports();
  return stdout;
}

/** Serves until the input ends or `stopped` resolves. */
export async function serveOverStdio(
  servers: () => McpServer,
  output: Writable,
  requestLimit: number,
  stopped: Promise<void>,
): Promise<void> {
  const onerror = (error: Error): void => console.error(error.message);
  const error = { code: INVALID_REQUEST, message: `The message is past the "requestLimit" of ${requestLimit} bytes` };
  const lines = boundedLines(process.stdin, requestLimit, (id) => {
    transport.send({ jsonrpc: '2.0', id, error }).catch(onerror);
  });
  const transport = new StdioServerTransport(Readable.from(lines), output, { maxBufferSize: requestLimit });
  const connection = serveStdio(servers, { transport, onerror });
  const closed = new Promise<void>((resolve) => {
    const tellServer = transport.onclose;
    transport.onclose = () => {
      tellServer?.();
      resolve();
    };
  });
  await Promise.race([closed, stopped]);
  await connection.close();
  process.stdin.destroy();
}
