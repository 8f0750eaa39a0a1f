/**
 * `crypto.subtle`. The worker's Node does the primitive operations: see src/worker/services/crypto/subtle.ts. Deriving,
 * wrapping and unwrapping a key are composed from those here, as the standard composes them, so that every key that
 * reaches OpenSSL passes the worker's checks on its cost.
 */
import type { WebAlgorithm, WebKey } from '../../protocol/crypto-calls.js';
import { Feed } from './crypto/feed.js';
import { ask } from './crypto/pieces.js';
import type * as CryptoModule from './crypto.js';
import { joinBytes } from './shared/bytes.js';
import { illegalConstructor } from './shared/errors.js';
import { nameInterface } from './shared/interface.js';
import { platform } from './shared/platform.js';
import { bufferSource, failure, keyLengthOf, readAlgorithm } from './subtle/algorithm.js';
import { CryptoKey, makeKey, webKeyOf } from './subtle/crypto-key.js';

export { CryptoKey };

type Usages = Iterable<string>;

const { crypto } = libraryHost.library<typeof CryptoModule>('crypto');

const nodeName = (hash: WebAlgorithm): string => hash.name.replace('-', '');

/** A DOMException crosses from the worker as an error with its name, and its number as the code. */
function inWorker<Result>(call: () => Result): Result {
  try {
    return call();
  } catch (thrown) {
    const { name, message, code } = thrown as Error & { code?: unknown };
    throw typeof code === 'number' ? failure(name, message) : thrown;
  }
}

/** The key for the worker, if it may be used so. `primitive` is the operation that the worker does for this usage. */
function permitted(key: unknown, algorithm: WebAlgorithm, usage: string, primitive = usage): WebKey {
  const webKey = webKeyOf(key, 'key');
  if (webKey.algorithm.name !== algorithm.name || !webKey.usages.includes(usage)) {
    throw failure('InvalidAccessError', `Unable to use this key to ${usage}`);
  }
  return algorithm.name === 'AES-KW' ? webKey : { ...webKey, usages: [primitive] };
}

/** Checking a webhook is the commonest use of `subtle`, and a plain HMAC spares it the worker's thread pool. */
function useRawHmacKey({ algorithm, data: secret }: WebKey, data: Uint8Array, signature?: Uint8Array): unknown {
  const mac = crypto
    .createHmac(nodeName(algorithm.hash as WebAlgorithm), secret)
    .update(data)
    .digest() as Uint8Array;
  return signature ? mac.length === signature.length && crypto.timingSafeEqual(mac, signature) : mac.buffer;
}

/** Such a key has nothing that the worker could find wrong, or tell about it. */
const isPlainHmacKey = ({ format, data, algorithm, usages }: Omit<WebKey, 'type'>): boolean =>
  `${format} ${Object.keys(algorithm)} ${algorithm.name}` === 'raw name,hash HMAC' &&
  data.length > 0 &&
  /^(sign|verify|sign,verify)$/.test(`${usages}`);

function useKey<Result>(
  method: string,
  algorithm: WebAlgorithm,
  key: WebKey,
  data: unknown,
  signature?: Uint8Array,
): Result {
  if (algorithm.name === 'HMAC' && key.format === 'raw' && key.algorithm.length === 8 * key.data.length) {
    return useRawHmacKey(key, bufferSource(data, 'data'), signature) as Result;
  }
  const feed = new Feed(['message']).add(bufferSource(data, 'data'), null);
  return inWorker(() => feed.finish('useWebKey', method, algorithm, key, signature));
}

function importKey(
  format: string,
  given: unknown,
  algorithm: WebAlgorithm,
  isExtractable: unknown,
  usages: Usages,
): CryptoKey {
  if (libraryHost.miniapps && format !== 'raw') throw failure('NotSupportedError', 'Only a raw key can be imported');
  if (format === 'jwk' && (Object(given) !== given || ArrayBuffer.isView(given)))
    throw new TypeError('A JWK must be an object');
  const data = format === 'jwk' ? JSON.stringify(given) : joinBytes([bufferSource(given, 'keyData')]);
  const source = { format: `${format}`, data, algorithm, usages: [...usages] };
  const facts = isPlainHmacKey(source)
    ? { type: 'secret' as const, algorithm: { ...algorithm, length: 8 * data.length } }
    : inWorker(() => ask<WebKey>('importWebKey', source, !!isExtractable));
  return makeKey({ ...source, ...facts }, isExtractable);
}

function exportKey(format: string, key: CryptoKey): unknown {
  const webKey = webKeyOf(key, 'key');
  if (/^(HKDF|PBKDF2)$/.test(webKey.algorithm.name)) throw failure('NotSupportedError', 'This key cannot be exported');
  if (!key.extractable) throw failure('InvalidAccessError', 'key is not extractable');
  return inWorker(() => ask('exportWebKey', `${format}`, webKey));
}

function deriveBits(algorithm: WebAlgorithm, key: unknown, usage: string, length: number | null): ArrayBuffer {
  const webKey = permitted(key, algorithm, usage, 'deriveBits');
  return inWorker(() => ask('deriveWebBits', algorithm, webKey, length));
}

