/** The part of `crypto.subtle` that scripts use to check a webhook or fingerprint a text: digests and HMAC. */
import type * as Crypto from './crypto.js';
import { bytesOf } from './shared/bytes.js';
import { invalidType } from './shared/errors.js';
import { platform } from './shared/platform.js';

type Algorithm = string | { name: string; hash?: Algorithm };

const { crypto } = kernel.library<typeof Crypto>('crypto');
const secrets = new WeakMap<object, { hash: string; bytes: Uint8Array; usages: string[] }>();

function supported(algorithm: Algorithm | undefined, names: RegExp): string {
  const name = `${typeof algorithm === 'object' ? algorithm.name : algorithm}`.toUpperCase();
  if (names.test(name)) return name;
  const message = `crypto.subtle has only SHA digests and HMAC with raw keys, not ${name}. The rest of crypto has more.`;
  throw new platform.DOMException(message, 'NotSupportedError');
}

const hashName = (algorithm: Algorithm | undefined): string => supported(algorithm, /^SHA-(1|256|384|512)$/);

function source(value: unknown, name: string): Uint8Array {
  const bytes = bytesOf(value);
  if (!bytes) throw invalidType(name, 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', value);
  return bytes;
}

function hmac(usage: string, algorithm: Algorithm, key: object, data: unknown): Uint8Array {
  supported(algorithm, /^HMAC$/);
  const secret = secrets.get(key);
  if (!secret?.usages.includes(usage)) {
    throw new platform.DOMException(`Unable to use this key to ${usage}`, 'InvalidAccessError');
  }
  return crypto.createHmac(secret.hash, secret.bytes).update(source(data, 'data')).digest() as Uint8Array;
}

/** No buffer is pooled, so the memory of a digest is the digest. */
export const subtle = {
  digest: async (algorithm: Algorithm, data: unknown) =>
    (crypto.hash(hashName(algorithm), source(data, 'data'), 'buffer') as Uint8Array).buffer,

  async importKey(
    format: string,
    data: unknown,
    algorithm: Algorithm & object,
    extractable: boolean,
    usages: string[],
  ) {
    const name = supported(algorithm, /^HMAC$/);
    supported(format, /^RAW$/);
    const hash = hashName(algorithm.hash);
    const bytes = new Uint8Array(source(data, 'keyData'));
    const key = {
      type: 'secret',
      extractable,
      algorithm: { name, hash: { name: hash }, length: bytes.length * 8 },
      usages,
    };
    secrets.set(key, { hash, bytes, usages: [...usages] });
    return key;
  },

  sign: async (algorithm: Algorithm, key: object, data: unknown) => hmac('sign', algorithm, key, data).buffer,

  async verify(algorithm: Algorithm, key: object, signature: unknown, data: unknown) {
    const [expected, given] = [hmac('verify', algorithm, key, data), source(signature, 'signature')];
    return expected.length === given.length && crypto.timingSafeEqual(expected, given);
  },
};
