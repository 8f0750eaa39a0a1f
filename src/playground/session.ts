/** A session on the service, which keeps state between runs. Its id is kept with the tab, so it outlasts a reload. */
import { type Client, type Language, Refused, type Result } from './client.js';
import { isClutter, type Job, type Outcome, SNIPPET_FILENAME } from './job.js';
import { tabStore } from './storage.js';

interface Entry {
  path: string;
  type: string;
  size: number;
  modifiedMs: number;
}

/** Why the service no longer has a session, by the code of its refusal. */
const GONE: Record<string, string> = {
  GLOVEBOX_SESSION_EXPIRED: 'The session expired while it was not used',
  GLOVEBOX_SESSION_LOST: 'The service has lost the session, as it does when it restarts',
  GLOVEBOX_NOT_FOUND: 'The service no longer has the session',
};
const STATE_LOST = 'The session has lost its variables';
const PYTHON_ENDED = `${STATE_LOST}, because its Python has ended.`;

/** Each folder takes a request to list. */
const MAX_FOLDERS = 30;

const isSame = (a: Entry, b: Entry | undefined): boolean => a.size === b?.size && a.modifiedMs === b.modifiedMs;
/** A snippet session that has lost its state runs nothing more. Python starts again by itself. */
const isDead = ({ exception }: Result): boolean => exception?.code === 'GLOVEBOX_SESSION_LOST';

export class Session {
  readonly #client: Client;
  readonly #key: string;
  readonly #notify: (text: string) => void;
  /** Undefined while there is no session on the service. */
  #open: { id: string; runs: number } | undefined;
  /** The added files that have been put in it. */
  readonly #uploaded = new Map<string, Blob>();

  constructor(client: Client, name: string, notify: (text: string) => void) {
    this.#client = client;
    this.#key = `session.${name}`;
    this.#notify = notify;
    this.#open = tabStore.read(this.#key);
  }

