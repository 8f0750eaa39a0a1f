/** `Intl` for the portable engine. Its objects hold only what they were made with, and the thread's own do the work. */
import { type IntlShape, Op } from '../../protocol/portable.js';
import { defineProperty, isObject, parse, setOwn } from '../../protocol/primordials.js';
import { ask, settingsOf, slots, tag, tagAmount, tagList, tagLocales, tagRecord } from './intl-link.js';
import { makeSegments } from './intl-segments.js';
import { named, setMethod } from './members.js';
import { thread } from './thread.js';

/** The function that wraps the bundle returns this. */
declare var EXPORTS: Locales;
export type Locales = typeof locales;

type Constructor = new (...args: unknown[]) => object;

/** They can be called without `new`. */
const OLD_SERVICES = ['Collator', 'DateTimeFormat', 'NumberFormat'];
/** Getters that give a function which is bound to its service, with its length. */
const BOUND = new Map([
  ['format', 1],
  ['compare', 2],
]);

const tagText = (value: unknown): string => tag(`${value}`);

function tagItems(list: unknown): string {
  const items = list === undefined ? [] : [...(list as unknown[])];
  const stranger = items.findIndex((item) => typeof item !== 'string');
  if (stranger >= 0) throw new TypeError(`Iterable yielded ${String(items[stranger])} which is not a string`);
  return tagList(items);
}

/** How each service takes its arguments, where they are not amounts. */
const ARGUMENTS = new Map<string, (value: unknown) => string>([
  ['Collator', tagText],
  ['DisplayNames', tagText],
  ['DurationFormat', tagRecord],
  ['ListFormat', tagItems],
]);

function makeService(owner: string, length: number, members: IntlShape[number][2]): Constructor {
  function Service(this: object, ...[given, options]: unknown[]): object {
    if (!new.target && !OLD_SERVICES.includes(owner)) throw new TypeError(`Constructor Intl.${owner} requires 'new'`);
    const self = new.target ? this : Object.create(prototype);
    const settings = settingsOf(owner === 'Locale' ? tag(given) : tagLocales(given), options);
    ask(owner, settings, '');
    slots.set(self, [owner, settings]);
    return self;
  }
  const { prototype } = Service;
  const Made = named(Service, owner, length) as unknown as Constructor;
  defineProperty(Service, 'prototype', { writable: false });
  defineProperty(prototype, Symbol.toStringTag, { value: `Intl.${owner}`, configurable: true });

  const settingsFor = (self: unknown, name: string): string => {
    const slot = isObject(self) ? slots.get(self) : undefined;
    if (slot?.[0] === owner) return slot[1];
    throw new TypeError(`Method Intl.${owner}.prototype.${name} called on an incompatible receiver`);
  };
  const call = (self: unknown, name: string, args: unknown[]): unknown => {
    const settings = settingsFor(self, name);
    if (name === 'segment') {
      const input = `${args[0]}`;
      const { granularity } = ask(owner, settings, 'resolvedOptions') as { granularity: string };
      return makeSegments(input, ask(owner, settings, name, tag(input)) as number[], granularity === 'word');
    }
    const result = ask(owner, settings, name, ...args.map((arg) => (ARGUMENTS.get(owner) ?? tagAmount)(arg)));
    return name === 'maximize' || name === 'minimize' ? new Made(result) : result;
  };

  const bound = new WeakMap<object, unknown>();
  const read = (self: object, name: string): unknown => {
    const arity = BOUND.get(name);
    if (!arity) return call(self, name, []);
    settingsFor(self, name);
    const fn = (a: unknown, b: unknown): unknown => call(self, name, arity === 1 ? [a] : [a, b]);
    if (!bound.has(self)) bound.set(self, named(fn, '', arity));
    return bound.get(self);
  };

  for (const [name, kind, arity] of members) {
    if (kind === 'method') setMethod(prototype, name, arity, (self, args) => call(self, name, args.slice(0, 2)));
    else if (kind === 'static') {
      setMethod(Service, name, arity, (_self, args) => ask(owner, '', name, tagLocales(args[0]), tagRecord(args[1])));
    } else {
      const { get } = {
        get(): unknown {
          return read(this, name);
        },
      };
      defineProperty(prototype, name, { get: named(get, `get ${name}`, 0), configurable: true });
    }
  }
  return Made;
}

function receiver(self: unknown, name: string): string {
  if (self === undefined || self === null) throw new TypeError(`String.prototype.${name} called on null or undefined`);
  return tagText(self);
}

const DEFAULTS = settingsOf(tag(undefined), undefined);
const settingsFrom = (given: unknown, options: unknown): string =>
  given === undefined && options === undefined ? DEFAULTS : settingsOf(tagLocales(given), options);

/** The lists that are being written, so that one which holds itself ends. */
const open = new Set<object>();

const locales = {
  makeIntl(): object {
    const intl = {};
    defineProperty(intl, Symbol.toStringTag, { value: 'Intl', configurable: true });
    for (const [name, length, members] of parse(thread(Op.IntlShape) as string) as IntlShape) {
      const tagArgument = name === 'getCanonicalLocales' ? tagLocales : tagText;
      if (members.length > 0) setOwn(intl, name, makeService(name, length, members), false);
      else setMethod(intl, name, length, (_self, args) => ask(name, '', '', tagArgument(args[0])));
    }
    return intl;
  },

  formatNumber: (value: number | bigint, args: unknown[]): unknown =>
    ask('NumberFormat', settingsFrom(args[0], args[1]), 'format', tag(value)),

  formatDate: (name: string, time: number, args: unknown[]): unknown =>
    ask('primitive', 'Date', name, tag(time), tagLocales(args[0]), tagRecord(args[1])),

  changeCase: (name: string, self: unknown, args: unknown[]): unknown =>
    ask('primitive', '', name, receiver(self, name), tagLocales(args[0])),

  compare(self: unknown, args: unknown[]): unknown {
    const first = receiver(self, 'localeCompare');
    const second = tagText(args[0]);
    return ask('Collator', settingsFrom(args[1], args[2]), 'compare', first, second);
  },

  formatList(self: unknown, args: unknown[]): string {
    if (self === undefined || self === null) throw new TypeError('Cannot convert undefined or null to object');
    const list = Object(self) as ArrayLike<Date | undefined>;
    if (open.has(list)) return '';
    open.add(list);
    try {
      let text = '';
      for (let i = 0, length = Math.trunc(list.length); i < length; i++) {
        const item = list[i];
        if (i > 0) text += ',';
        if (item !== undefined && item !== null) text += `${item.toLocaleString(args[0] as string, args[1] as never)}`;
      }
      return text;
    } finally {
      open.delete(list);
    }
  },
};

EXPORTS = locales;
