/**
 * QuickJS has no `Intl`, and its local times are wrong near a change of offset. So the thread's own answer for it.
 * This runs on the guest's thread: its time is the guest's, and it holds up no other run.
 */
import { type IntlAnswer, type IntlShape, type Settings, Tag } from '../../../protocol/portable.js';
import { dropped } from '../../garbage.js';

type Members = Record<string, (...args: unknown[]) => unknown>;
type Service = (new (...args: unknown[]) => Members) & Members;

const MAX_INSTANCES = 64;
/** About what ICU holds for a date format, outside the heap. */
const INSTANCE_BYTES = 64 * 1024;

const OWNERS = new Map<string, unknown>(
  Object.getOwnPropertyNames(Intl).map((name) => [name, Reflect.get(Intl, name)]),
);
/** Services are immutable and slow to make. Least recently made first. */
const instances = new Map<string, Members>();
let shape: string | undefined;

export function intlShape(): string {
  shape ??= JSON.stringify(
    [...OWNERS].map(([owner, value]): IntlShape[number] => {
      const { prototype = {}, length, supportedLocalesOf } = value as { prototype?: object; length: number } & Members;
      const members: IntlShape[number][2] = supportedLocalesOf ? [['supportedLocalesOf', 'static', 1]] : [];
      for (const [name, { value: method }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
        if (name !== 'constructor') members.push([name, method ? 'method' : 'getter', method?.length ?? 0]);
      }
      return [owner, length, members];
    }),
  );
  return shape;
}

function untag(tagged: string): unknown {
  const text = tagged.slice(1);
  switch (tagged[0]) {
    case Tag.Number:
      return Number(text);
    case Tag.BigInt:
      return BigInt(text);
    case Tag.String:
      return text;
    case Tag.Boolean:
      return text === 'true';
    case Tag.List:
      return (JSON.parse(text) as string[]).map(untag);
    case Tag.Record:
      return Object.fromEntries((JSON.parse(text) as [string, string][]).map(([key, value]) => [key, untag(value)]));
    case Tag.Object:
      return { toString: () => text };
    case Tag.Null:
      return null;
    default:
      return undefined;
  }
}

function instance(owner: string, settings: string): Members {
  const key = owner + settings;
  let made = instances.get(key);
  if (made) return made;
  made = new (OWNERS.get(owner) as Service)(...(JSON.parse(settings) as Settings).map(untag));
  if (key.length < 4096) instances.set(key, made);
  if (instances.size > MAX_INSTANCES) instances.delete(instances.keys().next().value as string);
  dropped(INSTANCE_BYTES);
  return made;
}

/** A guest can choose the member, so it must be the owner's own and not, say, its constructor. */
function memberOf(target: object, holder: object, name: string): unknown {
  if (name === 'constructor' || !Object.hasOwn(holder, name)) throw new TypeError(`${name} is not a function`);
  return Reflect.get(target, name);
}

/** Where each segment ends, negative unless it is like a word. */
function segmentEnds(segments: Intl.Segments): number[] {
  return Array.from(segments, ({ index, segment, isWordLike }) => (index + segment.length) * (isWordLike ? 1 : -1));
}

function perform(owner: string, settings: string, name: string, args: unknown[]): unknown {
  if (owner === 'primitive') {
    const [self, ...rest] = args;
    if (!name.startsWith('toLocale')) throw new TypeError(`${name} is not a function`);
    dropped(INSTANCE_BYTES);
    return ((settings === 'Date' ? new Date(self as number) : self) as unknown as Members)[name]?.(...rest);
  }
  const service = OWNERS.get(owner) as Service;
  if (!settings) return name ? service.supportedLocalesOf?.(...args) : (service as unknown as Members[string])(...args);
  const made = instance(owner, settings);
  if (!name) return undefined;
  const member = memberOf(made, service.prototype, name);
  const result = typeof member === 'function' ? member.apply(made, args) : member;
  if (name === 'segment') return segmentEnds(result);
  return result instanceof Intl.Locale ? String(result) : result;
}

/**
 * With no `settings` it calls a function of `Intl`, or with a `name` the static method. With no `name` it only
 * constructs. The owner "primitive" calls a `toLocale...` method of the first argument.
 */
export function answerIntl(owner: string, settings: string, name: string, untrustedArgs: string[]): string {
  let answer: IntlAnswer;
  try {
    const value = perform(owner, settings, name, untrustedArgs.map(untag));
    answer = value === undefined ? [] : [value];
  } catch (thrown) {
    answer = [null, (thrown as Error).name, (thrown as Error).message];
  }
  return JSON.stringify(answer);
}

/** `construct` and `UTC` take a date's fields. Any other method takes the time first. */
export function dateMethod(name: string, numbers: number[]): number | string {
  if (name === 'construct') return new Date(...(numbers as [number, number])).getTime();
  if (name === 'UTC') return Date.UTC(...(numbers as [number]));
  if (name === 'isUtc') return Number(process.env.TZ === 'UTC');
  const date = new Date(numbers[0] as number);
  return (memberOf(date, Date.prototype, name) as () => number | string).apply(date, numbers.slice(1) as []);
}
