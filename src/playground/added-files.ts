/** The files that the user has added for programs to read. They are kept in memory until the page is left. */
import { MIB, sizeText } from './bytes.js';
import type { Language } from './client.js';
import { byId, element, say } from './dom.js';

export class AddedFiles {
  readonly #files = new Map<string, Blob>();
  #limitBytes = Number.POSITIVE_INFINITY;
  #reading: Promise<void> = Promise.resolve();

  constructor() {
    const picker = byId<HTMLInputElement>('file-picker');
    byId('add-file').addEventListener('click', () => picker.click());
    picker.addEventListener('change', () => {
      this.#add([...(picker.files ?? [])]);
      // Or choosing the same file again, once it has been edited, would not count as a change.
      picker.value = '';
    });
    // A file that is dropped on the editor is taken by the editor, as text.
    addEventListener('dragover', (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault());
    addEventListener('drop', (event) => {
      if (event.defaultPrevented || !event.dataTransfer?.files.length) return;
      event.preventDefault();
      if (!byId('add-file').hidden) this.#add([...event.dataTransfer.files]);
    });
  }

  /** Waits for those that are still being read. */
  async all(): Promise<Map<string, Blob>> {
    await this.#reading;
    return new Map(this.#files);
  }

  show(takesFiles: boolean, limits: Language['limits'] | undefined): void {
    this.#limitBytes = (limits?.diskLimit ?? Number.POSITIVE_INFINITY) * MIB;
    byId('add-file').hidden = byId('added').hidden = !takesFiles;
    byId('no-files').hidden = takesFiles;
    say('file-error', '');
  }

  #add(files: File[]): void {
    this.#reading = this.#reading.then(async () => {
      const problems: string[] = [];
      for (const file of files) await this.#read(file).catch(({ message }) => problems.push(message));
      say('file-error', problems.join(' '));
      this.#list();
    });
  }

  /** The bytes are copied now, because a browser refuses to read a file that has changed since it was chosen. */
  async #read(file: File): Promise<void> {
    const others = [...this.#files].reduce((sum, [name, { size }]) => sum + (name === file.name ? 0 : size), 0);
    if (others + file.size > this.#limitBytes) {
      throw new Error(`${file.name} does not fit: a run has ${sizeText(this.#limitBytes)} of disk.`);
    }
    const bytes = await file.arrayBuffer().catch(() => {
      throw new Error(`${file.name} cannot be read. If it is a folder, add the files in it.`);
    });
    this.#files.set(file.name, new Blob([bytes]));
  }

  #list(): void {
    const items = [...this.#files].map(([name, { size }]) => {
      const remove = element('button', { type: 'button', className: 'quiet', ariaLabel: `Remove ${name}` }, '×');
      remove.addEventListener('click', () => {
        this.#files.delete(name);
        byId('add-file').focus();
        this.#list();
      });
      const label = [element('span', {}, name), element('small', {}, sizeText(size))];
      return element('li', { className: 'chip' }, ...label, remove);
    });
    byId('added').replaceChildren(...items);
  }
}
