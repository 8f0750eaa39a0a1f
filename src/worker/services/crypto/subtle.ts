/** The guest's `crypto.subtle`, on Node's. Node checks the arguments; what is checked here is what they may cost. */
import { createCipheriv, createDecipheriv, webcrypto } from 'node:crypto';
import {
  type Piece,
  type Sink,
  type WebAlgorithm,
  type WebKey,
  type WebOperation,
  webAlgorithmName,
} from '../../../protocol/crypto-calls.js';
import { DATA_SLICE } from '../../../protocol/library-limits.js';
import { MIB } from '../../../protocol/limits.js';
import { parseJson } from '../../../protocol/value/json.js';
import type { Run } from '../../run.js';
import { overLimit, text } from '../arguments.js';
import { onThreadPool } from '../thread-pool.js';
import { ifAffordable, pbkdf2Ms } from './derive.js';
import { bytesOf, size } from './pieces.js';
import { MAX_JWK_BYTES, screenDer, screenNewRsaKey } from './screen.js';
import { messageOf } from './sinks.js';

type Key = webcrypto.CryptoKey;

/** Node's own types want each algorithm's parameters, where these are whatever the guest gave. */
const subtle = webcrypto.subtle as unknown as Record<
  Exclude<keyof webcrypto.SubtleCrypto, number | symbol>,
  <Result>(...args: unknown[]) => Promise<Result>
>;

/** The data of one call is copied several times on the worker's own thread. */
const MAX_DATA_BYTES = 32 * MIB;
const FORMATS = { secret: 'raw', private: 'pkcs8', public: 'spki' };
/** RFC 3394's initial value. */
const KEY_WRAP_IV = Buffer.alloc(8, 0xa6);

function screened(operation: WebOperation, algorithm: WebAlgorithm): WebAlgorithm {
  const { name, hash } = algorithm;
  const isKnown = webAlgorithmName(operation, name) === name;
  if (!isKnown || (hash !== undefined && !webAlgorithmName('digest', (hash as WebAlgorithm).name))) {
    throw new DOMException('Unrecognized algorithm name', 'NotSupportedError');
  }
  for (const [member, value] of Object.entries(algorithm)) {
    if (value instanceof Uint8Array) bytesOf(value, `The ${member}`);
    // Node also takes other kinds of buffer, which the checks on cost would not see.
    else if (Object(value) === value && member !== 'hash' && member !== 'public')
      throw new TypeError(`Invalid ${member}`);
  }
  return algorithm;
}

function keyData({ format, data }: WebKey): unknown {
  if (format === 'jwk') {
    const jwk = parseJson(text(data, DATA_SLICE, 'A key')) as { kty?: unknown };
    if (jwk.kty !== 'oct') text(data, MAX_JWK_BYTES, 'A key');
    return jwk;
  }
  if (!['raw', 'spki', 'pkcs8'].includes(format)) throw new TypeError('The format must be raw, spki, pkcs8 or jwk');
  const bytes = bytesOf(data as Uint8Array, 'A key');
  try {
    if (format === 'pkcs8') screenDer(bytes);
  } catch (error) {
    throw error instanceof RangeError ? error : new DOMException('Invalid keyData', 'DataError');
  }
  return bytes;
}

/** For a key that the guest has imported or generated before. What its JWK says of its use was checked then. */
function restore(key: WebKey): Promise<Key> {
  const data = keyData(key);
  const unrestricted =
    key.format === 'jwk' ? { ...(data as object), ext: undefined, key_ops: undefined, use: undefined } : data;
  const isExtractable = !['HKDF', 'PBKDF2'].includes(key.algorithm.name);
  return subtle.importKey(key.format, unrestricted, screened('import', key.algorithm), isExtractable, key.usages);
}

const factsOf = ({ type, algorithm, usages }: Key): object => ({ type, algorithm, usages });

export async function importWebKey(_run: Run, key: WebKey, isExtractable: boolean): Promise<object> {
  const algorithm = screened('import', key.algorithm);
  return factsOf(await subtle.importKey(key.format, keyData(key), algorithm, isExtractable, key.usages));
}

