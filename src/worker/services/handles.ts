/** What a worker holds for a guest's `crypto` and `zlib`. It belongs to one run, or one session, and is dropped with it. */
import type { KeyObject } from 'node:crypto';
import type { Run } from '../run.js';
import { outOfMemory } from './arguments.js';

/** A generous guess at what OpenSSL and Node hold for one unfinished hash or cipher. */
const HANDLE_BYTES = 4096;

class Handles {
  /** The keys parsed last, since a script tends to use one several times. */
  readonly keys = new Map<string, KeyObject>();
  readonly #open = new Map<number, { value: object; bytes: number }>();
  #roomBytes: number;
  #lastId = 0;

  constructor(memoryLimitMib: number) {
    this.#roomBytes = memoryLimitMib * 2 ** 20;
  }

  open(value: object, bytes = HANDLE_BYTES): number {
    if (this.#roomBytes < bytes) throw outOfMemory();
    this.#open.set(++this.#lastId, { value, bytes: 0 });
    this.charge(this.#lastId, bytes);
    return this.#lastId;
  }

  #entry(id: number): { value: object; bytes: number } {
    const entry = this.#open.get(id);
    if (!entry) throw Object.assign(new Error('Invalid state'), { code: 'ERR_CRYPTO_INVALID_STATE' });
    return entry;
  }

  get<Value>(id: number): Value {
    return this.#entry(id).value as Value;
  }

  charge(id: number, bytes: number): void {
    if (this.#roomBytes < bytes) throw outOfMemory();
    this.#entry(id).bytes += bytes;
    this.#roomBytes -= bytes;
  }

  close(id: number): void {
    this.#roomBytes += this.#entry(id).bytes;
    this.#open.delete(id);
  }
}

const byOwner = new WeakMap<object, Handles>();

export function handlesOf({ owner, memoryLimitMib }: Run): Handles {
  const handles = byOwner.get(owner) ?? new Handles(memoryLimitMib);
  byOwner.set(owner, handles);
  return handles;
}
