/**
 * The fast audit. A guest can change a built-in in four ways, and each has its check:
 *
 * - It assigns to a property that exists: the values of all writable properties are compared.
 * - It adds a property by assignment, or adds or replaces one with a class field, a declaration or a built-in that
 *   fills an object. Such a property is enumerable, and one `Object.assign` finds any. That covers key order too,
 *   which changes only when a key is deleted and added again.
 * - It deletes one: every key is looked up, if any code that can delete has run.
 * - Anything else takes one of the operations in DEFINERS, which carry trip-wires.
 *
 * None of this runs guest code: a guest's getter or proxy can only get onto a built-in's chain past a trip-wire.
 */
import { apply, assign, create, hasOwn, ownKeys, setOwn, uncurry } from '../../protocol/primordials.js';
import { tripWire, wrap } from '../trip-wire.js';
import { makeComparison } from './comparison.js';
import { type AuditPlan, followPlan, readDeletable } from './plan.js';
import { suspectDefinition, suspicion } from './suspicion.js';

/** `giveFastLayout` takes a millisecond and some memory, so only a context that is in steady use gets it. */
const AUDITS_BEFORE_FAST_LAYOUT = 64;

/** Owner, method names, and whether the object that they change is `this` or the first argument. */
const DEFINERS = (): [owner: object, names: string[], target: 'this' | 'first'][] => [
  [Object, ['defineProperty', 'defineProperties', 'setPrototypeOf', 'preventExtensions', 'seal', 'freeze'], 'first'],
  [Reflect, ['defineProperty', 'deleteProperty', 'setPrototypeOf', 'preventExtensions'], 'first'],
  [Error, ['captureStackTrace'], 'first'],
  [Object.prototype, ['__proto__', '__defineGetter__', '__defineSetter__'], 'this'],
  // A proxy passes all of the above on to its target.
  [Proxy, ['revocable'], 'first'],
];

/** An index past the end would be looked up on Array.prototype, where the guest may have put anything. */
const first = (args: unknown[]): unknown => (args.length > 0 ? args[0] : undefined);

export function installTripWires(): void {
  for (const [owner, names, target] of DEFINERS()) {
    for (const name of names) {
      tripWire(owner, name, (original, self, args) => {
        suspectDefinition(target === 'this' ? self : first(args));
        return apply(original, self, args);
      });
    }
  }
  const { construct } = Reflect;
  const guardedProxy = wrap(Proxy, 'construct', (original, args) => {
    suspectDefinition(first(args));
    return construct(original, args);
  });
  setOwn(globalThis, 'Proxy', guardedProxy, false);
}

const isEnumerable = uncurry(Object.prototype.propertyIsEnumerable);

/** For the few built-ins that have enumerable properties from the start. */
function sameKeys(object: object, keys: PropertyKey[], enumerable: boolean[]): boolean {
  const current = ownKeys(object);
  if (current.length !== keys.length) return false;
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i] as PropertyKey;
    if (current[i] !== key || isEnumerable(object, key) !== enumerable[i]) return false;
  }
  return true;
}

/** Records how the built-ins are now. The function that it returns says whether they still are. */
export function makeAudit(plan: AuditPlan): () => boolean {
  const { objects, properties, skipped, irregular: irregularIndexes, deletable: deletableJson } = followPlan(plan);
  suspicion.builtIns = objects;
  const irregular = irregularIndexes.map((index) => {
    const object = objects[index] as object;
    const keys = ownKeys(object);
    return { object, keys, enumerable: keys.map((key) => isEnumerable(object, key)) };
  });
  const added: object = create(null);
  /** The arguments of `Object.assign`, which passes over `undefined`. The first place was a sample's. */
  const bare = objects.slice();
  for (const index of skipped) bare[index] = undefined;
  bare[0] = added;
  const hasSameValues = makeComparison(properties);
  let deletable: unknown[] | undefined;
  let audits = 0;

  function hasEveryKey(): boolean {
    deletable ??= readDeletable(deletableJson, objects);
    for (let i = 0; i < deletable.length; i += 2) {
      if (!hasOwn(deletable[i] as object, deletable[i + 1] as PropertyKey)) return false;
    }
    return true;
  }

  return () => {
    if (suspicion.defined || (suspicion.deletes && !hasEveryKey())) return false;
    suspicion.deletes = false;
    apply(assign, undefined, bare);
    if (ownKeys(added).length > 0) return false;
    for (let i = 0; i < irregular.length; i++) {
      const { object, keys, enumerable } = irregular[i] as (typeof irregular)[number];
      if (!sameKeys(object, keys, enumerable)) return false;
    }
    if (!hasSameValues()) return false;
    if (++audits === AUDITS_BEFORE_FAST_LAYOUT) giveFastLayout(bare);
    return true;
  };
}

/** V8 gives an object a fast layout once it has served as a prototype, and `Object.assign` is quicker with one. */
function giveFastLayout(objects: (object | undefined)[]): void {
  for (const object of objects) if (object && ownKeys(object).length > 2) for (const _ in { __proto__: object }) break;
}
