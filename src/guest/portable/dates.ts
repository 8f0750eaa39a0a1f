/** Local time, date parsing and date text come from the thread's own `Date`, so they are V8's to the letter. */
import { Op } from '../../protocol/portable.js';
import { apply, defineProperty, isObject, setOwn, uncurry } from '../../protocol/primordials.js';
import { named, setMethod } from './members.js';
import { thread } from './thread.js';

const NativeDate = Date;
const { construct } = Reflect;
const { toPrimitive } = Symbol;
const SafeTypeError = TypeError;
export const getTime = uncurry(NativeDate.prototype.getTime);
const setTime = uncurry(NativeDate.prototype.setTime);

const FIELDS = ['FullYear', 'Month', 'Date', 'Hours', 'Minutes', 'Seconds', 'Milliseconds', 'Year'];
const LOCAL_METHODS = [...FIELDS.flatMap((field) => [`get${field}`, `set${field}`]), 'getDay', 'getTimezoneOffset'];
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
  setOwn(StandIn, 'UTC', NativeDate.UTC, false);
  setOwn(NativeDate.prototype, 'constructor', StandIn, false);
  setOwn(globalThis, 'Date', StandIn, false);
}

export function installDates(): void {
  replaceConstructor();
  const prototype = NativeDate.prototype as unknown as Record<string, () => unknown>;
  const isUtc = ask('isUtc', undefined, [], 0) === 1;
  for (const name of isUtc ? TEXT_METHODS : [...TEXT_METHODS, 'toDateString', ...LOCAL_METHODS]) {
    const { length } = prototype[name] as () => unknown;
    const isSetter = name.startsWith('set');
    setMethod(prototype, name, length, (self, args) => {
      const result = ask(name, getTime(self), args, length);
      return isSetter ? setTime(self, result) : result;
    });
  }
}
