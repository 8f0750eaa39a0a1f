/**
 * `JSON.parse`, a slice at a time, for JSON with no white space. The text is cut at commas. Each slice is parsed with
 * the containers around it opened and closed again, and is then added to the containers that it continues.
 */
import { setOwn } from '../primordials.js';
import { malformed } from './build.js';
import { MAX_DEPTH } from './format.js';
import { closingQuote, parseJson } from './json.js';

type Container = Record<string | number, unknown>;

/** A container that is open at a cut. `key` is that of the member in hand, if it is an object. */
interface Level {
  container: Container;
  key: string | undefined;
}

interface Slice {
  cut: number;
  piece: Container;
}

/** A node and its contents take two levels for each of the value's. */
const MAX_OPEN = 2 * MAX_DEPTH + 2;
const IN_ARRAY = -1;

enum Code {
  Quote = 34,
  Comma = 44,
  OpenArray = 91,
  CloseArray = 93,
  OpenObject = 123,
  CloseObject = 125,
}

/**
 * The first comma from `earliest` on, or the end. It keeps `open` up to date: for each container, IN_ARRAY or where
 * the object's member in hand starts.
 */
function nextCut(json: string, start: number, earliest: number, open: number[]): number {
  for (let at = start; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === Code.Quote) {
      at = closingQuote(json, at);
      if (at < 0) malformed();
    } else if (code === Code.Comma) {
      if (at >= earliest) return at;
      if (open[open.length - 1] !== IN_ARRAY) open[open.length - 1] = at + 1;
    } else if (code === Code.CloseArray || code === Code.CloseObject) open.pop();
    else if (code === Code.OpenArray || code === Code.OpenObject) {
      if (open.push(code === Code.OpenArray ? IN_ARRAY : at + 1) > MAX_OPEN) malformed();
    }
  }
  return json.length;
}

/** Only an own part: with a repeated key, a hostile text could otherwise lead to a prototype. */
function inner(outer: Container, key: string | number): Container {
  const part = Object.hasOwn(outer, key) ? outer[key] : undefined;
  return typeof part === 'object' && part !== null ? (part as Container) : malformed();
}

function merge(levels: Level[], parsed: Container): void {
  let piece = parsed;
  for (const [depth, { container, key }] of levels.entries()) {
    const isInnermost = depth === levels.length - 1;
    if (Array.isArray(container) && Array.isArray(piece)) {
      for (let i = isInnermost ? 0 : 1; i < piece.length; i++) container.push(piece[i]);
    } else {
      for (const name of Object.keys(piece)) if (isInnermost || name !== key) setOwn(container, name, piece[name]);
    }
    if (!isInnermost) piece = inner(piece, key ?? 0);
  }
}

function levelsAt(json: string, open: number[], root: Container): Level[] {
  const levels: Level[] = [];
  for (const start of open) {
    const outer = levels.at(-1);
    levels.push({
      container: outer ? inner(outer.container, outer.key ?? (outer.container.length as number) - 1) : root,
      key: start === IN_ARRAY ? undefined : JSON.parse(json.slice(start, closingQuote(json, start) + 1)),
    });
  }
  return levels;
}

const opening = ({ key }: Level, depth: number, { length }: Level[]): string =>
  key === undefined ? '[' : depth === length - 1 ? '{' : `{${JSON.stringify(key)}:`;

/** How much of an item's start is looked for, to find another like it. */
const SAMPLE_LENGTH = 24;

/**
 * Most long values are a list of like items, and there a cut can be guessed without reading up to it: the next place
 * where a comma is followed by what the item at `start` begins with. The parser checks the guess, since a slice that
 * ends inside a string or in other containers does not parse. One that ends in a later list of the same shape does, but
 * has more than the one member in hand in some outer container.
 */
function guessSlice(json: string, start: number, length: number, levels: Level[]): Slice | undefined {
  const innermost = levels.at(-1);
  if (!innermost || innermost.key !== undefined) return undefined;
  const sample = /^(?:\{"[^"]*":|[["])?/.exec(json.slice(start, start + SAMPLE_LENGTH))?.[0];
  const found = json.slice(start + length, start + 2 * length).indexOf(`,${sample}`);
  if (found < 0) return undefined;
  const cut = start + length + found;
  try {
    const closing = levels.reduceRight((text, { key }) => text + (key === undefined ? ']' : '}'), '');
    const piece = parseJson(levels.map(opening).join('') + json.slice(start, cut) + closing) as Container;
    let outer = piece;
    for (const { key } of levels.slice(0, -1)) {
      if (Object.keys(outer).length !== 1) return undefined;
      outer = inner(outer, key ?? 0);
    }
    return { cut, piece };
  } catch {
    return undefined;
  }
}

/** Yields after each `sliceLength` characters or so. A hostile text gives plain data, or throws. */
export function* parseInSlices(untrustedJson: string, sliceLength: number): Generator<void, unknown> {
  if (untrustedJson.length <= sliceLength) return parseJson(untrustedJson);
  const open: number[] = [];
  let levels: Level[] = [];
  let root: Container | undefined;
  // A wrong guess costs as much as two right ones save.
  let credit = 6;
  for (let start = 0; ; ) {
    const guessed = credit > 0 ? guessSlice(untrustedJson, start, sliceLength, levels) : undefined;
    credit += guessed ? 1 : credit > 0 ? -2 : 0;
    if (guessed) {
      merge(levels, guessed.piece);
      start = guessed.cut + 1;
      yield;
      continue;
    }
    const cut = nextCut(untrustedJson, start, start + sliceLength, open);
    const isLast = cut === untrustedJson.length;
    if (isLast !== (open.length === 0)) malformed();
    const closing = open.reduceRight((text, member) => text + (member === IN_ARRAY ? ']' : '}'), '');
    const piece = parseJson(levels.map(opening).join('') + untrustedJson.slice(start, cut) + closing) as Container;
    merge(levels, piece);
    root ??= piece;
    if (isLast) return root;
    levels = levelsAt(untrustedJson, open, root);
    start = cut + 1;
    if (open.at(-1) !== IN_ARRAY) open[open.length - 1] = start;
    yield;
  }
}
