/** One of the operator's MCP servers: the connection to it, which is made again whenever it is lost. */
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CallToolResult,
  type Client,
  type Tool as Definition,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from '@modelcontextprotocol/client';
import { ToolError, unavailable } from '../tool.js';
import type { ServerConfig } from './config.js';
import { connect, endSession } from './connect.js';

/** The least time between two starts, and before a health check, so that no guest or server can make either spin. */
const PAUSE_MS = 250;
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 30_000;

/**
 * down → connecting → up → down, and from any of them to closed. A call to a server that is down connects it. Until the
 * server has listed its tools there is nothing to call, so for that long a timer connects it instead.
 */
type State =
  | { is: 'down' }
  | { is: 'connecting'; done: Promise<void> }
  | { is: 'up'; client: Client; check: 'idle' | 'due' | 'asking' | 'asking-then-again' }
  | { is: 'closed' };

export interface UpstreamEvents {
  listed(tools: Definition[]): void;
  /** For the operator. It may hold credentials. */
  notice(text: string): void;
}

const hasCode = (error: unknown, ...codes: SdkErrorCode[]): boolean =>
  error instanceof SdkError && codes.includes(error.code);

/** A server that has restarted refuses its old sessions unread: with 404 by the specification, and often with 400. */
const isSessionGone = (error: unknown, client: Client): boolean =>
  error instanceof SdkHttpError && [400, 404].includes(error.status) && client.transport?.sessionId !== undefined;

function reasonOf(error: unknown): string {
  const { message, cause } = Object(error) as Partial<Error>;
  return cause instanceof Error ? `${message}: ${cause.message}` : (message ?? String(error));
}

export class Upstream {
  readonly #name: string;
  readonly #config: ServerConfig;
  readonly #events: UpstreamEvents;
  readonly #closed = new AbortController();
  /** Ending a hung process takes some seconds, and `close` waits for those too. */
  readonly #disconnecting = new Set<Promise<void>>();
  #state: State = { is: 'down' };
  #lastStart = Number.NEGATIVE_INFINITY;
  /** Why it is not up, as the operator was last told. */
  #failure: string | undefined;

  constructor(name: string, config: ServerConfig, events: UpstreamEvents) {
    this.#name = name;
    this.#config = config;
    this.#events = events;
  }