  /** A session that has gone has run none of the code, so the job is tried once more, in a new one. */
  async run(job: Job): Promise<Outcome> {
    if (!this.#open) return this.#run(job);
    try {
      const outcome = await this.#run(job);
      if (!isDead(outcome.result)) return outcome;
      this.#notify(`${STATE_LOST}. This run started a new session.`);
    } catch (error) {
      if (!(error instanceof Refused && error.code in GONE)) throw error;
      const lost = job.language.kind === 'snippet' ? 'variables' : 'variables and files';
      this.#notify(`${GONE[error.code]}, so its ${lost} are gone. This run started a new session.`);
    }
    this.close();
    return this.#run(job);
  }

  /** A run that is stopped or hits a limit may take the state with it. A run of no code finds out. */
  async check({ name, kind, packages }: Language): Promise<void> {
    const open = this.#open;
    if (!open || (kind === 'program' && !packages)) return;
    const request = { lang: name, code: '' };
    // If this fails, the next run says why.
    const result = await this.#client.run(`v1/sessions/${open.id}/run`, request, null, () => {}).catch(() => {});
    if (!result || this.#open !== open) return;
    if (result.stateLost) this.#notify(PYTHON_ENDED);
    if (!isDead(result)) return;
    this.#notify(`${STATE_LOST}. The next run starts a new session.`);
    this.close();
  }

  close(): void {
    // One that cannot be closed now expires by itself.
    if (this.#open) this.#client.send(`v1/sessions/${this.#open.id}`, { method: 'DELETE' }).catch(() => {});
    this.#open = undefined;
    this.#uploaded.clear();
    tabStore.write(this.#key, undefined);
  }

  async #run({ language, code, input, files, signal, onOutput }: Job): Promise<Outcome> {
    const lang = language.name;
    const opening = { method: 'POST', body: JSON.stringify({ lang }), signal };
    this.#open ??= { ...(await this.#client.json<{ id: string }>('v1/sessions', opening)), runs: 0 };
    const path = `v1/sessions/${this.#open.id}`;
    // A stack trace can pass through earlier runs' code, so each run has a name of its own.
    const filename = `${SNIPPET_FILENAME}-${++this.#open.runs}`;
    tabStore.write(this.#key, this.#open);
    if (language.kind === 'snippet') {
      const result = await this.#client.run(`${path}/run`, { lang, code, ...input, filename }, signal, onOutput);
      return { result, filename, files: [], leftOut: '' };
    }

    await this.#upload(path, files, signal);
    const before = await this.#list(path, signal);
    const result = await this.#client.run(`${path}/run`, { lang, code, ...input }, signal, onOutput);
    if (result.stateLost) this.#notify(PYTHON_ENDED);
    const after = await this.#list(path, signal).catch((error: Error) => ({
      entries: new Map<string, Entry>(),
      leftOut: `The files cannot be listed. ${error.message}`,
    }));
    const all = [...after.entries.values()].map((entry) => ({
      path: entry.path,
      size: entry.size,
      isNew: !isSame(entry, before.entries.get(entry.path)),
      read: () => this.#client.blob(fileUrl(path, entry.path)),
    }));
    return { result, filename: language.file ?? '', files: all, leftOut: after.leftOut };
  }

  /** Each added file is written once, so that what a run does to it lasts. One that the user has removed is removed. */
  async #upload(path: string, files: Job['files'], signal: AbortSignal): Promise<void> {
    for (const name of this.#uploaded.keys()) {
      if (files.has(name)) continue;
      await this.#client.send(fileUrl(path, name), { method: 'DELETE', signal }).catch((error) => {
        if (!(error instanceof Refused && error.code === 'GLOVEBOX_NO_FILE')) throw error;
      });
      this.#uploaded.delete(name);
    }
    for (const [name, body] of files) {
      if (this.#uploaded.get(name) === body) continue;
      await this.#client.send(fileUrl(path, name), { method: 'PUT', body, signal });
      this.#uploaded.set(name, body);
    }
  }

  async #list(path: string, signal: AbortSignal): Promise<{ entries: Map<string, Entry>; leftOut: string }> {
    const entries = new Map<string, Entry>();
    const folders = ['.'];
    let leftOut = '';
    for (let index = 0; index < Math.min(folders.length, MAX_FOLDERS); index++) {
      const url = `${path}/files?path=${inUrl(folders[index] as string)}`;
      const found = await this.#client.json<Entry[]>(url, { signal }).catch((error) => {
        // A folder that a run has made unreadable must not keep the next run from starting.
        if (!(error instanceof Refused) || error.code in GONE) throw error;
        leftOut = `Some files are not listed. ${error.message}`;
        return [];
      });
      for (const entry of found) {
        if (/(^|\/)\./.test(entry.path) || isClutter(entry.path)) continue;
        if (entry.type === 'directory') folders.push(entry.path);
        else if (entry.type === 'file') entries.set(entry.path, entry);
      }
    }
    if (folders.length > MAX_FOLDERS) leftOut = `Only the first ${MAX_FOLDERS} folders are listed.`;
    return { entries, leftOut };
  }
}

/** A name that is not UTF-8 comes with lone surrogates, at which `encodeURIComponent` would throw. */
const inUrl = (path: string): string => path.toWellFormed().split('/').map(encodeURIComponent).join('/');
const fileUrl = (session: string, path: string): string => `${session}/files/${inUrl(path)}`;

/** A tab's sessions. The snippet languages share one, and the program languages share another. */
export class Sessions {
  readonly #all = new Map<string, Session>();
  readonly #make: (name: string) => Session;

  constructor(client: Client, notify: (text: string) => void) {
    this.#make = (name) => new Session(client, name, notify);
    for (const key of tabStore.keys('session.')) this.#named(key.slice('session.'.length));
  }

  /** An operator's second Python gets its own, since a session's cells all run in one interpreter. */
  of({ name, kind, packages }: Language): Session {
    return this.#named(packages && name !== 'python3' ? `python.${name}` : kind);
  }

  close(): void {
    for (const session of this.#all.values()) session.close();
  }

  #named(name: string): Session {
    const session = this.#all.get(name) ?? this.#make(name);
    this.#all.set(name, session);
    return session;
  }
}
