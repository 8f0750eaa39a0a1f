/** The config's `mcpServers`, as one catalog. All that a server says passes through here, and is redacted here. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Tool as Definition } from '@modelcontextprotocol/client';
import { isRecord } from '../../protocol/checks.js';
import { ToolCatalog } from '../catalog.js';
import { type Tool, ToolError, type ToolGroup } from '../tool.js';
import type { ServerConfig } from './config.js';
import { credentialsOf } from './credentials.js';
import { type Redact, redactor } from './redact.js';
import { unwrap } from './unwrap.js';
import { Upstream } from './upstream.js';

/** The service starts without a server that takes longer. Its tools are added when it is ready. */
const START_WAIT_MS = 8000;
const MAX_NOTICE_CHARS = 500;

function toolOf(definition: Definition, upstream: Upstream, redact: Redact): Tool {
  const { name, description, title, inputSchema, outputSchema } = redact(definition);
  return {
    name,
    description: description ?? title,
    inputSchema,
    outputSchema,
    async call(untrustedInput, signal) {
      if (!isRecord(untrustedInput)) {
        throw new ToolError('TOOL_INVALID_INPUT', `Invalid input for ${name}: it takes an object of named fields`);
      }
      try {
        return redact(unwrap(await upstream.call(definition, untrustedInput, signal)));
      } catch (error) {
        throw new ToolError(error instanceof ToolError ? error.code : 'TOOL_FAILED', redact((error as Error).message));
      }
    },
  };
}

/** A tool that runs only as an MCP task cannot be called plainly, so it is left out. */
const isOffered = ({ name, execution }: Definition, { tools }: ServerConfig): boolean =>
  execution?.taskSupport !== 'required' && (tools?.includes(name) ?? true);

export class McpTools {
  readonly catalog: ToolCatalog;
  readonly #groups: ToolGroup[] = [];
  readonly #upstreams: Upstream[];
  /** For the credentials of all servers together: one that reads files could come across another's. */
  readonly #redact: Redact;

  constructor(servers: [name: string, config: ServerConfig][], declarationLimit: number | undefined) {
    this.catalog = new ToolCatalog(declarationLimit);
    this.#redact = redactor(servers.flatMap(([, config]) => credentialsOf(config)));
    this.#upstreams = servers.map(([name, config]) => this.#add(name, config));
    this.catalog.setGroups(this.#groups);
  }

  /** Never rejects: a server that cannot be reached is tried again in the background. */
  async start(): Promise<void> {
    const started = Promise.all(this.#upstreams.map((upstream) => upstream.start()));
    await Promise.race([started, sleep(START_WAIT_MS, undefined, { ref: false })]);
    for (const upstream of this.#upstreams) upstream.reportIfLate();
  }

  async close(): Promise<void> {
    await Promise.all(this.#upstreams.map((upstream) => upstream.close()));
  }

  #add(name: string, config: ServerConfig): Upstream {
    const group: ToolGroup = { name, tools: undefined, expected: config.tools };
    this.#groups.push(group);
    let known: Definition[] | undefined;
    const notice = (text: string): void => {
      const line = this.#redact(text).slice(0, MAX_NOTICE_CHARS);
      console.error(`The MCP server "${name}" ${line}`.replace(/\p{Cc}+/gu, ' '));
    };
    const listed = (all: Definition[]): void => {
      const offered = all.filter((definition) => isOffered(definition, config));
      if (isDeepStrictEqual(offered, known)) return;
      group.tools = offered.map((definition) => toolOf(definition, upstream, this.#redact));
      known = offered;
      const missing = config.tools?.filter((wanted) => !offered.some((each) => each.name === wanted)) ?? [];
      const names = all.map((each) => each.name).join(', ');
      if (missing.length > 0) notice(`cannot offer ${missing.join(', ')}. Its tools are: ${names}`);
      this.catalog.setGroups(this.#groups);
    };
    const upstream = new Upstream(name, config, { listed, notice });
    return upstream;
  }
}
