/** Buffer's encodings. Like Node's, they never fail: what cannot be read is replaced, skipped or cut off. */

import { utf8fromStringLoose, utf8toStringLoose } from 'untyped/@exodus/bytes/utf8.js';
import { coded } from '../shared/errors.js';

export interface Encoding {
  toBytes(text: string): Uint8Array;
  toText(bytes: Uint8Array): string;
  /** The most bytes, up to `room`, that hold only whole characters. */
  fit?(bytes: Uint8Array, room: number): number;
  /** `Buffer.byteLength`, where that does not encode the text. */
  measure?(text: string): number;
}

const CODES_PER_CALL = 8192;

function fromCodes(codes: Uint8Array | Uint16Array): string {
  if (codes.length <= CODES_PER_CALL) return Reflect.apply(String.fromCharCode, undefined, codes);
  let text = '';
  for (let at = 0; at < codes.length; at += CODES_PER_CALL) text += fromCodes(codes.subarray(at, at + CODES_PER_CALL));
  return text;
}

function toCodes<Codes extends Uint8Array | Uint16Array>(text: string, codes: Codes): Codes {
  for (let i = 0; i < text.length; i++) codes[i] = text.charCodeAt(i);
  return codes;
}

const latin1: Encoding = {
  toBytes: (text) => toCodes(text, new Uint8Array(text.length)),
  toText: fromCodes,
  measure: (text) => text.length,
};

/** Node reads only the low byte of each character of hex. */
const narrow = (text: string): string => (/[^\0-\xff]/.test(text) ? fromCodes(latin1.toBytes(text)) : text);

const ascii: Encoding = { ...latin1, toText: (bytes) => fromCodes(bytes.map((byte) => byte & 0x7f)) };

export const utf8: Encoding = {
  toBytes: (text) => utf8fromStringLoose(text),
  toText: (bytes) => utf8toStringLoose(bytes),
  fit(bytes, room) {
    let end = room;
    while (((bytes[end] ?? 0) & 0xc0) === 0x80) end--;
    return end;
  },
};

export const utf16le: Encoding = {
  toBytes: (text) => new Uint8Array(toCodes(text, new Uint16Array(text.length)).buffer),
  // The copy is aligned.
  toText: (bytes) => fromCodes(new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1)),
  fit: (_bytes, room) => room - (room % 2),
  measure: (text) => text.length * 2,
};

const hexValue = (code: number): number => (code & 15) + (code > 57 ? 9 : 0);
const hexCode = (value: number): number => value + (value > 9 ? 87 : 48);

const hex: Encoding = {
  toBytes(given) {
    const text = narrow(given);
    const end = text.search(/[^0-9a-f]/i);
    const bytes = new Uint8Array((end < 0 ? text.length : end) >> 1);
    for (let i = 0; i < bytes.length; i++) {
      bytes[i] = (hexValue(text.charCodeAt(2 * i)) << 4) | hexValue(text.charCodeAt(2 * i + 1));
    }
    return bytes;
  },
  toText(bytes) {
    const { length } = bytes;
    const codes = new Uint8Array(length * 2);
    for (let i = 0; i < length; i++) {
      codes[2 * i] = hexCode((bytes[i] as number) >> 4);
      codes[2 * i + 1] = hexCode((bytes[i] as number) & 15);
    }
    return fromCodes(codes);
  },
  measure: (text) => text.length >> 1,
};

const BASE64 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
const BASE64_URL = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
const PADDING = 61;

/** By character code, for both alphabets: a digit's value plus one. */
let digitValues: Uint8Array | undefined;

function makeDigitValues(): Uint8Array {
  const values = new Uint8Array(256);
  for (const alphabet of [BASE64, BASE64_URL]) for (let i = 0; i < 64; i++) values[alphabet.charCodeAt(i)] = i + 1;
  return values;
}

function fromBase64(text: string): Uint8Array {
  digitValues ??= makeDigitValues();
  const values = digitValues;
  const bytes = new Uint8Array(measureBase64(text));
  let count = 0;
  for (let i = 0, bits = 0, held = 0; i < text.length; i++) {
    const code = text.charCodeAt(i) & 255;
    if (code === PADDING) break;
    const value = values[code] as number;
    if (value === 0) continue;
    bits = (bits << 6) | (value - 1);
    held += 6;
    if (held < 8) continue;
    held -= 8;
    bytes[count++] = bits >> held;
  }
  return count === bytes.length ? bytes : bytes.slice(0, count);
}

function toBase64(bytes: Uint8Array, alphabet: string, pads: boolean): string {
  const { length } = bytes;
  const codes = new Uint8Array(Math.ceil((length * 4) / 3));
  let at = 0;
  let bits = 0;
  let held = 0;
  for (let i = 0; i < length; i++) {
    bits = (bits << 8) | (bytes[i] as number);
    for (held += 8; held >= 6; held -= 6) codes[at++] = alphabet.charCodeAt((bits >> (held - 6)) & 63);
  }
  if (held > 0) codes[at] = alphabet.charCodeAt((bits << (6 - held)) & 63);
  return fromCodes(codes) + (pads ? '='.repeat((3 - (length % 3)) % 3) : '');
}

const measureBase64 = (text: string): number =>
  Math.floor(((text.length - (text.endsWith('==') ? 2 : text.endsWith('=') ? 1 : 0)) * 3) / 4);

const base64: Encoding = {
  toBytes: fromBase64,
  toText: (bytes) => toBase64(bytes, BASE64, true),
  measure: measureBase64,
};
const base64url: Encoding = { ...base64, toText: (bytes) => toBase64(bytes, BASE64_URL, false) };

export function findEncoding(name: unknown): Encoding | undefined {
  switch (`${name}`.toLowerCase()) {
    case 'utf8':
    case 'utf-8':
      return utf8;
    case 'base64':
      return base64;
    case 'base64url':
      return base64url;
    case 'hex':
      return hex;
    case 'latin1':
    case 'binary':
      return latin1;
    case 'ascii':
      return ascii;
    case 'utf16le':
    case 'utf-16le':
    case 'ucs2':
    case 'ucs-2':
      return utf16le;
    default:
      return undefined;
  }
}

export function encodingFor(name: unknown): Encoding {
  const encoding = name === undefined ? utf8 : findEncoding(name);
  if (!encoding) throw coded(new TypeError(`Unknown encoding: ${name}`), 'ERR_UNKNOWN_ENCODING');
  return encoding;
}
