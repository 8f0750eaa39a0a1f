/** Opens one connection to an MCP server, with the official client. */
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  ProtocolError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { MIB } from '../../protocol/limits.js';
import { VERSION } from '../../service/version.js';
import type { ServerConfig } from './config.js';

/** Of one message from a command. The client cannot skip a longer one, and closes the connection. */
const MAX_MESSAGE_BYTES = 32 * MIB;
const END_SESSION_MS = 1000;

/** A command gets its own `env` and the few variables that the client passes on, such as PATH and HOME. */
function transportFor(config: ServerConfig): Transport {
  if ('command' in config) {
    const { command, args, env, cwd } = config;
    return new StdioClientTransport({ command, args, env, cwd, maxBufferSize: MAX_MESSAGE_BYTES });
  }
  const Http = config.type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Http(new URL(config.url), { requestInit: { headers: config.headers } });
}

async function open(
  config: ServerConfig,
  mode: 'legacy' | 'auto',
  signal: AbortSignal,
  onChanged: () => void,
): Promise<Client> {
  signal.throwIfAborted();
  const client = new Client(
    { name: 'glovebox', version: VERSION },
    {
      versionNegotiation: { mode },
      listChanged: { tools: { autoRefresh: false, onChanged } },
      // The default is the console, and stdout may be a log or a protocol's channel.
      logger: {},
    },
  );
  const transport = transportFor(config);
  // Not every step of connecting takes a signal, and some never settle once their transport is closed.
  let abort = (): void => {};
  const aborted = new Promise<never>((_, reject) => {
    abort = () => reject(signal.reason);
  });
  signal.addEventListener('abort', abort);
  try {
    await Promise.race([client.connect(transport, { timeout: config.startTimeout }), aborted]);
    return client;
  } catch (error) {
    await transport.close();
    throw error;
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

/**
 * The protocol has two handshakes, of 2025 ("legacy") and of 2026. Over HTTP the client asks which one the server
 * speaks, since only the newer can cancel a call to a server that keeps no session. To ask a command, the client would
 * start it twice, and some never answer the question. So a command is asked only once it has refused the older one.
 */
export async function connect(config: ServerConfig, signal: AbortSignal, onToolsChanged: () => void): Promise<Client> {
  if ('url' in config) return open(config, config.type === 'sse' ? 'legacy' : 'auto', signal, onToolsChanged);
  try {
    return await open(config, 'legacy', signal, onToolsChanged);
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    return open(config, 'auto', signal, onToolsChanged);
  }
}

/** Lets an HTTP server free what it keeps for this client. It never rejects, and waits little for a server that hangs. */
export async function endSession({ transport }: Client): Promise<void> {
  if (!(transport instanceof StreamableHTTPClientTransport)) return;
  await Promise.race([transport.terminateSession().catch(() => {}), sleep(END_SESSION_MS, undefined, { ref: false })]);
}
