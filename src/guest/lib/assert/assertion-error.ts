import { invalidType } from '../shared/errors.js';
import { messageFor } from './message.js';

export interface Failure {
  actual?: unknown;
  expected?: unknown;
  operator?: string;
  message?: unknown;
}

export class AssertionError extends Error {
  generatedMessage: boolean;
  code = 'ERR_ASSERTION';
  actual: unknown;
  expected: unknown;
  operator: string | undefined;

  constructor(failure: Failure) {
    if (typeof failure !== 'object' || failure === null) throw invalidType('options', 'of type object', failure);
    const { actual, expected, operator, message } = failure;
    super(
      messageFor(actual, expected, `${operator}`, message === undefined || message === null ? undefined : `${message}`),
    );
    Object.defineProperty(this, 'name', { value: 'AssertionError', writable: true, configurable: true });
    this.stack = this.stack?.replace(/^\w*Error/, 'AssertionError [ERR_ASSERTION]');
    this.generatedMessage = !message;
    this.actual = actual;
    this.expected = expected;
    this.operator = operator;
  }

  override toString(): string {
    return `${this.name} [${this.code}]: ${this.message}`;
  }
}

/** Throws the author's message if that is an error. `fallback` is the message where the author gave none. */
export function fail(failure: Failure, fallback?: string): never {
  if (failure.message instanceof Error) throw failure.message;
  const error = new AssertionError({ ...failure, message: failure.message ?? fallback });
  error.generatedMessage = !failure.message;
  throw error;
}
