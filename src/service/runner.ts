/** The sandbox behind `serve`, `worker` and `mcp`, with the operator's policy. */
import { GloveboxError, type Probe, type ProgramResult, Sandbox, type SnippetResult } from '../index.js';
import { type Config, SERVICE_OPTIONS } from './config.js';
import { Policy, type Run } from './policy.js';
import { RunBound } from './run-bound.js';

export type Result = SnippetResult | ProgramResult;

export interface Runner {
  config: Config;
  policy: Policy;
  probe: Probe;
  sandbox: Sandbox;
  run(run: Run): Promise<Result>;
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
async function checkTenantNetworks({ keys }: Config): Promise<void> {
  for (const [tenant, { network }] of Object.entries(keys)) {
    try {
      if (network !== undefined) await new Sandbox({ network }).close();
    } catch (error) {
      throw new Error(`Cannot use the config file: in keys.${tenant}: ${(error as Error).message}`);
    }
  }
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
  await checkTenantNetworks(config);
  const sandbox = makeSandbox(config);
  const bounds = runBounds(config);
  const withinBound: Runner['withinBound'] = (tenant, signal, work) =>
    bounds.get(tenant)?.within(1, signal, work) ?? work();
  try {
    const [probe] = await Promise.all([sandbox.probe(), sandbox.verify()]);
    const policy = new Policy(config, probe.languages);
    return {
      config,
      policy,
      probe,
      sandbox,
      withinBound,
      run: (run) => withinBound(run.tenant, run.signal, () => sandbox.run(run)),
      close: () => sandbox.close(),
    };
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}
