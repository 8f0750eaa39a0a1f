/**
 * Local time, date parsing, date text and the setters come from the thread's own `Date`, so they are V8's to the letter.
 * QuickJS's own setters leave a date as it was when an argument is NaN.
 */
import { Op } from '../../protocol/portable.js';
import { apply, defineProperty, is, isObject, setOwn, uncurry } from '../../protocol/primordials.js';
import { named, setMethod } from './members.js';
import { thread } from './thread.js';

const NativeDate = Date;
const { construct } = Reflect;
const { toPrimitive } = Symbol;
const SafeTypeError = TypeError;
export const getTime = uncurry(NativeDate.prototype.getTime);
const setTime = uncurry(NativeDate.prototype.setTime);

const FIELDS = ['FullYear', 'Month', 'Date', 'Hours', 'Minutes', 'Seconds', 'Milliseconds'];
const SETTERS = [...FIELDS.flatMap((field) => [`set${field}`, `setUTC${field}`]), 'setYear'];
/** QuickJS works in UTC, so its own serve in that zone. */
const LOCAL_GETTERS = [
  ...FIELDS.map((field) => `get${field}`),
  'getYear',
  'getDay',
  'getTimezoneOffset',
  'toDateString',
];
/** They name the zone, which QuickJS does not, even in UTC. */
const TEXT_METHODS = ['toString', 'toTimeString'];

/** Converts the first `count` arguments in order, as `Date` does. */
function ask(name: string, time: number | undefined, args: unknown[], count: number): number {
  const list: Record<number, unknown> & { length: number } = {
    __proto__: null,
    0: Op.Date,
    1: name,
    length: 2,
  } as never;
  if (time !== undefined) list[list.length++] = time;
  for (let i = 0; i < args.length && i < count; i++) list[list.length++] = +(args[i] as number);
  return apply(thread, undefined, list as never) as number;
}

const parse = (text: unknown): number => thread(Op.Date, 'parse', `${text}`) as number;

/** The language's ToPrimitive, with no hint. */
function primitive(value: Record<PropertyKey, unknown>): unknown {
  const exotic = value[toPrimitive];
  const isExotic = exotic !== undefined && exotic !== null;
  for (let step = 0; step < (isExotic ? 1 : 2); step++) {
    const method = isExotic ? exotic : value[step === 0 ? 'valueOf' : 'toString'];
    if (!isExotic && typeof method !== 'function') continue;
    const result = apply(method as () => unknown, value, isExotic ? ['default'] : []);
    if (!isObject(result)) return result;
  }
  throw new SafeTypeError('Cannot convert object to primitive value');
}

function timeOf(given: unknown): unknown {
  let value = given;
  if (isObject(value)) {
    try {
      return getTime(value);
    } catch {
      value = primitive(value as never);
    }
  }
  return typeof value === 'string' ? parse(value) : value;
}

function replaceConstructor(): void {
  function StandIn(...args: unknown[]): unknown {
    if (!new.target) return ask('toString', getTime(new NativeDate()), [], 0);
    if (args.length === 0) return construct(NativeDate, args, new.target);
    return construct(
      NativeDate,
      [args.length > 1 ? ask('construct', undefined, args, 7) : timeOf(args[0])],
      new.target,
    );
  }
  defineProperty(named(StandIn, 'Date', 7), 'prototype', { value: NativeDate.prototype, writable: false });
  setOwn(StandIn, 'now', NativeDate.now, false);
  setMethod(StandIn, 'parse', 1, (_self, args) => parse(args[0]));
  setMethod(StandIn, 'UTC', 7, (_self, args) => ask('UTC', undefined, args, 7));
  setOwn(NativeDate.prototype, 'constructor', StandIn, false);
  setOwn(globalThis, 'Date', StandIn, false);
}

export function installDates(): void {
  replaceConstructor();
  const prototype = NativeDate.prototype as unknown as Record<string, () => unknown>;
  const isUtc = ask('isUtc', undefined, [], 0) === 1;
  for (const name of isUtc ? TEXT_METHODS : [...TEXT_METHODS, ...LOCAL_GETTERS])
    setMethod(prototype, name, 0, (self) => ask(name, getTime(self), [], 0));
  for (const name of SETTERS) {
    const { length } = prototype[name] as () => unknown;
    const setsYear = name.endsWith('Year');
    setMethod(prototype, name, length, (self, args) => {
      const before = getTime(self);
      const after = ask(name, before, args, length);
      // Only a year makes an invalid date valid. Any other setter leaves it alone, even if an argument has changed it.
      return setsYear || !is(before, 0 / 0) ? setTime(self, after) : after;
    });
  }
}
