/**
 * The audit's plan: how to reach every built-in, and which of its properties to check. Finding that out takes a
 * descriptor for each of 3,000 properties, and ten milliseconds. All new contexts with the same flags are alike, so it
 * is found once in a worker and written as text, and each later context only follows it.
 */
import {
  charCodeAt,
  getOwnPropertyDescriptor,
  getPrototypeOf,
  isObject,
  ownKeys,
  parse,
  uncurry,
} from '../../protocol/primordials.js';
import { wrapped } from '../trip-wire.js';
import { samples } from './intrinsics.js';

/** Objects are numbered in the order in which they are reached: the samples, the global object, and so on. */
enum Step {
  /** These concern the object in hand, and the key whose number is the operand. Compare its value after each run. */
  Compare,
  /** That, and its value is the next object. */
  CompareAndFollow,
  /** These only give the next object: the value, an accessor's function, the prototype, or what a trip-wire wraps. */
  Value,
  Getter,
  Setter,
  Prototype,
  Wrapped,
  /** Takes in hand the object whose number is the operand. */
  Open,
}

/** A step is one character: its operand, and then these bits for its kind. */
const STEP_BITS = 3;
const STEP_MASK = 2 ** STEP_BITS - 1;

interface Route {
  steps: string;
  keys: Key[];
  objectCount: number;
  propertyCount: number;
  /** The objects that are left out of the search for enumerable properties, and those that have some from the start. */
  skipped: number[];
  irregular: number[];
}

/** A string, or in a list the name of a well-known symbol. */
type Key = string | [string];

/** The route as JSON; a line end; and as JSON the object and key of each property whose deletion no comparison would show. */
export type AuditPlan = string;

const SYMBOLS = Symbol as unknown as Record<string, symbol>;
const legacy = Object.prototype as unknown as Record<string, (key: PropertyKey) => unknown>;

function writeKey(key: PropertyKey): Key {
  if (typeof key !== 'symbol') return `${key}`;
  const name = Object.getOwnPropertyNames(Symbol).find((each) => SYMBOLS[each] === key);
  if (name === undefined) throw new TypeError(`A built-in has the key ${key.toString()}, which is not well known`);
  return [name];
}

/** The properties of `Symbol` can be neither changed nor deleted, so this is safe after a run too. */
const readKey = (key: unknown): PropertyKey =>
  typeof key === 'string' ? key : (SYMBOLS[(key as [string])[0]] as symbol);

/** Finds every object that all runs in a context share. It runs before any snippet, so built-ins can be trusted. */
export function makePlan(): AuditPlan {
  const objects = [...samples(), globalThis] as object[];
  const globalIndex = objects.length - 1;
  const found = new Set<unknown>([globalThis]);
  const route: Route = { steps: '', keys: [], objectCount: 0, propertyCount: 0, skipped: [], irregular: [] };
  const deletable: unknown[] = [];
  const keyNumbers = new Map<PropertyKey, number>();
  const write = (step: Step, operand: number): void => {
    if (operand >= 2 ** (16 - STEP_BITS)) throw new RangeError('There are too many built-ins');
    route.steps += String.fromCharCode((operand << STEP_BITS) | step);
  };

  for (const [index, object] of objects.entries()) {
    const isNew = (value: unknown): boolean =>
      isObject(value) && !found.has(value) && !!found.add(value) && !!objects.push(value);
    let isOpen = false;
    const add = (step: Step, key: PropertyKey = ''): void => {
      if (!isOpen) write(Step.Open, index);
      isOpen = true;
      if (!keyNumbers.has(key)) keyNumbers.set(key, route.keys.push(writeKey(key)) - 1);
      write(step, keyNumbers.get(key) as number);
      if (step < Step.Value) route.propertyCount++;
    };
    const parent = getPrototypeOf(object);
    if (isNew(parent)) add(Step.Prototype);
    if (isNew(wrapped.get(object))) add(Step.Wrapped);
    // A sample is no built-in, and a trip-wire passes its properties on to the built-in that it wraps.
    const isAudited = index >= globalIndex && !wrapped.has(object);
    let hasEnumerable = false;
    for (const key of ownKeys(object)) {
      const { value, get, set, writable, enumerable, configurable } = getOwnPropertyDescriptor(
        object,
        key,
      ) as PropertyDescriptor;
      if (isNew(get)) add(Step.Getter, key);
      if (isNew(set)) add(Step.Setter, key);
      if (!isAudited) continue;
      if (isNew(value)) add(writable ? Step.CompareAndFollow : Step.Value, key);
      else if (writable) add(Step.Compare, key);
      hasEnumerable ||= enumerable === true;
      const showsInValue = writable && value !== undefined && !(parent && key in parent);
      if (configurable && !showsInValue) deletable.push(index, writeKey(key));
    }
    // The scrub deals with the global object's enumerable properties.
    if (!isAudited || index === globalIndex || hasEnumerable) route.skipped.push(index);
    if (index !== globalIndex && hasEnumerable) route.irregular.push(index);
  }
  route.objectCount = objects.length;
  return `${JSON.stringify(route)}\n${JSON.stringify(deletable)}`;
}

