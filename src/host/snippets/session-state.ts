/** What the dispatcher knows of a session. */
import type { Status } from '../../protocol/types.js';
import { HostFunctions } from './host-functions.js';
import { type Outcome, thrownOutcome } from './outcome.js';

let lastId = 0;

export class SessionState {
  readonly id = ++lastId;
  readonly functions = new HostFunctions();
  readonly tenant: string | undefined;
  readonly memoryLimit: number;
  #state: 'opening' | 'open' | Outcome = 'opening';

  constructor(tenant: string | undefined, memoryLimit: number) {
    this.tenant = tenant;
    this.memoryLimit = memoryLimit;
  }

  /** Its context does not exist yet. It has nothing to lose, and may open in another worker. */
  get isOpening(): boolean {
    return this.#state === 'opening';
  }

  /** Once its context is gone, the outcome of every later run. */
  get loss(): Outcome | undefined {
    return typeof this.#state === 'object' ? this.#state : undefined;
  }

  ran(status: Status, isLost: boolean): void {
    if (isLost) this.lose(`a run ended with the status "${status}"`);
    else if (this.isOpening) this.#state = 'open';
  }

  lose(why: string): void {
    if (this.loss) return;
    const message = `The session lost its state when ${why}. Start a new session.`;
    this.#state = thrownOutcome({ name: 'Error', message, stack: `Error: ${message}`, code: 'GLOVEBOX_SESSION_LOST' });
  }
}
