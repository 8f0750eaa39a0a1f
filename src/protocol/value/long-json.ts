/**
 * `JSON.parse`, a slice at a time, for JSON with no white space. The text is cut at commas. Each slice is parsed with
 * the containers around it opened and closed again, and is then added to the containers that it continues.
 */
import { setOwn } from '../primordials.js';
import { MAX_DEPTH } from './format.js';
import { closingQuote, parseJson } from './json.js';

type Container = Record<string | number, unknown>;

/** A container that is open at a cut. `key` is that of the member in hand, if it is an object. */
interface Level {
  container: Container;
  key: string | undefined;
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

function malformed(): never {
  throw new SyntaxError('Malformed value');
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

/** Yields after each `sliceLength` characters or so. A hostile text gives plain data, or throws. */
export function* parseInSlices(untrustedJson: string, sliceLength: number): Generator<void, unknown> {
  if (untrustedJson.length <= sliceLength) return parseJson(untrustedJson);
  const open: number[] = [];
  let levels: Level[] = [];
  let root: Container | undefined;
  for (let start = 0; ; ) {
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
