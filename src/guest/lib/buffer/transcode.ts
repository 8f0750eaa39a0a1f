/** The work of `buffer.transcode`. A character that the target encoding lacks becomes `?`, as in Node. */
import { coded } from '../shared/errors.js';
import { encodingFor, findEncoding, utf8, utf16le } from './encodings.js';

/** The encodings that it takes, each with the characters that it lacks. */
const LACKS = new Map([
  [encodingFor('ascii'), /[^\0-\x7f]/gu],
  [encodingFor('latin1'), /[^\0-\xff]/gu],
  [utf8, undefined],
  [utf16le, undefined],
]);

export function transcodeBytes(bytes: Uint8Array, from: unknown, to: unknown): Uint8Array {
  if (bytes.length === 0) return bytes;
  const [source, target] = [findEncoding(from), findEncoding(to)];
  if (!source || !target || !LACKS.has(source) || !LACKS.has(target))
    throw coded(new Error('Unable to transcode Buffer [U_ILLEGAL_ARGUMENT_ERROR]'), 'U_ILLEGAL_ARGUMENT_ERROR');
  const text = source.toText(bytes);
  const lacks = LACKS.get(target);
  return target.toBytes(lacks ? text.replace(lacks, '?') : text);
}
