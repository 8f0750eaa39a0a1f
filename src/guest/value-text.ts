/** The `output` of a value that JSON cannot hold exactly: JSON, with a stand-in for each node of its tree. */
import {
  hasOwn,
  isArray,
  keys,
  mapGet,
  mapSet,
  SafeDate,
  SafeMap,
  stringify,
  uncurry,
} from '../protocol/primordials.js';
import { BYTES_MARK, bigIntOf, MARK, Tag } from '../protocol/value/format.js';
import type { Tree } from '../protocol/value/tree.js';

type Fields = Record<string | number, unknown>;

interface Walk {
  tree: Tree;
  /** Characters that may still be written. */
  room: number;
  /** True of the parts that are being written. */
  open: Map<unknown, boolean>;
}

const toISOString = uncurry(Date.prototype.toISOString);

/** A part that is shared is written each time, so a small value can have a huge text. */
function count(walk: Walk, text: string, length = text.length): string {
  walk.room -= length + 1;
  if (walk.room < 0) throw walk;
  return text;
}

const json = (walk: Walk, value: unknown): string => count(walk, stringify(value));

function items(walk: Walk, list: Fields, length: number, start = 0): string {
  let text = '';
  for (let i = start; i < start + length; i++) {
    text += (i > start ? ',' : '') + ((hasOwn(list, i) && write(walk, list[i])) || json(walk, null));
  }
  return count(walk, `[${text}]`, 1);
}

function fields(walk: Walk, object: Fields, text = ''): string {
  const names = keys(object);
  for (let i = 0; i < names.length; i++) {
    const field = write(walk, object[names[i] as string]);
    if (field) text += `${text && ','}${json(walk, names[i])}:${field}`;
  }
  return count(walk, `{${text}}`, 1);
}

function entries(walk: Walk, list: unknown[]): string {
  let text = '';
  for (let i = 0; i < list.length; i += 2) text += (text && ',') + items(walk, list as never, 2, i);
  return count(walk, `[${text}]`, 1);
}

function standIn(walk: Walk, node: unknown[]): string {
  if (node[1] === Tag.Undefined) return '';
  const first = node[2] as never;
  switch (node[1]) {
    case Tag.Number:
      return json(walk, +first);
    case Tag.BigInt:
      return json(walk, `${bigIntOf(first)}`);
    case Tag.Seen:
      return write(walk, walk.tree.shadows[first]);
    case Tag.SparseArray:
      return items(walk, node[3] as Fields, first);
    case Tag.Date:
      return json(walk, first - first === 0 ? toISOString(new SafeDate(first)) : null);
    case Tag.RegExp:
      return json(walk, `/${first}/${node[3]}`);
    case Tag.Map:
      return entries(walk, first);
    case Tag.Bytes: {
      const length = (node[4] as number) >>> 0;
      return count(walk, `"${BYTES_MARK}${(node[3] as number) >>> 0},${length}${BYTES_MARK}"`, (length * 4) / 3);
    }
    case Tag.Error:
      return fields(walk, { name: first, message: node[3], ...(node[5] as Fields) });
    case Tag.Boxed:
      return write(walk, first);
    default:
      return items(walk, first, (first as unknown[]).length);
  }
}

/** Empty for `undefined`. */
function write(walk: Walk, part: unknown): string {
  if (typeof part !== 'object' || part === null || mapGet(walk.tree.seen, part) !== undefined) return json(walk, part);
  const tag = isArray(part) && part.length > 0 && part[0] === MARK ? part[1] : undefined;
  // Only a container can lead back to itself.
  if (tag === Tag.Undefined || tag === Tag.Date || tag === Tag.Seen) return standIn(walk, part as unknown[]);
  if (mapGet(walk.open, part)) return json(walk, '[Circular]');
  mapSet(walk.open, part, true);
  let text: string;
  if (tag !== undefined) text = standIn(walk, part as unknown[]);
  else text = isArray(part) ? items(walk, part as never, part.length) : fields(walk, part as Fields);
  mapSet(walk.open, part, false);
  return text;
}

/** Undefined if it would be longer than `limit`. */
export function valueText(tree: Tree, limit: number): string | undefined {
  const walk: Walk = { tree, room: limit, open: new SafeMap() };
  try {
    const text = write(walk, tree.root);
    return text.length > limit ? undefined : text;
  } catch (thrown) {
    if (thrown === walk) return undefined;
    throw thrown;
  }
}
