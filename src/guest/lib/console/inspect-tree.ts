/** Writes a value's `InspectTree`. By hand, since a snippet may have given arrays a `toJSON`. */
import { MAX_JSON_ARGUMENT } from '../../../protocol/library-limits.js';
import { isObject, shapeOf } from './shape.js';

/** A cycle goes past this too. */
const MAX_LEVELS = 16;

const quoted = (text: string): string => JSON.stringify(text);

function primitiveJson(value: unknown): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'bigint') return `["BigInt","${value}"]`;
  if (Object.is(value, -0)) return '["Number","-0"]';
  if (typeof value === 'number' && !Number.isFinite(value)) return `["Number","${value}"]`;
  return value === undefined || typeof value === 'symbol' ? `["Text",${quoted(String(value))}]` : `${value}`;
}

/** Undefined if the value has more to it than a tree can say, or is too large. */
export function inspectTreeOf(root: unknown): string | undefined {
  let json = '';
  const write = (text: string): boolean => {
    json += text;
    return json.length <= MAX_JSON_ARGUMENT;
  };
  const list = <Item>(items: Item[], each: (item: Item) => boolean, open = '[', close = ']'): boolean =>
    write(open) && items.every((item, index) => (index === 0 || write(',')) && each(item)) && write(close);

  function add(value: unknown, level: number): boolean {
    if (typeof value === 'string' && value.length > MAX_JSON_ARGUMENT) return false;
    if (!isObject(value)) return write(primitiveJson(value));
    const shape = level < MAX_LEVELS && shapeOf(value, (MAX_JSON_ARGUMENT - json.length) / 2);
    if (!shape) return false;
    const inner = (item: unknown): boolean => add(item, level + 1);
    const fields = (keys: string[]): boolean =>
      list(keys, (key) => write(`${quoted(key)}:`) && inner((value as Record<string, unknown>)[key]), '{', '}');
    if (shape.kind === 'Object' && shape.className === 'Object') return fields(shape.keys);
    write(`["${shape.kind === 'Object' ? 'Instance' : shape.kind}",`);
    switch (shape.kind) {
      case 'Text':
        return write(`${quoted(shape.text)}]`);
      case 'Map':
        return list(shape.entries, (entry) => list(entry, inner)) && write(']');
      case 'Object':
        return fields(shape.keys) && write(`,"${shape.className}"]`);
      case 'Error':
        return fields(shape.keys) && write(`,"${shape.className}",`) && fields(shape.hidden) && write(']');
      default:
        return list(shape.items, inner) && write(']');
    }
  }

  return add(root, 0) ? json : undefined;
}
