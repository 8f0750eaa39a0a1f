import { defineProperty, getOwnPropertyDescriptor, mapSet, SafeMap, SafeProxy } from '../protocol/primordials.js';

// biome-ignore lint/suspicious/noExplicitAny: a trap stands for built-ins of every signature
export type Trap = (original: any, self: any, args: any) => any;

/** Each trip-wire → the built-in behind it, which holds any property that a guest puts on it. */
export const wrapped = new SafeMap<object, object>();

/** A proxy keeps the built-in's name, length and native look. Its traps run no guest code of their own. */
export function wrap(original: object, kind: 'apply' | 'construct', trap: Trap): object {
  const wire = new SafeProxy(original, { __proto__: null, [kind]: trap } as object);
  mapSet(wrapped, wire, original);
  return wire;
}

/** Puts a trap on a method or setter, if the engine has it. */
export function tripWire(owner: object | undefined, key: string, trap: Trap): void {
  const descriptor = owner && getOwnPropertyDescriptor(owner, key);
  if (!descriptor) return;
  const part = descriptor.set ? 'set' : 'value';
  defineProperty(owner, key, { [part]: wrap(descriptor[part] as object, 'apply', trap) });
}
