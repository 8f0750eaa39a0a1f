/** Every encoding of the WHATWG standard, for `text`. */
export { normalizeEncoding, TextDecoder, TextEncoder } from 'untyped/@exodus/bytes/encoding.js';
