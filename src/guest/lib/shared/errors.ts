/** Errors for bad arguments, with Node's classes and codes. */

export const coded = <E extends Error>(error: E, code: string): E => Object.assign(error, { code });

function describe(value: unknown): string {
  if (value === null || value === undefined) return `${value}`;
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'object') return `an instance of ${value.constructor?.name ?? 'Object'}`;
  if (typeof value !== 'string') return `type ${typeof value} (${String(value)})`;
  return `type string ('${value.length > 28 ? `${value.slice(0, 25)}...` : value}')`;
}

/** `expected` follows "must be", as in "of type string". */
export const invalidType = (name: string, expected: string, value: unknown): TypeError =>
  coded(
    new TypeError(`The "${name}" argument must be ${expected}. Received ${describe(value)}`),
    'ERR_INVALID_ARG_TYPE',
  );

export const outOfRange = (name: string, range: string, value: unknown): RangeError =>
  coded(
    new RangeError(`The value of "${name}" is out of range. It must be ${range}. Received ${value}`),
    'ERR_OUT_OF_RANGE',
  );

export function needArguments(given: number, ...names: string[]): void {
  if (given >= names.length) return;
  const list = names.map((name) => `"${name}"`).join(' and ');
  throw coded(
    new TypeError(`The ${list} argument${names.length > 1 ? 's' : ''} must be specified`),
    'ERR_MISSING_ARGS',
  );
}

export function integer(value: unknown, name: string, min = 0, max = Number.MAX_SAFE_INTEGER): number {
  if (typeof value !== 'number') throw invalidType(name, 'of type number', value);
  if (!Number.isInteger(value)) throw outOfRange(name, 'an integer', value);
  if (value < min || value > max) throw outOfRange(name, `>= ${min} && <= ${max}`, value);
  return value;
}

export function callable<F>(value: F, name: string): NonNullable<F> {
  if (typeof value !== 'function') throw invalidType(name, 'of type function', value);
  return value;
}

/** What Node's own functions reject with when their signal aborts. */
export class AbortError extends Error {
  readonly code = 'ABORT_ERR';

  constructor(reason: unknown) {
    super('The operation was aborted', { cause: reason });
    this.name = 'AbortError';
  }
}

export function string(value: unknown, name: string): string {
  if (typeof value !== 'string') throw invalidType(name, 'of type string', value);
  return value;
}

export const illegalConstructor = (): Error => coded(new TypeError('Illegal constructor'), 'ERR_ILLEGAL_CONSTRUCTOR');
