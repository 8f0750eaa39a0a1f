/** The error class of the web's APIs. */

/** The names that these libraries use, and the numbers that they had in old browsers. */
const CODES: Record<string, number | undefined> = {
  __proto__: null as never,
  IndexSizeError: 1,
  InvalidCharacterError: 5,
  NotFoundError: 8,
  NotSupportedError: 9,
  InvalidStateError: 11,
  SyntaxError: 12,
  InvalidAccessError: 15,
  TypeMismatchError: 17,
  SecurityError: 18,
  NetworkError: 19,
  AbortError: 20,
  QuotaExceededError: 22,
  TimeoutError: 23,
  DataCloneError: 25,
};

export class DOMException extends Error {
  constructor(message: unknown = '', options: string | { name?: string; cause?: unknown } = 'Error') {
    const hasOptions = typeof options === 'object' && options !== null;
    super(`${message}`, hasOptions ? options : undefined);
    const value = `${hasOptions ? (options.name ?? 'Error') : options}`;
    Object.defineProperty(this, 'name', { value, writable: true, configurable: true });
    this.stack = this.stack?.replace(/^Error/, () => value);
  }

  get code(): number {
    return CODES[this.name] ?? 0;
  }
}
