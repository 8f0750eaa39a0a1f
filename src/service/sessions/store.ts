/** The sessions that a service holds for its clients, whatever protocol they speak. */
import { Refusal } from '../refusal.js';
import type { Runner } from '../runner.js';
import { SessionIds } from './ids.js';
import { admitSession, ServedSession } from './served-session.js';

/** How many expired sessions are remembered, so that their clients are told why they have gone. */
const EXPIRED_KEPT = 10_000;

interface Entry {
  session: ServedSession;
  /** The API key's tenant, who alone may use it. */
  owner: string | undefined;
  /** Whose bound it counts toward. Without keys, that is whom the client named. */
  tenant: string | undefined;
}

export class SessionStore {
  readonly #runner: Runner;
  readonly #ids: SessionIds;
  readonly #open = new Map<string, Entry>();
  /** Id → owner, the oldest first. */
  readonly #expired = new Map<string, string | undefined>();
  /** These two count sessions that are still opening too. */
  readonly #countByTenant = new Map<string | undefined, number>();
  #count = 0;

  constructor(runner: Runner) {
    this.#runner = runner;
    this.#ids = new SessionIds(runner.config.sessions.machine);
  }

  /** `request` is parsed JSON, and `owner` the API key's tenant. Close the runner to close all sessions. */
  async open(request: unknown, owner: string | undefined): Promise<ServedSession> {
    const opening = admitSession(this.#runner, request, owner);
    const { tenant } = opening.options;
    this.#checkRoom(tenant);
    this.#add(tenant, 1);
    try {
      const opened = await this.#runner.sandbox.session(opening.options);
      const id = this.#ids.next();
      const session = new ServedSession(id, this.#runner, opening, opened, () => this.#expire(id, owner));
      this.#open.set(id, { session, owner, tenant });
      return session;
    } catch (error) {
      this.#add(tenant, -1);
      throw error;
    }
  }

  /** Another tenant's session is refused exactly as one that never was. */
  get(id: string, owner: string | undefined): ServedSession {
    const entry = this.#open.get(id);
    if (entry && entry.owner === owner) return entry.session;
    if (this.#expired.has(id) && this.#expired.get(id) === owner) {
      const { idleSeconds } = this.#runner.config.sessions;
      throw new Refusal(
        'GLOVEBOX_SESSION_EXPIRED',
        `The session expired after ${idleSeconds} s unused. Open a new one.`,
      );
    }
    const why = this.#ids.whyForeign(id);
    if (why) throw new Refusal('GLOVEBOX_SESSION_LOST', `The session ${why}. Open a new one.`);
    throw new Refusal('GLOVEBOX_NOT_FOUND', 'No such session. It may have been closed, or have expired long ago.');
  }

  /** Its runs in hand end as `aborted`. */
  async close(id: string, owner: string | undefined): Promise<void> {
    const session = this.get(id, owner);
    this.#add(this.#open.get(id)?.tenant, -1);
    this.#open.delete(id);
    await session.close();
  }

  #expire(id: string, owner: string | undefined): void {
    void this.close(id, owner);
    this.#expired.set(id, owner);
    if (this.#expired.size > EXPIRED_KEPT) this.#expired.delete(this.#expired.keys().next().value as string);
  }

  #checkRoom(tenant: string | undefined): void {
    const { max, maxPerTenant } = this.#runner.config.sessions;
    if ((this.#countByTenant.get(tenant) ?? 0) >= maxPerTenant) {
      throw new Refusal('GLOVEBOX_BUSY', `A tenant may have ${maxPerTenant} sessions open. Close one first.`);
    }
    if (this.#count >= max) throw new Refusal('GLOVEBOX_BUSY', 'The service has no room for another session');
  }

  #add(tenant: string | undefined, change: number): void {
    const count = (this.#countByTenant.get(tenant) ?? 0) + change;
    if (count > 0) this.#countByTenant.set(tenant, count);
    else this.#countByTenant.delete(tenant);
    this.#count += change;
  }
}
