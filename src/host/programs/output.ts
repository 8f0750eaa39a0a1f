/** One of a program's output streams, as text that is never split inside a character. */
import { StringDecoder } from 'node:string_decoder';

export class Output {
  text = '';
  readonly #decoder = new StringDecoder('utf8');
  #listener: ((text: string) => unknown) | undefined;
  readonly #onListenerError: (error: unknown) => void;

  constructor(listener: ((text: string) => unknown) | undefined, onListenerError: (error: unknown) => void) {
    this.#listener = listener;
    this.#onListenerError = onListenerError;
  }

  /** With no bytes, ends the stream: half a character becomes U+FFFD. */
  add(bytes?: Buffer): void {
    const text = bytes ? this.#decoder.write(bytes) : this.#decoder.end();
    this.text += text;
    const listener = this.#listener;
    if (!text || !listener) return;
    try {
      const returned = listener(text);
      if (returned instanceof Promise) returned.catch(this.#onListenerError);
    } catch (error) {
      this.#listener = undefined;
      this.#onListenerError(error);
    }
  }
}
