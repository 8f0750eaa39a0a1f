/** Checks of the caller's options. Each throws an error that names the field. */
import { GloveboxError, invalidOption } from './errors.js';

export type Check = (value: unknown, field: string) => void;
/** Names are strings in rows, never property names, so that a minifier cannot rename them along with the caller's. */
export type Fields = ReadonlyArray<readonly [name: string, check: Check, isMisplaced?: true]>;

function show(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, 40));
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  return Array.isArray(value) ? 'an array' : 'an object';
}

export function must(be: string, test: (value: unknown) => boolean): Check {
  return (value, field) => {
    if (!test(value)) throw invalidOption(field, `must be ${be}, not ${show(value)}`);
  };
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(Symbol.iterator in value);

export const anything: Check = () => {};
export const text = must('a string', (value) => typeof value === 'string');
export const flag = must('true or false', (value) => typeof value === 'boolean');
export const callback = must('a function', (value) => typeof value === 'function');
export const record = must('an object', isRecord);
const array = must('an array', Array.isArray);
export const textOrBytes = must(
  'a string or bytes',
  (value) => typeof value === 'string' || value instanceof Uint8Array,
);

export const between = (min: number, max: number): Check =>
  must(`a number from ${min} to ${max}`, (value) => typeof value === 'number' && value >= min && value <= max);

export const integer = (min: number, max: number): Check =>
  must(
    `a whole number from ${min} to ${max}`,
    (value) => Number.isInteger(value) && (value as number) >= min && (value as number) <= max,
  );

export const oneOf = (...names: string[]): Check =>
  must(names.map((name) => `"${name}"`).join(' or '), (value) => names.includes(value as string));

export const listOf =
  (check: Check): Check =>
  (value, field) => {
    array(value, field);
    for (const [index, item] of (value as unknown[]).entries()) check(item, `${field}[${index}]`);
  };

export const recordOf =
  (check: Check): Check =>
  (value, field) => {
    record(value, field);
    for (const [key, item] of Object.entries(value as object)) check(item, `${field}.${key}`);
  };

/** An object with no fields but these. `undefined` counts as not given. */
export function shape(fields: Fields, required: string[] = []): Check {
  const checks = new Map(fields.map(([name, check]) => [name, check]));
  const offered = fields.flatMap(([name, , isMisplaced]) => (isMisplaced ? [] : [name]));
  return (value, field) => {
    record(value, field || 'options');
    const given = value as Record<string, unknown>;
    const prefix = field && `${field}.`;
    for (const name in given) {
      const check = checks.get(name);
      if (!check) throw unknownOption(prefix + name, offered);
      if (given[name] !== undefined) check(given[name], prefix + name);
    }
    if (Object.getPrototypeOf(given) !== Object.prototype) refuseHidden(given, checks.keys(), prefix);
    for (const name of required) {
      if (given[name] === undefined) throw invalidOption(prefix + name, 'is required');
    }
  };
}

/** A getter of a class is not enumerable, so it would be neither checked nor used. */
function refuseHidden(given: object, names: Iterable<string>, prefix: string): void {
  const seen = new Set<string>();
  for (const name in given) seen.add(name);
  for (const name of names) {
    if (name in given && !seen.has(name))
      throw invalidOption(prefix + name, 'must be a plain property, not one of a class');
  }
}

function unknownOption(field: string, known: string[]): GloveboxError {
  return new GloveboxError(
    'GLOVEBOX_UNKNOWN_OPTION',
    `Unknown option ${JSON.stringify(field)}. The options here are: ${[...new Set(known)].join(', ')}. ` +
      'If a minifier renamed it, keep these names out of property mangling.',
    { field },
  );
}
