/** `crypto`, the global and the module. The worker's `node:crypto` does the work: see src/worker/services/crypto/. */
import { createHash, createHmac, hash } from './crypto/hashes.js';
import { ask, keyed } from './crypto/pieces.js';
import { getRandomValues, randomBytes, randomFillSync, randomInt, randomUUID } from './crypto/random.js';
import { bytesOf } from './shared/bytes.js';
import { callable, coded, invalidType } from './shared/errors.js';
import { later } from './shared/later.js';

type Work = (...args: never[]) => unknown;

/** Loads its library when first called. */
const lazy =
  (name: Exclude<keyof ReturnType<typeof keyed>, 'KeyObject'>): Work =>
  (...args) =>
    (keyed()[name] as Work)(...args);

/** It takes a callback as its last argument. */
const withCallback =
  (work: Work) =>
  (...args: never[]): void =>
    later(callable(args.pop() as never, 'callback'), () => work(...args));

/** It returns its result, unless it is given a callback. */
const withOptionalCallback =
  (work: Work) =>
  (...args: never[]): unknown =>
    (typeof args[args.length - 1] === 'function' ? withCallback(work) : work)(...args);

function timingSafeEqual(first: unknown, second: unknown): boolean {
  const [a, b] = [first, second].map((value, index) => {
    const bytes = bytesOf(value);
    if (bytes) return bytes;
    throw invalidType(`buf${index + 1}`, 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', value);
  }) as [Uint8Array, Uint8Array];
  if (a.length !== b.length) {
    throw coded(new RangeError('Input buffers must have the same byte length'), 'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH');
  }
  let difference = 0;
  for (let i = 0; i < a.length; i++) difference |= (a[i] as number) ^ (b[i] as number);
  return difference === 0;
}

let constants: object | undefined;

export const crypto = {
  createHash,
  createHmac,
  hash,
  createCipheriv: lazy('createCipheriv'),
  createDecipheriv: lazy('createDecipheriv'),
  createSign: lazy('createSign'),
  createVerify: lazy('createVerify'),
  publicEncrypt: lazy('publicEncrypt'),
  publicDecrypt: lazy('publicDecrypt'),
  privateEncrypt: lazy('privateEncrypt'),
  privateDecrypt: lazy('privateDecrypt'),
  createPrivateKey: lazy('createPrivateKey'),
  createPublicKey: lazy('createPublicKey'),
  createSecretKey: lazy('createSecretKey'),
  generateKeyPairSync: lazy('generateKeyPairSync'),
  pbkdf2Sync: lazy('pbkdf2Sync'),
  scryptSync: lazy('scryptSync'),
  hkdfSync: lazy('hkdfSync'),
  pbkdf2: withCallback(lazy('pbkdf2Sync')),
  scrypt: withCallback(lazy('scryptSync')),
  hkdf: withCallback(lazy('hkdfSync')),
  sign: withOptionalCallback(lazy('sign')),
  verify: withOptionalCallback(lazy('verify')),
  randomBytes: withOptionalCallback(randomBytes),
  randomInt: withOptionalCallback(randomInt),
  randomFillSync,
  randomUUID,
  getRandomValues,
  timingSafeEqual,
  getHashes: (): string[] => ask('getHashes'),
  getCiphers: (): string[] => ask('getCiphers'),
  getCurves: (): string[] => ask('getCurves'),
  get KeyObject() {
    return keyed().KeyObject;
  },
  get subtle(): object {
    return libraryHost.library<{ subtle: object }>('subtle').subtle;
  },
  get webcrypto(): object {
    return crypto;
  },
  get constants(): object {
    constants ??= ask<object>('constants');
    return constants;
  },
};

/** Node's has a form of its own for `util.promisify`, since its callback takes both keys. */
function generateKeyPair(...args: never[]): void {
  const callback = callable(args.pop() as unknown as (error: unknown, ...keys: unknown[]) => void, 'callback');
  later(
    (error, pair) => callback(error, ...Object.values(pair ?? {})),
    () => crypto.generateKeyPairSync(...args),
  );
}

// miniApps scripts have none of these.
if (!libraryHost.miniapps) {
  Object.assign(crypto, {
    createECDH: lazy('createECDH'),
    diffieHellman: lazy('diffieHellman'),
    generateKeySync: lazy('generateKeySync'),
    generateKey: withCallback(lazy('generateKeySync')),
    generateKeyPair: Object.assign(generateKeyPair, {
      [Symbol.for('nodejs.util.promisify.custom')]: async (...args: never[]) => crypto.generateKeyPairSync(...args),
    }),
    randomFill: withCallback(randomFillSync),
  });
}

export default crypto;