export interface Followed {
  /** Every built-in, by its number. */
  objects: (object | undefined)[];
  /** Object, key and value in turn, for each writable property. */
  properties: unknown[];
  skipped: number[];
  irregular: number[];
  /** The JSON of the plan's second line. Few contexts need it. */
  deletable: string;
}

/** It runs cold in every context that is recycled, and whatever it allocates stays in an idle isolate's memory. */
export function followPlan(plan: AuditPlan): Followed {
  const lineEnd = plan.indexOf('\n');
  const { steps, keys, objectCount, propertyCount, skipped, irregular } = parse(plan.slice(0, lineEnd)) as Route;
  const getterOf = uncurry(legacy.__lookupGetter__ as (key: PropertyKey) => unknown);
  const setterOf = uncurry(legacy.__lookupSetter__ as (key: PropertyKey) => unknown);
  const objects: unknown[] = samples();
  const sampleCount = objects.length;
  let reached = sampleCount;
  objects.length = objectCount;
  objects[reached++] = globalThis;
  const properties: unknown[] = new Array(3 * propertyCount);
  let listed = 0;
  let object = {} as Record<PropertyKey, unknown>;
  for (let at = 0; at < steps.length; at++) {
    const code = charCodeAt(steps, at);
    const step = code & STEP_MASK;
    if (step === Step.Open) {
      object = objects[code >> STEP_BITS] as typeof object;
      continue;
    }
    const written = keys[code >> STEP_BITS];
    const key = typeof written === 'string' ? written : readKey(written);
    if (step <= Step.Value) {
      const value = object[key];
      if (step !== Step.Compare) objects[reached++] = value;
      if (step === Step.Value) continue;
      properties[listed++] = object;
      properties[listed++] = key;
      properties[listed++] = value;
    } else if (step === Step.Getter) objects[reached++] = getterOf(object, key);
    else if (step === Step.Setter) objects[reached++] = setterOf(object, key);
    else objects[reached++] = step === Step.Prototype ? getPrototypeOf(object) : wrapped.get(object);
  }
  objects.fill(undefined, 0, sampleCount);
  return { objects: objects as object[], properties, skipped, irregular, deletable: plan.slice(lineEnd + 1) };
}

/** Object and key in turn. It runs after a snippet has, so it calls no built-in that was not captured. */
export function readDeletable(json: string, objects: readonly unknown[]): unknown[] {
  const list = parse(json) as unknown[];
  for (let at = 0; at < list.length; at += 2) {
    list[at] = objects[list[at] as number];
    list[at + 1] = readKey(list[at + 1]);
  }
  return list;
}