  /** Resolves when the first attempt is over, however it went. */
  async start(retryMs = FIRST_RETRY_MS): Promise<void> {
    if ((await this.#client()) || this.#state.is === 'closed') return;
    setTimeout(() => this.start(Math.min(2 * retryMs, LAST_RETRY_MS)), retryMs).unref();
  }

  /** Tells the operator if the first attempt is still going on. */
  reportIfLate(): void {
    if (this.#state.is !== 'connecting' || this.#failure !== undefined) return;
    this.#failure = 'late';
    this.#events.notice('is still starting. Its tools will be added when it is ready.');
  }

  /** Rejects with a ToolError, which never holds the server's command or address. */
  async call(tool: Definition, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const deadline = performance.now() + this.#config.timeout;
    for (let isFirstTry = true; ; isFirstTry = false) {
      const client = await this.#clientBy(deadline);
      try {
        const timeout = deadline - performance.now();
        return await client.callTool({ name: tool.name, arguments: input }, { signal, timeout, toolDefinition: tool });
      } catch (error) {
        // Only this is safe to send again: after any other failure, the tool may have run.
        if (isFirstTry && isSessionGone(error, client)) this.#drop(client, 'it has forgotten the session');
        else throw this.#explain(error, client);
      }
    }
  }

  async close(): Promise<void> {
    const state = this.#state;
    this.#state = { is: 'closed' };
    this.#closed.abort();
    if (state.is === 'up') await endSession(state.client).then(() => this.#disconnect(state.client));
    if (state.is === 'connecting') await state.done;
    await Promise.all(this.#disconnecting);
  }

  /** Undefined if connecting fails. */
  async #client(): Promise<Client | undefined> {
    if (this.#state.is === 'down') this.#state = { is: 'connecting', done: this.#connect() };
    if (this.#state.is === 'connecting') await this.#state.done;
    return this.#state.is === 'up' ? this.#state.client : undefined;
  }

  async #clientBy(deadline: number): Promise<Client> {
    if (this.#state.is === 'up') return this.#state.client;
    const late = sleep(deadline - performance.now(), undefined, { ref: false });
    const client = await Promise.race([this.#client(), late]);
    if (client) return client;
    throw unavailable(this.#name);
  }

  async #connect(): Promise<void> {
    await sleep(Math.max(0, this.#lastStart + PAUSE_MS - performance.now()));
    this.#lastStart = performance.now();
    const timeout = this.#config.startTimeout;
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(new Error(`it did not start in ${timeout} ms`)), timeout);
    const signal = AbortSignal.any([this.#closed.signal, late.signal]);
    let client: Client | undefined;
    try {
      client = await connect(this.#config, signal, () => this.#checkSoon());
      const { tools } = await client.listTools(undefined, { signal, timeout });
      signal.throwIfAborted();
      this.#goUp(client, tools);
    } catch (error) {
      if (client) this.#disconnect(client);
      if (this.#state.is !== 'closed') this.#goDown(reasonOf(error));
    } finally {
      clearTimeout(timer);
    }
  }

  #goUp(client: Client, tools: Definition[]): void {
    this.#state = { is: 'up', client, check: 'idle' };
    let lastError = '';
    client.onclose = () => this.#drop(client, `the connection closed${lastError}`);
    client.onerror = (error) => {
      lastError = `. The last error was: ${reasonOf(error)}`;
      // HTTP has no end of the connection. When the server dies, a broken stream is all that its calls get.
      if ('url' in this.#config && this.#state.is === 'up' && this.#state.check === 'idle') this.#checkSoon();
    };
    if (this.#failure !== undefined) this.#events.notice('is up');
    this.#failure = undefined;
    this.#events.listed(tools);
  }

  #goDown(reason: string): void {
    this.#state = { is: 'down' };
    if (reason !== this.#failure) this.#events.notice(`is down: ${reason}`);
    this.#failure = reason;
  }

  /** Its calls in flight fail. Does nothing if that connection has gone already. */
  #drop(client: Client, reason: string): void {
    if (this.#state.is !== 'up' || this.#state.client !== client) return;
    this.#goDown(reason);
    this.#disconnect(client);
  }

  #disconnect(client: Client): void {
    const done: Promise<void> = client
      .close()
      .catch(() => {})
      .then(() => void this.#disconnecting.delete(done));
    this.#disconnecting.add(done);
  }

  #explain(error: unknown, client: Client): ToolError {
    if (error instanceof ProtocolError) return new ToolError('TOOL_FAILED', error.message);
    // The call has had no answer. The tool may only be slow, or the whole server may have hung.
    if (this.#state.is === 'up' && this.#state.client === client && this.#state.check === 'idle') this.#checkSoon();
    const server = `The server "${this.#name}"`;
    if (hasCode(error, SdkErrorCode.RequestTimeout)) {
      return new ToolError('TOOL_TIMEOUT', `${server} did not answer in ${this.#config.timeout} ms`);
    }
    if (hasCode(error, SdkErrorCode.InvalidResult, SdkErrorCode.UnsupportedResultType)) {
      return new ToolError('TOOL_FAILED', `${server} gave a result that cannot be read`);
    }
    const how = error instanceof SdkHttpError ? `answered with the HTTP status ${error.status}` : 'went away';
    return new ToolError('TOOL_UNAVAILABLE', `${server} ${how}. The tool may or may not have run.`);
  }

  /** Asks for the tools again. That brings the list up to date, and also shows whether the server is alive. */
  async #checkSoon(): Promise<void> {
    const state = this.#state;
    if (state.is !== 'up') return;
    if (state.check === 'asking') state.check = 'asking-then-again';
    if (state.check !== 'idle') return;
    state.check = 'due';
    await sleep(PAUSE_MS, undefined, { ref: false });
    state.check = 'asking';
    await this.#relist(state.client);
    const isStale = (state.check as string) === 'asking-then-again';
    state.check = 'idle';
    if (isStale) await this.#checkSoon();
  }

  /**
   * A server with one thread cannot answer while a tool works. So it gets a call's whole `timeout`: by then, each call
   * that was ahead in its queue has failed anyway.
   */
  async #relist(client: Client): Promise<void> {
    try {
      const { tools } = await client.listTools(undefined, { timeout: this.#config.timeout, cacheMode: 'refresh' });
      if (this.#state.is === 'up' && this.#state.client === client) this.#events.listed(tools);
    } catch (error) {
      const isAlive = error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 429);
      if (!isAlive) this.#drop(client, reasonOf(error));
    }
  }
}
