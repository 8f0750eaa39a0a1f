/** Gives the snippet a `JSON.parse` without V8's fault with escaped keys: see src/protocol/value/json.ts. */
import {
  apply,
  create,
  deleteProperty,
  is,
  isArray,
  isObject,
  keys,
  mapGet,
  mapSet,
  parse,
  SafeMap,
  setOwn,
} from '../protocol/primordials.js';
import { hasEscapedKey, parseJson, parseRenamed } from '../protocol/value/json.js';
import { tripWire } from './trip-wire.js';

type Holder = Record<string, unknown>;
type Reviver = (this: Holder, key: string, value: unknown, context: { source?: string }) => unknown;
/** For each container, and each of its keys that was parsed as a primitive: that value and its source text. */
type Sources = Map<object, Record<string, { value: unknown; source: string } | undefined>>;

/** The language's InternalizeJSONProperty. */
function revive(holder: Holder, key: string, reviver: Reviver, sources: Sources): unknown {
  const value = holder[key];
  if (isObject(value)) {
    const names = isArray(value) ? undefined : keys(value);
    const { length } = names ?? (value as unknown[]);
    for (let i = 0; i < length; i++) {
      const name = names ? (names[i] as string) : `${i}`;
      const revived = revive(value as Holder, name, reviver, sources);
      if (revived === undefined) deleteProperty(value, name);
      else setOwn(value, name, revived);
    }
  }
  const parsed = mapGet(sources, holder)?.[key];
  return apply(reviver, holder, [key, value, parsed && is(parsed.value, value) ? { source: parsed.source } : {}]);
}

function parseAndRevive(json: string, reviver: Reviver): unknown {
  // A syntax error must name its place in the author's text, not in the renamed one.
  parse(json);
  const sources: Sources = new SafeMap();
  const root = parseRenamed(json, (holder, key, value, source) => {
    const fields = mapGet(sources, holder) ?? create(null);
    fields[key] = source === undefined ? undefined : { value, source };
    mapSet(sources, holder, fields);
  });
  return revive({ '': root }, '', reviver, sources);
}

export function installExactJsonParse(): void {
  tripWire(JSON, 'parse', (_original, _self, args: unknown[]) => {
    const json = `${args.length > 0 ? args[0] : undefined}`;
    const reviver = args.length > 1 ? args[1] : undefined;
    if (typeof reviver !== 'function') return parseJson(json);
    return hasEscapedKey(json) ? parseAndRevive(json, reviver as Reviver) : parse(json, reviver as never);
  });
}
