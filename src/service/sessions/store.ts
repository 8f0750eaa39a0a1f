/** The sessions that a service holds for its clients, whatever protocol they speak: how many, whose, and how long. */
import { Refusal } from '../refusal.js';
import type { SessionsConfig } from './config.js';
import { IdleTimer } from './idle-timer.js';

/** How many expired sessions are remembered, so that their clients are told why they have gone. */
const EXPIRED_KEPT = 10_000;

export interface Holder {
  /** The API key's tenant, who alone may use the session. */
  owner?: string | undefined;
  /** Whose bound it counts toward. Without keys, that is whom the client named. */
  tenant?: string | undefined;
}

/** Close the runner to close all sessions. */
export class SessionStore<Session extends { close(): Promise<void> }> {
  readonly #config: SessionsConfig;
  readonly #open = new Map<string, Holder & { session: Session; idle: IdleTimer }>();
  /** Id → owner, the oldest first. */
  readonly #expired = new Map<string, string | undefined>();
  readonly #countByTenant = new Map<string | undefined, number>();

  constructor(config: SessionsConfig) {
    this.#config = config;
  }

  get ids(): string[] {
    return [...this.#open.keys()];
  }

  /** Takes a place at once, so that a session counts while it is still opening. It must do its work in `idle.use`. */
  add(id: string, { owner, tenant }: Holder, make: (idle: IdleTimer) => Session): Session {
    this.#checkRoom(tenant);
    const idle = new IdleTimer(this.#config.idleSeconds * 1000, () => this.#expire(id, owner));
    const session = make(idle);
    this.#open.set(id, { session, idle, owner, tenant });
    this.#expired.delete(id);
    this.#count(tenant, 1);
    return session;
  }

  /** Another tenant's session is exactly as one that never was. */
  find(id: string, owner?: string): Session | undefined {
    const entry = this.#open.get(id);
    return entry?.owner === owner ? entry?.session : undefined;
  }

  hasExpired(id: string, owner?: string): boolean {
    return this.#expired.has(id) && this.#expired.get(id) === owner;
  }

  /** Its runs in hand end as `aborted`. */
  async close(id: string): Promise<void> {
    const entry = this.#open.get(id);
    if (!entry) return;
    this.#open.delete(id);
    this.#count(entry.tenant, -1);
    entry.idle.stop();
    await entry.session.close();
  }

  #expire(id: string, owner: string | undefined): void {
    void this.close(id);
    this.#expired.set(id, owner);
    if (this.#expired.size > EXPIRED_KEPT) this.#expired.delete(this.#expired.keys().next().value as string);
  }

  #checkRoom(tenant: string | undefined): void {
    const { max, maxPerTenant } = this.#config;
    if ((this.#countByTenant.get(tenant) ?? 0) >= maxPerTenant) {
      throw new Refusal('GLOVEBOX_BUSY', `A tenant may have ${maxPerTenant} sessions open. Close one first.`);
    }
    if (this.#open.size >= max) throw new Refusal('GLOVEBOX_BUSY', 'The service has no room for another session');
  }

  #count(tenant: string | undefined, change: number): void {
    const count = (this.#countByTenant.get(tenant) ?? 0) + change;
    if (count > 0) this.#countByTenant.set(tenant, count);
    else this.#countByTenant.delete(tenant);
  }
}
