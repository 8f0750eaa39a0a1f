/**
 * Keeps what the user has typed. Each draft has its own key in the browser's storage, and only the user removes one.
 *
 * Two tabs may show the same draft. A tab writes over a draft only if the stored text is still the one that the tab
 * started from. Otherwise another tab has changed it, and this tab's text becomes a new draft, so both are kept.
 */
import { browserStore, tabStore } from './storage.js';

export interface Source {
  language: string;
  code: string;
  /** Params as JSON for a snippet, or stdin for a program. */
  input: string;
}

export interface Draft extends Source {
  id: string;
  editedAt: number;
}

const ID_PREFIX = 'draft.';

export const isSame = (a: Source, b: Source): boolean =>
  a.language === b.language && a.code === b.code && a.input === b.input;

const isDraft = (value: Partial<Draft> | undefined): value is Draft =>
  [value?.id, value?.language, value?.code, value?.input].every((field) => typeof field === 'string');

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP from another machine. */
const newId = (): string => ID_PREFIX + crypto.getRandomValues(new Uint32Array(2)).join('-');

export class Drafts {
  /** Those that the browser's storage has refused. They last only as long as the tab. */
  #unsaved = tabStore.read<Draft[]>('unsaved') ?? [];

  get hasUnsaved(): boolean {
    return this.#unsaved.length > 0;
  }

  /** The last edited comes first. */
  list(): Draft[] {
    const stored = browserStore.keys(ID_PREFIX).map((id) => browserStore.read<Draft>(id));
    return [...stored.filter(isDraft), ...this.#unsaved].sort((a, b) => b.editedAt - a.editedAt);
  }

  /** Saves `source` as the next version of `previous`, or as a new draft. */
  save(source: Source, previous: Draft | undefined): Draft {
    const stored = previous && browserStore.read<Draft>(previous.id);
    const id = previous && (!stored || isSame(stored, previous)) ? previous.id : newId();
    const draft = { ...source, id, editedAt: Date.now() };
    const isStored = browserStore.write(id, draft);
    // The older version stays in storage, where another tab may edit it, so this one needs an id of its own.
    if (!isStored && stored) draft.id = newId();
    this.#replaceUnsaved(previous, isStored ? [] : [draft]);
    return draft;
  }

  /** Saves a draft that this tab shows again, if another tab has changed or removed it. */
  restore(draft: Draft): Draft {
    return this.list().find((each) => isSame(each, draft)) ?? this.save(draft, draft);
  }

  remove(draft: Draft): void {
    const stored = browserStore.read<Draft>(draft.id);
    if (stored && isSame(stored, draft)) browserStore.write(draft.id, undefined);
    this.#replaceUnsaved(draft, []);
    this.retry();
  }

  /** Tries again to store the drafts that were refused, since there may be room now. */
  retry(): void {
    for (const draft of this.#unsaved) {
      if (!browserStore.read(draft.id) && browserStore.write(draft.id, draft)) this.#replaceUnsaved(draft, []);
    }
  }

  #replaceUnsaved(old: Draft | undefined, added: Draft[]): void {
    this.#unsaved = [...this.#unsaved.filter(({ id }) => id !== old?.id), ...added];
    tabStore.write('unsaved', this.#unsaved);
  }
}
