/** A snippet's value as Node's console shows it. The service's tagged JSON is first turned back into the value. */
import { inspect } from 'node-inspect-extracted';
import { makeError, VIEWS } from '../../protocol/value/build.js';
import { fromBase64 } from '../bytes.js';

type Fields = Record<string, unknown>;

const SHOWN = { colors: true, depth: 10, maxArrayLength: 1000, maxStringLength: 100_000, breakLength: 80 };

/** As many as Node shows. */
const BUFFER_BYTES = 50;

/** A browser has no Buffer, so this stands in for one. */
function asBuffer(bytes: Uint8Array): object {
  const shown = Array.from(bytes.subarray(0, BUFFER_BYTES), (byte) => byte.toString(16).padStart(2, '0')).join(' ');
  const more = bytes.length - BUFFER_BYTES;
  return {
    [inspect.custom]: () => `<Buffer ${shown}${more > 0 ? ` ... ${more} more byte${more > 1 ? 's' : ''}` : ''}>`,
  };
}

function fromText(type: string, text: string): unknown {
  if (type === 'number') return Number(text);
  if (type === 'bigint') return text.startsWith('-') ? -BigInt(text.slice(1)) : BigInt(text);
  if (type === 'Date') return new Date(text);
  // It is only to be shown, and this browser may not know its syntax.
  if (type === 'RegExp') return { [inspect.custom]: () => text };
  const { buffer } = fromBase64(text);
  const View = VIEWS[type === 'bytes' ? 'Uint8Array' : type];
  return View ? new View(buffer) : buffer;
}

/** `around` has the containers that hold `json`, the nearest last. A cycle is written as a distance in that list. */
function revive(json: unknown, around: object[]): unknown {
  if (typeof json !== 'object' || json === null) return json;
  const { $glovebox: type, value } = '$glovebox' in json ? (json as Fields) : { $glovebox: 'object', value: json };
  if (type === 'undefined') return undefined;
  if (type === 'cycle') return around.at(-(value as number));
  if (type === 'bytes' && (json as Fields).class === 'Buffer') return asBuffer(fromBase64(value as string));
  if (typeof value === 'string') return fromText(type as string, value);
  if (type === 'Date') return new Date(Number.NaN);
  const fields = value as Fields;
  const made = { Map: new Map(), Set: new Set() }[type as string];
  const container = made ?? (type === 'Error' ? makeError(String(fields.name), '') : fields);
  around.push(container);
  for (const [key, item] of Object.entries(fields)) {
    if (made instanceof Map)
      made.set(...((item as unknown[]).map((part) => revive(part, around)) as [unknown, unknown]));
    else if (made) made.add(revive(item, around));
    else {
      const enumerable = type !== 'Error' || !['name', 'message', 'stack', 'cause', 'errors'].includes(key);
      Object.defineProperty(container, key, { value: revive(item, around), enumerable });
    }
  }
  around.pop();
  return container;
}

/** With ANSI colours. It changes `json`. */
export const valueText = (json: unknown): string => inspect(revive(json, []), SHOWN);
