// The soak's sessions. Each counts its own runs, so any loss or mix-up of its state shows in the next one.

const KINDS = [{ first: 'let n = 0', next: 'n += 1', options: {} }];

export class Counter {
  /** How many workers the soak had killed when this session was last seen whole. */
  killsSeen = 0;
  #open;
  #kind;
  #session;
  #count = 0;
  #previous = Promise.resolve();

  constructor(sandbox, index) {
    this.#kind = KINDS[index % KINDS.length];
    // Some share a tenant with the busiest one-shot runs, and some have none.
    const tenant = index % 3 === 2 ? undefined : `tenant-${index}`;
    this.#open = () => sandbox.session({ ...this.#kind.options, tenant });
  }

  /** Gives 'right', 'lost', or the wrong result. A lost session is opened anew at the next step. */
  step() {
    this.#previous = this.#previous.then(() => this.#step());
    return this.#previous;
  }

  async #step() {
    const isNew = !this.#session;
    this.#session ??= await this.#open();
    this.#count = isNew ? 0 : this.#count + 1;
    const { first, next } = this.#kind;
    const { status, value, error, exception } = await this.#session.run({ code: isNew ? first : next });
    if (status === 'ok' && (isNew || value === this.#count)) return 'right';
    await this.#session.close();
    this.#session = undefined;
    return status === 'crashed' || exception?.code === 'GLOVEBOX_SESSION_LOST' ? 'lost' : { status, value, error };
  }
}
