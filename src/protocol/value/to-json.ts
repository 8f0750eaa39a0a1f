/** Which objects cross as what their `toJSON` gives. It runs in guests too, so it uses only captured built-ins. */
import { apply, hasOwn, isArray, tagOf } from '../primordials.js';

type ToJson = (key: string) => unknown;
type MayHaveToJson = { toJSON?: unknown };

const { isView } = ArrayBuffer;
const dateToJson = Date.prototype.toJSON;
const BUILT_IN_PROTOTYPES = [Object, Array, Map, Set, Error, RegExp, ArrayBuffer, Number, String, Boolean, BigInt].map(
  ({ prototype }) => prototype as MayHaveToJson,
);

/**
 * The `toJSON` that the object or its class defines. Dates and Buffers have one too, and some code adds one to
 * `Map.prototype` or `Array.prototype`, but all of those can cross as themselves.
 */
export function authorsToJson(value: object): ToJson | undefined {
  const { toJSON } = value as MayHaveToJson;
  if (typeof toJSON !== 'function' || toJSON === dateToJson) return undefined;
  if (isView(value) || tagOf(value) === '[object Date]') return undefined;
  for (let i = 0; i < BUILT_IN_PROTOTYPES.length; i++) if (BUILT_IN_PROTOTYPES[i]?.toJSON === toJSON) return undefined;
  return toJSON as ToJson;
}

/** As in JSON, the result's own `toJSON` is neither called nor kept. `toJSON() { return { ...this } }` gives it one. */
export function callToJson(toJson: ToJson, value: object, key: string): unknown {
  const result: unknown = apply(toJson, value, [key]);
  if (typeof result !== 'object' || result === null || isArray(result) || !hasOwn(result, 'toJSON')) return result;
  const { toJSON, ...rest } = result as MayHaveToJson;
  return typeof toJSON === 'function' ? rest : result;
}
