/** The sandbox behind `serve`, `worker` and `mcp`, with the operator's policy. */
import { GloveboxError, type Probe, type ProgramResult, Sandbox, type SnippetResult } from '../index.js';
import { type Config, SERVICE_OPTIONS } from './config.js';
import { Policy, type Run } from './policy.js';

export type Result = SnippetResult | ProgramResult;

export interface Runner {
  config: Config;
  policy: Policy;
  probe: Probe;
  run(run: Run): Promise<Result>;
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

/** Rejects, before any client is heard, if a control of the sandbox does not hold. */
export async function openRunner(config: Config): Promise<Runner> {
  const sandbox = makeSandbox(config);
  try {
    const [probe] = await Promise.all([sandbox.probe(), sandbox.verify()]);
    const policy = new Policy(config, probe.languages);
    return { config, policy, probe, run: (run) => sandbox.run(run), close: () => sandbox.close() };
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}
