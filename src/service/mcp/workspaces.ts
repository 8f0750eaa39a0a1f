/** The sessions of one connection, by the names that the model gave them. */
import { Refusal } from '../refusal.js';
import type { Runner } from '../runner.js';
import { SessionStore } from '../sessions/store.js';
import type { Offer } from './offer.js';
import { Workspace } from './workspace.js';

export class Workspaces {
  readonly #runner: Runner;
  readonly #offer: Offer;
  readonly #store: SessionStore<Workspace>;

  constructor(runner: Runner, offer: Offer) {
    this.#runner = runner;
    this.#offer = offer;
    this.#store = new SessionStore(runner.config.sessions);
  }

  /** A new name starts a session. At the bound it is refused: to close an old one for it would lose the model's work. */
  open(name: string): Workspace {
    const known = this.#store.find(name);
    if (known) return known;
    const { maxSessions } = this.#offer;
    if (this.#store.ids.length >= maxSessions) {
      const advice = `Use one of them, or leave session out. ${this.#namesInUse()}`;
      throw new Refusal('GLOVEBOX_BUSY', `At most ${maxSessions} sessions may be open. ${advice}`);
    }
    const notes = this.#store.hasExpired(name) ? [`${this.#expiry(name)} This call has started it again, empty.`] : [];
    return this.#store.add(name, {}, (idle) => new Workspace(this.#runner, this.#offer, idle, notes));
  }

  /** For a call that could find nothing in a new session. */
  existing(name: string): Workspace {
    const known = this.#store.find(name);
    if (known) return known;
    if (this.#store.hasExpired(name)) throw new Refusal('GLOVEBOX_SESSION_EXPIRED', this.#expiry(name));
    throw new Refusal('GLOVEBOX_NOT_FOUND', `There is no session ${JSON.stringify(name)}. ${this.#namesInUse()}`);
  }

  #expiry(name: string): string {
    const { idleSeconds } = this.#runner.config.sessions;
    return `The session ${JSON.stringify(name)} expired after ${idleSeconds} s unused, so its variables and files are gone.`;
  }

  #namesInUse(): string {
    return `Open sessions: ${this.#store.ids.map((name) => JSON.stringify(name)).join(', ') || 'none'}.`;
  }
}
