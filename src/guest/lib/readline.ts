/** The modules `readline` and `readline/promises`, for reading a stream by lines. A snippet has no terminal. */
import type EventEmitter from 'untyped/events/events.js';
import type { AbortSignal } from './abort.js';
import type * as Events from './events.js';
import { coded, invalidType } from './shared/errors.js';
import type * as Decoders from './string-decoder.js';

type Input = EventEmitter & { pause(): void; resume(): void };
type Output = { write(text: string): unknown };
type Options = { input: Input; output?: Output; prompt?: string; signal?: AbortSignal };

const events = libraryHost.library<typeof Events>('events').default;
const { StringDecoder } = libraryHost.library<typeof Decoders>('string-decoder').default;

const LINE_END = /\r\n|[\n\r\u2028\u2029]/;

class Interface extends (events as unknown as typeof EventEmitter) {
  readonly input: Input;
  readonly output: Output | undefined;
  readonly terminal = false;
  closed = false;
  #prompt: string;
  #decoder = Reflect.construct(StringDecoder, []) as { write(chunk: unknown): string };
  #unfinishedLine = '';
  /** The last chunk ended in CR, so an LF that starts the next belongs to the same line end. */
  #endedInReturn = false;
  #onAnswer: ((line: string) => void) | undefined;

  constructor(given: Options | Input, output?: Output) {
    super();
    const options = (given as Options | undefined)?.input ? (given as Options) : { input: given as Input, output };
    const { input, signal } = options;
    if (typeof input?.on !== 'function') throw invalidType('input', 'a readable stream', input);
    this.input = input;
    this.output = options.output;
    this.#prompt = options.prompt ?? '> ';
    const listeners = Object.entries({
      data: (chunk: unknown) => this.write(chunk),
      error: (error: unknown) => this.emit('error', error),
      end: () => {
        if (this.#unfinishedLine) this.emit('line', this.#unfinishedLine);
        this.close();
      },
    });
    for (const [name, listener] of listeners) input.on(name, listener);
    this.on('close', () => {
      for (const [name, listener] of listeners) input.removeListener(name, listener);
    });
    if (signal?.aborted) void Promise.resolve().then(() => this.close());
    else signal?.addEventListener('abort', () => this.close());
    input.resume();
  }

  write(chunk: unknown): void {
    let text = this.#decoder.write(chunk);
    if (text === '') return;
    if (this.#endedInReturn && text[0] === '\n') text = text.slice(1);
    this.#endedInReturn = text.endsWith('\r');
    const lines = text.split(LINE_END);
    lines[0] = this.#unfinishedLine + lines[0];
    this.#unfinishedLine = lines.pop() as string;
    for (const line of lines) {
      const onAnswer = this.#onAnswer;
      this.#onAnswer = undefined;
      if (onAnswer) onAnswer(line);
      else this.emit('line', line);
    }
  }

  question(query: string, ...rest: unknown[]): unknown {
    if (this.closed) throw coded(new Error('readline was closed'), 'ERR_USE_AFTER_CLOSE');
    this.#onAnswer ??= rest.at(-1) as (line: string) => void;
    this.output?.write(query);
    return undefined;
  }

  getPrompt(): string {
    return this.#prompt;
  }

  setPrompt(prompt: string): void {
    this.#prompt = prompt;
  }

  prompt(): void {
    this.output?.write(this.#prompt);
  }

  pause(): this {
    this.input.pause();
    this.emit('pause');
    return this;
  }

  resume(): this {
    this.input.resume();
    this.emit('resume');
    return this;
  }

  close(): void {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.emit('close');
  }

  [Symbol.asyncIterator](): AsyncIterator<unknown> {
    // It listens from now, and not from the first `next`, so that no line is missed.
    const lines = events.on(this, 'line', { close: ['close'] });
    return (async function* () {
      for await (const [line] of lines) yield line;
    })();
  }
}

class PromisesInterface extends Interface {
  override question(query: string): Promise<string> {
    return new Promise((resolve) => super.question(query, resolve));
  }
}

export const promises = {
  Interface: PromisesInterface,
  createInterface: (given: Options | Input, output?: Output) => new PromisesInterface(given, output),
};

export default {
  Interface,
  createInterface: (given: Options | Input, output?: Output) => new Interface(given, output),
  promises,
};
