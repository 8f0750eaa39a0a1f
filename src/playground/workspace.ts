/** The editor, its input, and the menus that choose what they show. An example becomes a draft at its first edit. */
import { download } from './bytes.js';
import type { Language } from './client.js';
import { byId, element } from './dom.js';
import { type Draft, Drafts, type Source } from './drafts.js';
import { Editor } from './editor.js';
import { type Example, examplesOf } from './examples/index.js';
import { BUILT_IN, isSnippet, labelOf } from './languages.js';
import { browserStore, tabStore } from './storage.js';

/** A draft, or the title of an example. */
type Choice = Draft | string;

const TITLE_CHARS = 40;
/** Lines that many programs start with, and so tell no draft from another. */
const BOILERPLATE = /^(<\?php|#!|#include|(import|from|package|use|using) )/;

function titleOf({ code, editedAt }: Draft): string {
  const time = new Date(editedAt).toLocaleString(undefined, { dateStyle: 'short', timeStyle: 'short' });
  const lines = code
    .trim()
    .split('\n', 30)
    .map((line) => line.trim());
  const telling = lines.find((line) => line && !BOILERPLATE.test(line)) ?? lines[0];
  return `${telling?.slice(0, TITLE_CHARS) || 'No code'} · ${time}`;
}

export class Workspace {
  readonly editor = new Editor(byId('editor'), () => this.#save());
  readonly #drafts = new Drafts();
  readonly #input = byId<HTMLTextAreaElement>('input');
  readonly #languageMenu = byId<HTMLSelectElement>('language');
  readonly #menu = byId<HTMLSelectElement>('example');
  /** What this tab last showed in each language. It holds a draft's text, which another tab may since have changed. */
  readonly #choices = new Map(tabStore.read<[string, Choice][]>('choices'));
  #language = tabStore.read<string>('language') ?? browserStore.read<string>('language') ?? 'javascript';
  /** Undefined until the service has answered. */
  #offered: Language[] | undefined;
  readonly #onOpen: (example: Example | undefined) => void;

  /** `onOpen` is called when other code is put in the editor, with the example if the user has just picked one. */
  constructor(onOpen: (example: Example | undefined) => void) {
    this.#onOpen = onOpen;
    this.#input.addEventListener('input', () => this.#save());
    this.#languageMenu.addEventListener('change', () => this.#openLanguage(this.#languageMenu.value));
    this.#menu.addEventListener('change', () => this.#pick(this.#menu.value));
    byId('delete').addEventListener('click', () => this.#delete());
    byId('download').addEventListener('click', () => {
      download(BUILT_IN.get(this.#language)?.file ?? 'main.txt', [this.editor.code]);
    });
    // A page that comes back from the browser's history has missed the storage events of its time away.
    for (const event of ['storage', 'pageshow']) addEventListener(event, () => this.#catchUp());
    addEventListener('beforeunload', (event) => this.#drafts.hasUnsaved && event.preventDefault());
    this.#load(this.#lastChoice());
  }

  get source(): Source {
    return { language: this.#language, code: this.editor.code, input: this.#input.value };
  }

  /** Takes the service's languages. The editor stays as it is, unless it has only an example that cannot be run. */
  offer(languages: Language[]): void {
    this.#offered = languages;
    const usable = languages.filter(({ available }) => available).map(({ name }) => name);
    if (usable[0] && !usable.includes(this.#language) && !this.#draft) this.#openLanguage(usable[0]);
    else this.#showMenus();
  }

  get #draft(): Draft | undefined {
    const choice = this.#choices.get(this.#language);
    return typeof choice === 'object' ? choice : undefined;
  }

  #lastChoice(): Choice {
    const choice = this.#choices.get(this.#language);
    if (typeof choice === 'object') return this.#drafts.restore(choice);
    return choice ?? this.#drafts.list().find(({ language }) => language === this.#language) ?? '';
  }

  #openLanguage(language: string): void {
    this.#language = language;
    browserStore.write('language', language);
    this.#load(this.#lastChoice());
    this.#onOpen(undefined);
  }

  #pick(value: string): void {
    this.#load(this.#drafts.list().find(({ id }) => id === value) ?? value);
    this.#onOpen(examplesOf(this.#language).find(({ title }) => title === value));
  }

  #load(choice: Choice): void {
    const examples = examplesOf(this.#language);
    const example = examples.find(({ title }) => title === choice) ?? (examples[0] as Example);
    const { code, input = '' } = typeof choice === 'object' ? choice : example;
    this.editor.open(code, this.#language);
    this.#input.value = input;
    const [label, note] = isSnippet(this.#language)
      ? ['Params', 'JSON, given to the code as params']
      : ['Stdin', 'Text that the program reads'];
    byId('input-label').textContent = label;
    byId('input-note').textContent = note;
    this.#remember(typeof choice === 'object' ? choice : example.title);
  }

  #save(): void {
    browserStore.write('language', this.#language);
    this.#remember(this.#drafts.save(this.source, this.#draft));
  }

  #catchUp(): void {
    this.#drafts.retry();
    if (this.#draft) this.#remember(this.#drafts.restore(this.#draft));
    else this.#showMenus();
  }

  #delete(): void {
    const draft = this.#draft;
    if (!draft || !confirm('Delete this draft? It cannot be brought back.')) return;
    this.#drafts.remove(draft);
    this.#choices.delete(this.#language);
    this.#menu.focus();
    this.#openLanguage(this.#language);
  }

  #remember(choice: Choice): void {
    this.#choices.set(this.#language, choice);
    tabStore.write('language', this.#language);
    // After a reload, an older copy would be shown in place of the draft.
    if (!tabStore.write('choices', [...this.#choices])) tabStore.write('choices', undefined);
    this.#showMenus();
  }

  #showMenus(): void {
    const drafts = this.#drafts.list();
    const own = drafts.filter(({ language }) => language === this.#language);
    const groups = {
      'Your drafts': own.map((draft) => new Option(titleOf(draft), draft.id)),
      Examples: examplesOf(this.#language).map(({ title }) => new Option(title, title)),
    };
    this.#menu.replaceChildren(
      ...Object.entries(groups).flatMap(([label, all]) => (all[0] ? element('optgroup', { label }, ...all) : [])),
    );
    this.#menu.value = this.#draft?.id ?? (this.#choices.get(this.#language) as string);
    this.#showLanguages(new Set([this.#language, ...drafts.map(({ language }) => language)]));
    byId('delete').hidden = !this.#draft;
    byId('saved').hidden = !this.#draft || this.#drafts.hasUnsaved;
    byId('unsaved').hidden = !this.#drafts.hasUnsaved;
  }

  /** A language that is `needed` can be chosen even if it cannot be run, so that its drafts can be had back. */
  #showLanguages(needed: Set<string>): void {
    const offered = this.#offered ?? [...BUILT_IN.keys()].map((name) => ({ name, available: true }));
    const options = [...new Set([...offered.map(({ name }) => name), ...needed])].map((name) => {
      const isUsable = !this.#offered || offered.some((each) => each.name === name && each.available);
      const text = labelOf(name) + (isUsable ? '' : ' (not on this service)');
      return element('option', { text, value: name, disabled: !isUsable && !needed.has(name) });
    });
    this.#languageMenu.replaceChildren(...options);
    this.#languageMenu.value = this.#language;
  }
}
