/** `FormData`, and its two encodings as a body. */
import type * as Blobs from './blob.js';
import { decodeMultipart, type Entry, encodeMultipart } from './form-data/multipart.js';
import { needArguments } from './shared/errors.js';
import { iterateOverPairs, nameInterface, wellFormed } from './shared/interface.js';
import { INSPECT, type Inspect, platform } from './shared/platform.js';

type Arguments = [name: unknown, value: unknown, filename?: unknown];

const blobs = libraryHost.library<typeof Blobs>('blob');

function entryOf(args: Arguments): Entry {
  needArguments(args.length, 'name', 'value');
  const [name, value, filename] = args;
  if (!(value instanceof blobs.Blob)) {
    if (args.length > 2) throw new TypeError('A value with a file name must be a Blob');
    return [wellFormed(name), wellFormed(value)];
  }
  if (value instanceof blobs.File && filename === undefined) return [wellFormed(name), value];
  const { type, lastModified } = value as Blobs.File;
  return [
    wellFormed(name),
    new blobs.File([value], filename === undefined ? 'blob' : filename, { type, lastModified }),
  ];
}

function nameOf(args: unknown[]): string {
  needArguments(args.length, 'name');
  return wellFormed(args[0]);
}

let entriesOf: (form: FormData) => Entry[];

export class FormData {
  #entries: Entry[] = [];

  static {
    entriesOf = (form) => form.#entries;
    nameInterface(FormData, 'FormData');
    iterateOverPairs(FormData, 'FormData', entriesOf);
  }

  constructor(element?: unknown) {
    if (element !== undefined) throw new TypeError('FormData takes no argument: fill it with append');
  }

  append(...args: Arguments): void {
    this.#entries.push(entryOf(args));
  }

  set(...args: Arguments): void {
    const entry = entryOf(args);
    const first = this.#entries.findIndex(([name]) => name === entry[0]);
    this.#entries = this.#entries.filter(([name]) => name !== entry[0]);
    this.#entries.splice(first < 0 ? this.#entries.length : first, 0, entry);
  }

  delete(...args: unknown[]): void {
    const unwanted = nameOf(args);
    this.#entries = this.#entries.filter(([name]) => name !== unwanted);
  }

  getAll(...args: unknown[]): Entry[1][] {
    const wanted = nameOf(args);
    return this.#entries.filter(([name]) => name === wanted).map(([, value]) => value);
  }

  get(...args: unknown[]): Entry[1] | null {
    return this.getAll(...args)[0] ?? null;
  }

  has(...args: unknown[]): boolean {
    return this.getAll(...args).length > 0;
  }

  [INSPECT](_depth: number, options: object, inspect: Inspect): string {
    const fields = [...Map.groupBy(this.#entries, ([name]) => name)].map(([name, entries]) => {
      const values = entries.map(([, value]) => value);
      return [name, values.length > 1 ? values : values[0]];
    });
    return `FormData ${inspect(Object.fromEntries(fields), options)}`;
  }
}

/** The bytes of a form as a body, and their content type. */
export const encodeForm = (form: FormData): [Uint8Array, string] => encodeMultipart(entriesOf(form));

export function decodeForm(bytes: Uint8Array, contentType: string): FormData {
  const form = new FormData();
  let entries: Iterable<Entry>;
  if (/^multipart\/form-data\s*(;|$)/i.test(contentType)) entries = decodeMultipart(bytes, contentType);
  else if (/^application\/x-www-form-urlencoded\s*(;|$)/i.test(contentType)) {
    // The separator keeps a leading question mark, which the constructor would drop.
    entries = new platform.URLSearchParams(
      `&${new platform.TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes)}`,
    ) as never;
  } else
    throw new TypeError('Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded"');
  for (const entry of entries) entriesOf(form).push(entry);
  return form;
}
