/** The protocol's hold on standard input and output. */
import { Console } from 'node:console';
import { syncBuiltinESMExports } from 'node:module';
import type { Writable } from 'node:stream';
import type { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';

/** Returns the real stdout, which may carry nothing but messages. What others print goes to stderr from now on. */
export function claimStdout(): Writable {
  const { stdout, stderr } = process;
  Object.defineProperty(process, 'stdout', { value: stderr });
  // In place, because `node:console` exports this same object.
  Object.assign(console, new Console(stderr));
  syncBuiltinESMExports();
  return stdout;
}

/** Serves until the input ends or `stopped` resolves. Rejects if the transport gives up on the client. */
export async function serveOverStdio(
  servers: () => McpServer,
  output: Writable,
  requestLimit: number,
  stopped: Promise<void>,
): Promise<void> {
  const { stdin } = process;
  const transport = new StdioServerTransport(stdin, output, { maxBufferSize: requestLimit });
  const connection = serveStdio(servers, { transport, onerror: (error) => console.error(error.message) });
  const closed = new Promise<void>((resolve, reject) => {
    const tellServer = transport.onclose;
    transport.onclose = () => {
      tellServer?.();
      if (stdin.readableEnded || stdin.destroyed) resolve();
      // The SDK cannot skip a message, and closes instead.
      else reject(new Error(`A message was past the "requestLimit" of ${requestLimit} bytes`));
    };
  });
  await Promise.race([closed, stopped]);
  await connection.close();
}
