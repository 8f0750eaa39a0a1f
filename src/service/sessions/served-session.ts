/** One client's session: its runs pass the operator's policy, and count as use of it. */

import { randomUUID } from 'node:crypto';
import type { ProgramSession, Session, SessionFiles } from '../../index.js';
import { LossTeller } from '../../tools/state-loss.js';
import type { Language, Run } from '../policy.js';
import { invalid, Refusal } from '../refusal.js';
import type { Result, Runner } from '../runner.js';
import { isPlainObject, programLimits } from '../schemas.js';
import type { IdleTimer } from './idle-timer.js';

/**
 * The policy fills these in with the operator's values where a request has none. A session's run has to be given what
 * the session was opened with first, or it would undo a lower limit or a narrower network.
 */
const INHERITED = [...Object.keys(programLimits.shape), 'lang', 'tenant', 'network', 'allowEval'];

/** Checks the options of a session as those of a run with no code. `owner` is the API key's tenant. */
export function admitSession(runner: Runner, request: unknown, owner: string | undefined): Opening {
  if (isPlainObject(request) && 'code' in request) throw invalid('code', "belongs to a session's run");
  const given = isPlainObject(request) ? request : {};
  const inherited = Object.fromEntries(INHERITED.filter((name) => name in given).map((name) => [name, given[name]]));
  const { code: _, ...options } = runner.policy.admit(
    isPlainObject(request) ? { ...request, code: '' } : request,
    owner,
  );
  return { owner, options, inherited };
}

export interface Opening {
  owner: string | undefined;
  options: Omit<Run, 'code'>;
  /** As the client wrote them. */
  inherited: Record<string, unknown>;
}

export class ServedSession {
  readonly opened: Promise<Session | ProgramSession>;
  readonly #runner: Runner;
  readonly #owner: string | undefined;
  readonly #inherited: Opening['inherited'];
  readonly #kind: Language['kind'];
  readonly #idle: IdleTimer;
  readonly #losses = new LossTeller();

  constructor(runner: Runner, { owner, options, inherited }: Opening, idle: IdleTimer) {
    this.#runner = runner;
    this.#owner = owner;
    this.#inherited = inherited;
    this.#kind = runner.policy.language(options.lang).kind;
    this.#idle = idle;
    this.opened = idle.use(() => runner.session(options));
  }

  /** Turns a client's request into a run of this session, or throws a refusal. */
  admit(request: unknown): Run {
    const { policy } = this.#runner;
    if (!isPlainObject(request)) return policy.admit(request, this.#owner);
    const kind = this.#kind;
    if (request.lang !== undefined && policy.language(request.lang).kind !== kind) {
      throw invalid('lang', `must be a ${kind} language in this session`);
    }
    const run = policy.admit({ ...this.#inherited, ...request }, this.#owner);
    // A cell can call host functions too, and they know its run by this name in the log.
    run.runId ??= randomUUID();
    return run;
  }

  run(run: Run): Promise<Result> {
    return this.#idle.use(async () => {
      const session = (await this.opened) as { run(run: Run): Promise<Result> };
      const result = await this.#runner.withinBound(run.tenant, run.signal, () => session.run(run));
      // A busy run is answered with a refusal, which can tell nothing.
      if (!('stateLost' in result) || result.status === 'busy') return result;
      return { ...result, stateLost: this.#losses.mustTell(result.stateLost === true, run.signal) };
    });
  }

  async withFiles<Value>(work: (files: SessionFiles) => Promise<Value>): Promise<Value> {
    const session = await this.opened;
    if ('files' in session) return this.#idle.use(() => work(session.files));
    throw new Refusal('GLOVEBOX_UNSUPPORTED', 'A snippet session has no files. Open one with "lang": "node".');
  }

  async close(): Promise<void> {
    await (await this.opened.catch(() => undefined))?.close();
  }
}
