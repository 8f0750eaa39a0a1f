/** One of a program's output streams, as text that is never split inside a character. */
import { StringDecoder } from 'node:string_decoder';

/** The collector copies each small string that lives on, all in one pause. One of this length it leaves in place. */
const BLOCK_CHARS = 512 * 1024;

export class Output {
  #blocks = '';
  #recent: string[] = [];
  #recentChars = 0;
  readonly #decoder: StringDecoder;
  readonly #onText: ((text: string) => void) | undefined;

  constructor(onText: ((text: string) => void) | undefined, encoding: BufferEncoding = 'utf8') {
    this.#decoder = new StringDecoder(encoding);
    this.#onText = onText;
  }

  get text(): string {
    return this.#blocks + this.#recent.join('');
  }

  /** With no bytes, ends the stream: half a character becomes U+FFFD. */
  add(bytes?: Buffer): void {
    const text = bytes ? this.#decoder.write(bytes) : this.#decoder.end();
    this.#recent.push(text);
    this.#recentChars += text.length;
    if (this.#recentChars >= BLOCK_CHARS) [this.#blocks, this.#recent, this.#recentChars] = [this.text, [], 0];
    if (text) this.#onText?.(text);
  }
}
