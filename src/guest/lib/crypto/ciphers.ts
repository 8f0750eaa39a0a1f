import type { Bytes } from '../buffer/bytes.js';
import { coded, string } from '../shared/errors.js';
import { platform } from '../shared/platform.js';
import { secretOf } from './keys.js';
import { type Done, LazyTransform } from './lazy-transform.js';
import { asBuffer, ask, asOutput, eachSlice, outputEncoding, toPiece } from './pieces.js';

type Options = { authTagLength?: number; encoding?: string; plaintextLength?: number } | null | undefined;

const invalidState = (operation: string): Error =>
  coded(new Error(`Invalid state for operation ${operation}`), 'ERR_CRYPTO_INVALID_STATE');

/** Its state is in the worker, which forgets it at `final`. */
class Cipher extends LazyTransform {
  readonly #handle: number;
  #tag: Uint8Array | undefined;

  constructor(decrypts: boolean, algorithm: unknown, key: unknown, iv: unknown, options: Options) {
    super();
    const pieces = [secretOf(key, 'key', options?.encoding), iv === null ? null : toPiece(iv, 'iv')];
    this.#handle = ask('openCipher', decrypts, string(algorithm, 'cipher'), ...pieces, options?.authTagLength ?? null);
  }

  update(data: unknown, inputEncoding?: unknown, encoding?: unknown): string | Bytes {
    const outputs: (string | Uint8Array)[] = [];
    eachSlice(data, inputEncoding, (piece) =>
      outputs.push(ask('updateCipher', this.#handle, piece, outputEncoding(encoding))),
    );
    return typeof outputs[0] === 'string' ? outputs.join('') : platform.Buffer.concat(outputs);
  }

  final(encoding?: unknown): string | Bytes {
    const [last, tag] = ask<[string | Uint8Array, Uint8Array?]>('finishCipher', this.#handle, outputEncoding(encoding));
    this.#tag = tag;
    return asOutput(last);
  }

  _transform(chunk: Uint8Array, _encoding: string, done: Done): void {
    done(null, this.update(chunk));
  }

  _flush(done: Done): void {
    let last: unknown;
    try {
      last = this.final();
    } catch (thrown) {
      done(thrown);
      return;
    }
    done(null, last);
  }

  setAutoPadding(pads?: unknown): this {
    ask('setAutoPadding', this.#handle, !!pads);
    return this;
  }

  setAAD(data: unknown, options?: Options): this {
    ask('setAAD', this.#handle, toPiece(data, 'aadbuf', options?.encoding), options?.plaintextLength ?? null);
    return this;
  }

  setAuthTag(tag: unknown, encoding?: unknown): this {
    ask('setAuthTag', this.#handle, toPiece(tag, 'buffer', encoding));
    return this;
  }

  getAuthTag(): Bytes {
    if (!this.#tag) throw invalidState('getAuthTag');
    return asBuffer(this.#tag);
  }
}

export const createCipheriv = (algorithm: unknown, key: unknown, iv: unknown, options?: Options): Cipher =>
  new Cipher(false, algorithm, key, iv, options);

export const createDecipheriv = (algorithm: unknown, key: unknown, iv: unknown, options?: Options): Cipher =>
  new Cipher(true, algorithm, key, iv, options);
