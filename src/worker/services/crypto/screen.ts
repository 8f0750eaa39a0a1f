/**
 * Keeps from OpenSSL the private keys that are slow even to read. Reading is done on the worker's own thread, and a
 * key's author chooses its cost: an encrypted key names its rounds of derivation, and reading a DSA or DH key raises
 * a number to a power of any size.
 */
import { overLimit } from '../arguments.js';

/** An RSA key of 8192 bits fits. */
const MAX_KEY_BYTES = 5000;
export const MAX_JWK_BYTES = 7000;
/** An encrypted RSA key of 4096 bits fits. Its contents cannot be seen beforehand, so only its size bounds its cost. */
const MAX_ENCRYPTED_BYTES = 2600;
/** The most rounds of derivation that an encrypted key may name. OpenSSL's own keys name 2048. */
const MAX_ROUNDS = 100_000;
/** Looking for primes cannot be stopped. It takes about a second for a key of this size, and minutes for twice that. */
const MAX_GENERATED_BITS = 4096;

const INTEGER = 2;
const OBJECT_ID = 6;
const CONSTRUCTED = 0x20;
/** RSA and its schemes; named curves and EC; the Edwards and Montgomery curves; PKCS #5 and #12 encryption. */
const KNOWN_IDS = /^(2a864886f70d0101|2a8648ce3d|2b8104|2b24030302|2b65|2a864886f70d0105|2a864886f70d010c)/;
const PRIVATE_BLOCK = /-----BEGIN [A-Z ]*PRIVATE KEY-----((?:[^-]|-(?!-))*)-----END [A-Z ]*-----/;

export const unsupportedKey = (): Error =>
  Object.assign(new Error('Only RSA, EC, Ed25519, Ed448, X25519 and X448 keys are supported'), {
    code: 'ERR_CRYPTO_UNSUPPORTED_OPERATION',
  });

const unreadable = (): Error =>
  Object.assign(new Error('error:1E08010C:DECODER routines::unsupported'), { code: 'ERR_OSSL_UNSUPPORTED' });

/** The tag and content of each simple value in DER, in order. */
function* values(der: Buffer): Generator<[tag: number, content: Buffer]> {
  for (let at = 0; at + 1 < der.length; ) {
    const tag = der.readUInt8(at++);
    let length = der.readUInt8(at++);
    const digits = length - 0x80;
    if (digits === 0 || digits > 2 || at + digits > der.length || (tag & 31) === 31) throw unreadable();
    if (digits > 0) {
      length = der.readUIntBE(at, digits);
      at += digits;
    }
    if (tag & CONSTRUCTED) continue;
    yield [tag, der.subarray(at, at + length)];
    at += length;
  }
}

export function screenDer(der: Buffer): void {
  if (der.length > MAX_KEY_BYTES) throw overLimit('A private key', `${MAX_KEY_BYTES} bytes`);
  const all = [...values(der)];
  const id = all.find(([tag]) => tag === OBJECT_ID)?.[1].toString('hex');
  if (id !== undefined && !KNOWN_IDS.test(id)) throw unsupportedKey();
  // Any other key begins with its version.
  if (all[0]?.[0] !== OBJECT_ID) return;
  if (der.length > MAX_ENCRYPTED_BYTES) throw overLimit('An encrypted key', `${MAX_ENCRYPTED_BYTES} bytes`);
  // The rounds of PBKDF2, or scrypt's three factors.
  let rounds = 1;
  for (const [tag, content] of all) {
    if (tag === INTEGER) rounds *= Math.max(1, Number(`0x0${content.toString('hex')}`));
  }
  if (rounds > MAX_ROUNDS) throw overLimit('The derivation of an encrypted key', `${MAX_ROUNDS} rounds`);
}

/** Returns all that OpenSSL may see of the text. */
export function screenPem(pem: string): string {
  if (!pem.includes('PRIVATE KEY')) return pem;
  const [block, body] = PRIVATE_BLOCK.exec(pem) ?? [];
  if (block === undefined || body === undefined) throw unreadable();
  if (/^[A-Za-z0-9+/]*=*$/.test(body.replace(/\s+/g, ''))) screenDer(Buffer.from(body, 'base64'));
  // OpenSSL's older encryption has one round, and a header that says so.
  else if (!/^-----BEGIN (RSA|EC) PRIVATE KEY-----\s*Proc-Type: 4,ENCRYPTED/.test(block)) throw unreadable();
  else if (body.length > MAX_ENCRYPTED_BYTES * 1.4) throw overLimit('An encrypted key', `${MAX_ENCRYPTED_BYTES} bytes`);
  return block;
}

export function screenNewRsaKey(modulusLength: unknown, publicExponent: unknown): void {
  if (Number(modulusLength) > MAX_GENERATED_BITS) throw overLimit('A new RSA key', `${MAX_GENERATED_BITS} bits`);
  // With an even exponent no prime would ever do.
  if (publicExponent !== undefined && publicExponent !== 3 && publicExponent !== 65537) {
    throw Object.assign(new RangeError('The public exponent must be 3 or 65537'), { code: 'ERR_OUT_OF_RANGE' });
  }
}