export const exportWebKey = async (_run: Run, format: string, key: WebKey): Promise<unknown> =>
  subtle.exportKey(format, await restore(key));

/** Gives a secret key, or a public key and its private key. */
export async function generateWebKey(run: Run, given: WebAlgorithm, usages: string[]): Promise<object[]> {
  const algorithm = screened('generate', given);
  const { name, length, modulusLength, publicExponent } = algorithm;
  if (name === 'HMAC') size(Number(length) / 8, 'A key');
  if (name.startsWith('RSA') && publicExponent instanceof Uint8Array) {
    try {
      screenNewRsaKey(modulusLength, Number(`0x0${Buffer.from(publicExponent).toString('hex')}`));
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      throw code === 'ERR_OUT_OF_RANGE' ? new DOMException(message, 'OperationError') : error;
    }
  }
  const made = await onThreadPool(run, () =>
    subtle.generateKey<Key | webcrypto.CryptoKeyPair>(algorithm, true, usages),
  );
  if (!made) return [];
  const exported = ('privateKey' in made ? [made.publicKey, made.privateKey] : [made]).map(async (key) => {
    const format = FORMATS[key.type];
    return { ...factsOf(key), format, data: new Uint8Array(await subtle.exportKey<ArrayBuffer>(format, key)) };
  });
  return Promise.all(exported);
}

/** Node's Web Crypto has AES-KW only inside `wrapKey` and `unwrapKey`, and the guest composes those itself. */
async function wrapBytes(method: string, key: Key, data: Buffer): Promise<ArrayBuffer> {
  const secret = new Uint8Array(await subtle.exportKey<ArrayBuffer>('raw', key));
  const create = method === 'encrypt' ? createCipheriv : createDecipheriv;
  const cipher = create(`id-aes${secret.length * 8}-wrap`, secret, KEY_WRAP_IV);
  const input = bytesOf(data, 'A wrapped key');
  try {
    if (input.length === 0) throw new RangeError('No data');
    return Uint8Array.from(Buffer.concat([cipher.update(input), cipher.final()])).buffer;
  } catch {
    throw new DOMException('The operation failed for an operation-specific reason', 'OperationError');
  }
}

/** `sign`, `verify`, `encrypt` or `decrypt`, of the message that the sink has gathered. */
export async function useWebKey(
  run: Run,
  sink: Sink,
  pieces: Piece[],
  method: 'sign' | 'verify' | 'encrypt' | 'decrypt',
  given: WebAlgorithm,
  webKey: WebKey,
  signature?: Uint8Array,
): Promise<unknown> {
  const data = messageOf(run, sink, pieces);
  if (data.length > MAX_DATA_BYTES) throw overLimit('The data of one call', `${MAX_DATA_BYTES} bytes`);
  if (!['sign', 'verify', 'encrypt', 'decrypt'].includes(method)) throw new TypeError('No such operation');
  const algorithm = screened(method.endsWith('crypt') ? 'wrap' : 'sign', given);
  const key = await restore(webKey);
  if (algorithm.name === 'AES-KW') return wrapBytes(method, key, data);
  const inputs = method === 'verify' ? [bytesOf(signature as Uint8Array, 'A signature'), data] : [data];
  return onThreadPool(run, () => subtle[method](algorithm, key, ...inputs));
}

export async function deriveWebBits(
  run: Run,
  given: WebAlgorithm,
  webKey: WebKey,
  length: number | null,
): Promise<unknown> {
  const algorithm = screened('derive', given);
  const bits = length === null ? null : length >>> 0;
  const keyBytes = size((bits ?? 0) / 8, 'A derived key');
  const { name, hash, salt, iterations } = algorithm;
  if (algorithm.public) algorithm.public = await restore(algorithm.public as WebKey);
  const key = await restore(webKey);
  const isCostly = name === 'PBKDF2' && hash && salt instanceof Uint8Array && Number(iterations) < 2 ** 32;
  const digest = (hash as WebAlgorithm | undefined)?.name.toLowerCase() as string;
  const ms = isCostly ? pbkdf2Ms(digest, salt.length, Number(iterations), keyBytes) : 0;
  return ifAffordable(run, ms, () => subtle.deriveBits(algorithm, key, bits));
}
