/** Sessions that a client opens and closes itself, and knows by an id that nobody can guess. */
import { Refusal } from '../refusal.js';
import type { Runner } from '../runner.js';
import { SessionIds } from './ids.js';
import { admitSession, ServedSession } from './served-session.js';
import { SessionStore } from './store.js';

export class SessionsById {
  readonly #runner: Runner;
  readonly #ids: SessionIds;
  readonly #store: SessionStore<ServedSession>;

  constructor(runner: Runner) {
    this.#runner = runner;
    this.#ids = new SessionIds(runner.config.sessions.machine);
    this.#store = new SessionStore(runner.config.sessions);
  }

  /** Gives the id. `request` is parsed JSON, and `owner` the API key's tenant. */
  async open(request: unknown, owner: string | undefined): Promise<string> {
    const opening = admitSession(this.#runner, request, owner);
    const id = this.#ids.next();
    const holder = { owner, tenant: opening.options.tenant };
    const session = this.#store.add(id, holder, (idle) => new ServedSession(this.#runner, opening, idle));
    try {
      await session.opened;
      return id;
    } catch (error) {
      await this.#store.close(id);
      throw error;
    }
  }

  /** Throws a refusal that says why, if the session is not there. */
  get(id: string, owner: string | undefined): ServedSession {
    const session = this.#store.find(id, owner);
    if (session) return session;
    if (this.#store.hasExpired(id, owner)) {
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

  async close(id: string, owner: string | undefined): Promise<void> {
    this.get(id, owner);
    await this.#store.close(id);
  }
}
