/** `parseXML`, on fast-xml-parser. */
import { XMLParser } from 'untyped/fast-xml-parser';

const PREDEFINED = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };
const REFERENCE = /&(?:(amp|lt|gt|quot|apos)|#(\d+|x[\da-fA-F]+));/g;

/** A number that stands for no character stays as it was written. */
function replacement(reference: string, name: keyof typeof PREDEFINED | undefined, digits: string): string {
  if (name) return PREDEFINED[name];
  const code = Number(`0${digits}`);
  const isCharacter = code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return isCharacter ? String.fromCodePoint(code) : reference;
}

function nothing(): void {}

/** It ignores the entities that a DOCTYPE declares, with which a small document could grow without end. */
const entityDecoder = {
  decode: (text: string): string => text.replace(REFERENCE, replacement),
  reset: nothing,
  setXmlVersion: nothing,
  addInputEntities: nothing,
};

/** The parser would make numbers of these, and lose the postcode 00123, the phone +4420, the hash 0x1f or the code 12E4. */
const IDENTIFIER_LIKE = /^(?:\+|-?0[\dx]|\d+e\d+$)/i;

/** miniApps scripts expect every reference to stay as it is, and the parser's own idea of a number. */
export function parseXML(xml: unknown, options?: { processEntities?: unknown }): unknown {
  const { miniapps } = libraryHost;
  const defaults = miniapps ? {} : { numberParseOptions: { skipLike: IDENTIFIER_LIKE } };
  const processEntities = !miniapps && (options?.processEntities ?? true);
  return new XMLParser({ ...defaults, ...options, processEntities, entityDecoder }).parse(xml);
}
