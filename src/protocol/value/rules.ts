/** The options of an encoding, as both walks over a value follow them. It runs in guests too. */
import { hasOwn, mapGet, mapSet, SafeMap } from '../primordials.js';
import { authorsToJson, callToJson } from './to-json.js';

export interface EncodeOptions {
  /** What the value is called in an error, such as `params`. */
  name: string;
  /** A host's stacks hold its paths, so only guests send them. */
  stacks?: boolean;
  /** Numbers a function. Without this, a function is an error. */
  onFunction?: (fn: (...args: unknown[]) => unknown, owner: unknown, name: string) => number;
  /** An object that has a `toJSON` is written as what that gives. `structuredClone` and the services do without. */
  callsToJson?: boolean;
  /** Without this, a Buffer is written as a Uint8Array. */
  isBuffer?: (view: ArrayBufferView) => boolean;
}

export interface Rules {
  name: string;
  stacks: boolean;
  onFunction: EncodeOptions['onFunction'];
  callsToJson: boolean;
  isBuffer: EncodeOptions['isBuffer'];
  /** What each `toJSON` has given, so that shared parts stay shared and a cycle ends. */
  replacements: Map<object, { value: unknown }> | undefined;
}

/** Only own options count, since a guest may have added their names to Object.prototype. */
export const rulesOf = (options: EncodeOptions): Rules => ({
  name: options.name,
  stacks: hasOwn(options, 'stacks') && options.stacks === true,
  onFunction: hasOwn(options, 'onFunction') ? options.onFunction : undefined,
  callsToJson: hasOwn(options, 'callsToJson') && options.callsToJson === true,
  isBuffer: hasOwn(options, 'isBuffer') ? options.isBuffer : undefined,
  replacements: undefined,
});

/** What crosses in the place of an object that has a `toJSON`. */
export function replaced(rules: Rules, value: object, depth: number, key: string | number): unknown {
  // Among the `globals` themselves, `toJSON` is a name like any other.
  const isGlobals = depth === 0 && rules.onFunction !== undefined;
  const toJson = rules.callsToJson && !isGlobals && authorsToJson(value);
  if (!toJson) return value;
  rules.replacements ??= new SafeMap();
  const replacement = mapGet(rules.replacements, value) ?? { value: callToJson(toJson, value, `${key}`) };
  mapSet(rules.replacements, value, replacement);
  return replacement.value;
}