/** AES-KW wraps only whole blocks of 8 bytes, so a JWK's text is padded with spaces. */
function jwkBytes(jwk: unknown, { name }: WebAlgorithm): Uint8Array {
  const text = JSON.stringify(jwk);
  return new platform.TextEncoder().encode(name === 'AES-KW' ? text.padEnd(8 * Math.ceil(text.length / 8)) : text);
}

function parseJwk(bytes: ArrayBuffer): unknown {
  try {
    return JSON.parse(new platform.TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch {
    throw failure('DataError', 'Invalid wrapped JWK key');
  }
}

export class SubtleCrypto {
  constructor() {
    throw illegalConstructor();
  }

  /** No buffer is pooled, so the memory of a digest is the digest. */
  async digest(algorithm: unknown, data: unknown): Promise<ArrayBufferLike> {
    const name = nodeName(readAlgorithm('digest', algorithm));
    return (crypto.hash(name, bufferSource(data, 'data'), 'buffer') as Uint8Array).buffer;
  }

  async importKey(
    format: string,
    data: unknown,
    algorithm: unknown,
    isExtractable: unknown,
    usages: Usages,
  ): Promise<CryptoKey> {
    return importKey(format, data, readAlgorithm('import', algorithm), isExtractable, usages);
  }

  async sign(given: unknown, key: unknown, data: unknown): Promise<ArrayBuffer> {
    const algorithm = readAlgorithm('sign', given);
    return useKey('sign', algorithm, permitted(key, algorithm, 'sign'), data);
  }

  async verify(given: unknown, key: unknown, signature: unknown, data: unknown): Promise<boolean> {
    const algorithm = readAlgorithm('sign', given);
    return useKey('verify', algorithm, permitted(key, algorithm, 'verify'), data, bufferSource(signature, 'signature'));
  }

  async encrypt(given: unknown, key: unknown, data: unknown): Promise<ArrayBuffer> {
    const algorithm = readAlgorithm('encrypt', given);
    return useKey('encrypt', algorithm, permitted(key, algorithm, 'encrypt'), data);
  }

  async decrypt(given: unknown, key: unknown, data: unknown): Promise<ArrayBuffer> {
    const algorithm = readAlgorithm('encrypt', given);
    return useKey('decrypt', algorithm, permitted(key, algorithm, 'decrypt'), data);
  }

  async exportKey(format: string, key: CryptoKey): Promise<unknown> {
    return exportKey(format, key);
  }

  async generateKey(given: unknown, isExtractable: unknown, usages: Usages): Promise<unknown> {
    const algorithm = readAlgorithm('generate', given);
    const [first, second] = inWorker(() => ask<[WebKey, WebKey?]>('generateWebKey', algorithm, [...usages]));
    return second
      ? { publicKey: makeKey(first, true), privateKey: makeKey(second, isExtractable) }
      : makeKey(first, isExtractable);
  }

  async deriveBits(algorithm: unknown, key: unknown, length: unknown = null): Promise<ArrayBuffer> {
    return deriveBits(readAlgorithm('derive', algorithm), key, 'deriveBits', length === null ? null : Number(length));
  }

  async deriveKey(
    given: unknown,
    key: unknown,
    wanted: unknown,
    isExtractable: unknown,
    usages: Usages,
  ): Promise<CryptoKey> {
    const [algorithm, derived] = [readAlgorithm('derive', given), readAlgorithm('derived', wanted)];
    const bits = deriveBits(algorithm, key, 'deriveKey', keyLengthOf(derived));
    return importKey('raw', bits, derived, isExtractable, usages);
  }

  async wrapKey(format: string, key: CryptoKey, wrappingKey: unknown, given: unknown): Promise<ArrayBuffer> {
    const algorithm = readAlgorithm('wrap', given);
    const wrapper = permitted(wrappingKey, algorithm, 'wrapKey', 'encrypt');
    const exported = exportKey(format, key);
    return useKey('encrypt', algorithm, wrapper, format === 'jwk' ? jwkBytes(exported, algorithm) : exported);
  }

  async unwrapKey(
    format: string,
    wrapped: unknown,
    unwrappingKey: unknown,
    given: unknown,
    wanted: unknown,
    isExtractable: unknown,
    usages: Usages,
  ): Promise<CryptoKey> {
    const [algorithm, unwrapped] = [readAlgorithm('wrap', given), readAlgorithm('import', wanted)];
    const wrapper = permitted(unwrappingKey, algorithm, 'unwrapKey', 'decrypt');
    const bytes = useKey<ArrayBuffer>('decrypt', algorithm, wrapper, wrapped);
    return importKey(format, format === 'jwk' ? parseJwk(bytes) : bytes, unwrapped, isExtractable, usages);
  }
}

nameInterface(SubtleCrypto, 'SubtleCrypto');

const { digest, importKey: importAny, sign, verify } = SubtleCrypto.prototype;

/** miniApps scripts have only these four methods. */
export const subtle: object = libraryHost.miniapps
  ? { digest, importKey: importAny, sign, verify }
  : Object.create(SubtleCrypto.prototype);

/** Its one instance is the global `crypto`, which is also Node's module of that name. */
export class Crypto {
  constructor() {
    throw illegalConstructor();
  }

  static [Symbol.hasInstance](value: unknown): boolean {
    return value === crypto;
  }
}
