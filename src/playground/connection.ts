/** Whether the service can be used. It asks for a key when one is needed, and keeps trying while the service is down. */
import { type Client, type Language, needsKey } from './client.js';
import { byId, say } from './dom.js';

export type State = 'connecting' | 'ready' | 'needs key' | 'down';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 8000;
const PATIENCE_MS = 15_000;

export class Connection {
  languages: Language[] = [];
  #state: State = 'connecting';
  #attempt: Promise<void> | undefined;
  #retryMs = FIRST_RETRY_MS;
  #timer: ReturnType<typeof setTimeout> | undefined;
  readonly #client: Client;
  readonly #onReady: (before: State) => void;

  constructor(client: Client, onReady: (before: State) => void) {
    this.#client = client;
    this.#onReady = onReady;
    byId('retry').addEventListener('click', () => this.#tryNow());
    byId('key-form').addEventListener('submit', (event) => {
      event.preventDefault();
      client.key = byId<HTMLInputElement>('key').value.trim();
      this.#tryNow();
    });
    this.#tryNow();
  }

  /** Resolves when the languages are known, and rejects with the reason if they cannot be had now. */
  async ready(): Promise<void> {
    if (this.#state !== 'ready') await (this.#attempt ?? this.#connect());
  }

  /** Takes an error that means that the service cannot be used: an outage, or a key that it does not accept. */
  lost(error: Error): void {
    if (needsKey(error)) {
      this.#enter('needs key');
      say('key-error', this.#client.key ? error.message : '');
      byId('key-form').scrollIntoView({ block: 'nearest' });
      byId<HTMLInputElement>('key').select();
      byId('key').focus();
    } else {
      this.#enter('down');
      byId('outage-text').textContent = `${error.message}. Trying again…`;
      this.#timer = setTimeout(() => this.#tryNow(), this.#retryMs);
      this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
    }
  }

  #tryNow(): void {
    // The page shows the failure.
    this.#connect().catch(() => {});
  }

  /** Only the latest attempt counts, since an earlier one may have had another key. */
  #connect(): Promise<void> {
    clearTimeout(this.#timer);
    const asked = this.#client.json<Language[]>('v1/languages', { signal: AbortSignal.timeout(PATIENCE_MS) });
    const attempt: Promise<void> = asked.then(
      (languages) => {
        if (this.#attempt !== attempt) return this.ready();
        const before = this.#state;
        this.languages = languages;
        this.#retryMs = FIRST_RETRY_MS;
        this.#enter('ready');
        return this.#onReady(before);
      },
      (error) => {
        if (this.#attempt !== attempt) return this.ready();
        this.lost(error);
        throw error;
      },
    );
    this.#attempt = attempt;
    return attempt;
  }

  #enter(state: State): void {
    clearTimeout(this.#timer);
    this.#attempt = undefined;
    this.#state = state;
    document.body.dataset.connection = state;
    // A control that is hidden would drop the focus.
    if (state === 'ready' && document.activeElement?.closest('#key-form, #outage')) byId('run').focus();
    byId('key-form').hidden = state !== 'needs key';
    byId('outage').hidden = state !== 'down';
  }
}
