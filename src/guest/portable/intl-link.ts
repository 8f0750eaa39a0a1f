/** How values cross to the thread's own `Intl`, and answers come back. */
import { type IntlAnswer, Op, Tag } from '../../protocol/portable.js';
import { isObject, parse, stringify } from '../../protocol/primordials.js';
import { thread } from './thread.js';

/** Each of a guest's `Intl` objects → its owner's name and its Settings. */
export const slots = new WeakMap<object, [owner: string, settings: string]>();

/** A list of texts as JSON, whatever `toJSON` a snippet has given arrays. */
const json = (texts: string[]): string => `[${texts.map((text) => stringify(text)).join()}]`;

/** An object counts as its text. */
export function tag(value: unknown): string {
  if (value === undefined) return Tag.Undefined;
  if (value === null) return Tag.Null;
  if (typeof value === 'number') return Tag.Number + (Object.is(value, -0) ? '-0' : value);
  if (typeof value === 'bigint') return Tag.BigInt + value;
  if (typeof value === 'boolean') return Tag.Boolean + value;
  return `${Tag.String}${value}`;
}

/** An object counts as its number, as a `Date` does. */
export const tagAmount = (value: unknown): string => tag(isObject(value) ? (value.valueOf() as unknown) : value);

export const tagList = (values: unknown[]): string => Tag.List + json(values.map(tag));

export function tagLocales(locales: unknown): string {
  if (!isObject(locales) || slots.get(locales)?.[0] === 'Locale') return tag(locales);
  return tagList(Array.prototype.filter.call(locales, () => true));
}

export function tagRecord(record: unknown): string {
  if (!isObject(record)) return tag(record);
  const pairs: string[] = [];
  for (const key in record) {
    const value = (record as Record<string, unknown>)[key];
    if (typeof value !== 'function') pairs.push(json([key, isObject(value) ? `${Tag.Object}${value}` : tag(value)]));
  }
  return `${Tag.Record}[${pairs.join()}]`;
}

export const settingsOf = (locales: string, options: unknown): string => json([locales, tagRecord(options)]);

export function ask(owner: string, settings: string, member: string, ...args: string[]): unknown {
  const answer = parse(thread(Op.Intl, owner, settings, member, ...args) as string) as IntlAnswer;
  if (answer.length < 3) return answer[0];
  throw new (answer[1] === 'RangeError' ? RangeError : TypeError)(answer[2]);
}
