/** Encoding in Node, where a Buffer turns bytes into text many times faster than a guest can. */
import { type EncodeOptions, encode } from './encode.js';
import type { Wire } from './format.js';

const latin1 = (buffer: ArrayBufferLike, offset: number, length: number): string =>
  Buffer.from(buffer, offset, length).toString('latin1');

export const encodeInNode = (value: unknown, name: string, onFunction?: EncodeOptions['onFunction']): Wire =>
  encode(value, { name, onFunction, latin1 });
