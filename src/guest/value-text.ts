/** The `output` of a value that JSON cannot hold exactly: JSON, with a stand-in for each node of its tree. */
import {
  ArrayPrototype,
  hasOwn,
  indexOf,
  isArray,
  mapGet,
  mapSet,
  SafeDate,
  SafeMap,
  setPrototypeOf,
  slice,
  stringify,
  uncurry,
} from '../protocol/primordials.js';
import { BYTES_MARK, bigIntOf, MARK, Tag } from '../protocol/value/format.js';
import type { Tree } from '../protocol/value/tree.js';
import { random } from './random.js';

type Fields = Record<string | number, unknown>;

interface Walk {
  tree: Tree;
  /** Stands for BYTES_MARK, which `stringify` would escape. It is random, so that no data has it. */
  mark: string;
  /** Characters left for the parts that are longer here than on the wire. */
  room: number;
  /** True of the containers that are being written. Only a tree with repeats has it. */
  open: Map<unknown, boolean> | undefined;
}

const toISOString = uncurry(Date.prototype.toISOString);

const dateText = (time: number): string | null => (time - time === 0 ? toISOString(new SafeDate(time)) : null);

function spend(walk: Walk, characters: number): void {
  walk.room -= characters;
  if (walk.room < 0) throw walk;
}

/** So that `stringify` finds no `toJSON` of the guest's, and filling an array none of its setters. */
function bare<T extends object>(container: T): T {
  if ('toJSON' in container || ArrayPrototype.length > 0) setPrototypeOf(container, null);
  return container;
}

function items(walk: Walk, list: Fields, length: number, start = 0): unknown[] {
  spend(walk, length);
  const shown: unknown[] = bare([]);
  for (let i = 0; i < length; i++) shown[i] = hasOwn(list, start + i) ? show(walk, list[start + i]) : null;
  return shown;
}

function fields(walk: Walk, shown: Fields): Fields {
  for (const key in shown) {
    if (!hasOwn(shown, key)) continue;
    if (walk.open) spend(walk, key.length + 1);
    shown[key] = show(walk, shown[key]);
  }
  return bare(shown);
}

function entries(walk: Walk, list: unknown[]): unknown[] {
  const shown: unknown[] = bare([]);
  for (let i = 0; i < list.length; i += 2) shown[i / 2] = items(walk, list as never, 2, i);
  return shown;
}

function standIn(walk: Walk, node: unknown[]): unknown {
  if (node[1] === Tag.Undefined) return undefined;
  const first = node[2] as never;
  switch (node[1]) {
    case Tag.Number:
      return +first;
    case Tag.BigInt:
      return show(walk, `${bigIntOf(first)}`);
    case Tag.Seen:
      return show(walk, walk.tree.nodes[first]);
    case Tag.SparseArray:
      return items(walk, node[3] as Fields, first);
    case Tag.Date:
      return dateText(first);
    case Tag.RegExp:
      return show(walk, `/${first}/${node[3]}`);
    case Tag.Map:
      return entries(walk, first);
    case Tag.Bytes:
      spend(walk, ((node[4] as number) * 4) / 3);
      return `${walk.mark}${node[3]},${node[4]}${walk.mark}`;
    case Tag.Error:
      return fields(walk, { name: first, message: node[3], ...(node[5] as Fields) });
    case Tag.Boxed:
      return show(walk, first);
    default:
      return items(walk, first, (first as unknown[]).length);
  }
}

function showObject(walk: Walk, part: object): unknown {
  if (!isArray(part)) return fields(walk, { ...part });
  return part.length > 0 && part[0] === MARK ? standIn(walk, part) : items(walk, part as never, part.length);
}

function show(walk: Walk, part: unknown): unknown {
  const { open } = walk;
  if (typeof part !== 'object' || part === null || mapGet(walk.tree.seen, part) !== undefined) {
    // A shared part is written each time, so a small value can have a huge text.
    if (open) spend(walk, stringify(part).length);
    return part;
  }
  if (!open || (isArray(part) && part.length > 1 && part[0] === MARK && part[1] === Tag.Seen))
    return showObject(walk, part);
  if (mapGet(open, part)) return '[Circular]';
  mapSet(open, part, true);
  const shown = showObject(walk, part);
  mapSet(open, part, false);
  return shown;
}

function withBytesMarks(text: string, mark: string): string {
  let marked = '';
  let start = 0;
  for (let at = indexOf(text, mark); at >= 0; at = indexOf(text, mark, start)) {
    marked += slice(text, start, at) + BYTES_MARK;
    start = at + mark.length;
  }
  return marked + slice(text, start);
}

/** No string in JSON can hold this, since its quotes would be escaped. */
const DATE_NODE = `["${MARK}",${Tag.Date},`;

/** Rows with dates are common, and their text is quicker to get from the wire's JSON than from the tree. */
function withDatesAsText(json: string): string {
  let text = '';
  let start = 0;
  for (let at = indexOf(json, DATE_NODE); at >= 0; at = indexOf(json, DATE_NODE, start)) {
    const end = indexOf(json, ']', at);
    const date = dateText(+slice(json, at + DATE_NODE.length, end));
    text += `${slice(json, start, at)}${date === null ? date : `"${date}"`}`;
    start = end + 1;
  }
  return text + slice(json, start);
}

/** `json` is the tree's own. Undefined if the text would be longer than `limit`. */
export function valueText(tree: Tree, json: string, limit: number): string | undefined {
  if (tree.nodeCount === tree.dateCount) {
    const text = withDatesAsText(json);
    return text.length > limit ? undefined : text;
  }
  const hasBytes = tree.viewCount > 0;
  const mark = hasBytes ? `<${random()}>` : '';
  const walk: Walk = { tree, mark, room: limit, open: tree.hasRepeats ? new SafeMap() : undefined };
  try {
    const text = stringify(show(walk, tree.root)) ?? '';
    return text.length > limit ? undefined : hasBytes ? withBytesMarks(text, mark) : text;
  } catch (thrown) {
    if (thrown === walk) return undefined;
    throw thrown;
  }
}
