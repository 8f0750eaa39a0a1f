/** Symmetric ciphers. The guest gives a long text a slice at a time. */
import { type CipherGCM, createCipheriv, createDecipheriv, type DecipherGCM, type Encoding } from 'node:crypto';
import type { Piece } from '../../../protocol/crypto-calls.js';
import type { Run } from '../../run.js';
import { handlesOf } from '../handles.js';
import { bytesOf, name } from './pieces.js';

type Cipher = CipherGCM & DecipherGCM;

const cipherOf = (run: Run, id: number): Cipher => handlesOf(run).get(id);

export function openCipher(
  run: Run,
  decrypts: unknown,
  algorithm: unknown,
  key: Piece,
  iv: Piece | null,
  authTagLength?: number,
): number {
  const create = (decrypts ? createDecipheriv : createCipheriv) as (...args: unknown[]) => object;
  const cipher = create(name(algorithm), bytesOf(key, 'A key'), iv && bytesOf(iv, 'An IV'), {
    authTagLength: authTagLength ?? undefined,
  });
  return handlesOf(run).open(cipher);
}

export const updateCipher = (run: Run, id: number, data: Piece, encoding: unknown): string | Buffer =>
  cipherOf(run, id).update(bytesOf(data, 'The data of one call'), undefined, name(encoding) as Encoding);

/** The last of the output, and the tag if the mode has one. */
export function finishCipher(run: Run, id: number, encoding: unknown): [string | Buffer, Buffer?] {
  const cipher = cipherOf(run, id);
  handlesOf(run).close(id);
  const last = cipher.final(name(encoding) as BufferEncoding);
  try {
    return [last, cipher.getAuthTag()];
  } catch {
    return [last];
  }
}

export const setAutoPadding = (run: Run, id: number, pads: unknown): void =>
  void cipherOf(run, id).setAutoPadding(!!pads);

export const setAuthTag = (run: Run, id: number, tag: Piece): void =>
  void cipherOf(run, id).setAuthTag(bytesOf(tag, 'A tag'));

export function setAAD(run: Run, id: number, data: Piece, plaintextLength: number | null): void {
  cipherOf(run, id).setAAD(
    bytesOf(data, 'Additional data'),
    plaintextLength === null ? undefined : { plaintextLength },
  );
}
