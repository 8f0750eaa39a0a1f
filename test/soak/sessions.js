// The soak's sessions. Each counts its own runs, so any loss or mix-up of its state shows in the next one.

const SNIPPET = { first: 'let n = 0', next: 'n += 1', options: {} };

// The count is kept twice, in a variable and in a file, and passes through the host.
const PYTHON = {
  first: 'import os, time\nn = 0\nopen("marks", "w").close()',
  next: 'n = next_after(n)\nwith open("marks", "a") as marks: marks.write(".")\nn if os.path.getsize("marks") == n else -1',
  options: { lang: 'python3', globals: { next_after: async (n) => n + 1 } },
  /** One comes before each count. None may cost the session its state, and each must end with its status. */
  troubles: [
    [{ code: 'while True: pass', cpuTimeout: 20 }, 'timeout'],
    [{ code: 'time.sleep(60)', timeout: 30 }, 'timeout'],
    [{ code: 'while True: print("x" * 100)', outputLimit: 10_000 }, 'output'],
    [{ code: 'while True: next_after(0)', hostCallLimit: 20 }, 'error'],
    [{ code: '1 / 0' }, 'error'],
    [{ lang: 'sh', code: 'sleep 60 & wc -c marks' }, 'ok'],
    [{ code: 'display("shown")\n!true' }, 'ok'],
  ],
};

const KINDS = [SNIPPET, SNIPPET, SNIPPET, PYTHON];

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
    const { first, next, troubles, options } = this.#kind;
    if (troubles && !isNew) {
      const [trouble, expected] = troubles[this.#count % troubles.length];
      const { status, error, stateLost } = await this.#session.run(trouble);
      if (status !== expected || stateLost) return { status, error, code: trouble.code };
    }
    const { status, value, error, exception } = await this.#session.run({ code: isNew ? first : next });
    if (status === 'ok' && (isNew || value === this.#count)) return 'right';
    await this.#session.close();
    this.#session = undefined;
    // The soak kills only snippet workers, so nothing explains the loss of a program's session.
    const isLost = !options.lang && (status === 'crashed' || exception?.code === 'GLOVEBOX_SESSION_LOST');
    return isLost ? 'lost' : { status, value, error };
  }
}
