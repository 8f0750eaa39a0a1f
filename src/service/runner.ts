/** The sandbox behind `serve`, `worker` and `mcp`, with the operator's policy. */
import { availableParallelism } from 'node:os';
import {
  GloveboxError,
  type JudgeOptions,
  type JudgeReport,
  type Probe,
  type ProgramResult,
  Sandbox,
  type SnippetResult,
} from '../index.js';
import type { ToolCatalog } from '../tools/catalog.js';
import { type Config, SERVICE_OPTIONS } from './config.js';
import { Policy, type Run } from './policy.js';
import { BUSY } from './refusal.js';
import { RunBound } from './run-bound.js';
import { mcpToolsOf, sessionOpener, withTools } from './tools.js';

export type Result = SnippetResult | ProgramResult;

/** Whether a run ended through no fault of its code, so that another try may give another result. */
export const wasCutShort = ({ status }: Pick<Result, 'status'>): boolean =>
  status === 'crashed' || status === 'aborted';

export interface Runner {
  config: Config;
  policy: Policy;
  probe: Probe;
  sandbox: Sandbox;
  /** The tools of the config's `mcpServers`, if it has any. Snippets and cells have them as the global `tools`. */
  tools: ToolCatalog | undefined;
  run(run: Run): Promise<Result>;
  /** As the sandbox's, but its sessions also get the tools that appear after they have opened. */
  session: Sandbox['session'];
  /** Throws the refusal of a full queue if the judging could not begin. */
  judge(options: JudgeOptions): Promise<JudgeReport>;
  /** For work that starts one run of the tenant's by another way than `run`: it waits for a place under `maxRuns`. */
  withinBound<Value>(
    tenant: string | undefined,
    signal: AbortSignal | undefined,
    work: () => Promise<Value>,
  ): Promise<Value>;
  close(): Promise<void>;
}

/** Each waiting run holds a connection here, so the queue is shorter than the library's. */
const MAX_QUEUE = 1000;

function makeSandbox(config: Config): Sandbox {
  try {
    return new Sandbox({ ...config.sandbox, maxQueue: config.sandbox.maxQueue ?? MAX_QUEUE });
  } catch (error) {
    if (!(error instanceof GloveboxError)) throw error;
    const more = error.code === 'GLOVEBOX_UNKNOWN_OPTION' ? ` The service adds: ${SERVICE_OPTIONS.join(', ')}.` : '';
    throw new Error(`Cannot use the config file: ${error.message}${more}`, { cause: error });
  }
}

/** A sandbox checks its options when it is made, and starts nothing until it is used. */
async function checkNetworks({ keys, judge0 }: Config): Promise<void> {
  const networks = Object.entries(keys).map(([tenant, { network }]) => [`keys.${tenant}`, network] as const);
  for (const [field, network] of [...networks, ['judge0.callbacks', { allow: judge0.callbacks }] as const]) {
    try {
      if (network !== undefined) await new Sandbox({ network }).close();
    } catch (error) {
      throw new Error(`Cannot use the config file: in ${field}: ${(error as Error).message}`);
    }
  }
}

/** A judging runs several cases at once, and takes a place under the tenant's `maxRuns` for each. */
async function judge(
  sandbox: Sandbox,
  config: Config,
  bound: RunBound | undefined,
  options: JudgeOptions,
): Promise<JudgeReport> {
  const concurrency =
    bound && Math.min(bound.maxRuns, options.cases.length, config.sandbox.workers ?? availableParallelism());
  const work = (): Promise<JudgeReport> => sandbox.judge({ ...options, concurrency });
  const report = await (bound?.within(concurrency as number, options.signal, work) ?? work());
  if ((report.cases[0] ?? report.compile)?.status === 'busy') throw BUSY;
  return report;
}

function runBounds({ keys, sandbox }: Config): Map<string | undefined, RunBound> {
  const bounds = new Map<string | undefined, RunBound>();
  for (const [tenant, { maxRuns }] of Object.entries(keys)) {
    if (maxRuns) bounds.set(tenant, new RunBound(maxRuns, sandbox.maxQueue ?? MAX_QUEUE));
  }
  return bounds;
}

/** Rejects, before any client is heard, if a control of the sandbox does not hold. */
export async function openRunner(config: Config): Promise<Runner> {
  await checkNetworks(config);
  const mcpTools = await mcpToolsOf(config);
  const fullConfig = mcpTools ? withTools(config, mcpTools.catalog) : config;
  const sandbox = makeSandbox(fullConfig);
  const close = async (): Promise<void> => {
    // The runs end first, so that the servers are told to cancel their calls.
    await sandbox.close();
    await mcpTools?.close();
  };
  const bounds = runBounds(config);
  const withinBound: Runner['withinBound'] = (tenant, signal, work) =>
    bounds.get(tenant)?.within(1, signal, work) ?? work();
  try {
    const [probe] = await Promise.all([sandbox.probe(), sandbox.verify(), mcpTools?.start()]);
    // This bundles the packages, so that a bad one stops the start and no client waits for them.
    if (config.sandbox.packages) await sandbox.compile({ code: '' });
    const policy = new Policy(fullConfig, probe.languages);
    return {
      config,
      policy,
      probe,
      sandbox,
      tools: mcpTools?.catalog,
      session: sessionOpener(sandbox, mcpTools?.catalog),
      withinBound,
      run: (run) => withinBound(run.tenant, run.signal, () => sandbox.run(run)),
      judge: (options) => judge(sandbox, config, bounds.get(options.tenant), options),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
