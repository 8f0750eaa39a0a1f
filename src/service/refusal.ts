/** A request that the service does not run, and how the client is told. */
import type * as z from 'zod';
import { type ErrorCode, GloveboxError } from '../index.js';
import { parseJson } from '../protocol/value/json.js';

const HTTP_STATUS = {
  GLOVEBOX_BAD_REQUEST: 400,
  GLOVEBOX_UNKNOWN_OPTION: 400,
  GLOVEBOX_INVALID_OPTION: 400,
  GLOVEBOX_NO_LANGUAGE: 400,
  GLOVEBOX_UNSUPPORTED: 400,
  GLOVEBOX_BAD_PATH: 400,
  GLOVEBOX_UNAUTHORIZED: 401,
  GLOVEBOX_FORBIDDEN: 403,
  GLOVEBOX_NOT_FOUND: 404,
  GLOVEBOX_NO_FILE: 404,
  GLOVEBOX_SESSION_EXPIRED: 410,
  GLOVEBOX_SESSION_LOST: 410,
  GLOVEBOX_TOO_LARGE: 413,
  GLOVEBOX_IDEMPOTENCY_CONFLICT: 422,
  GLOVEBOX_BUSY: 429,
  GLOVEBOX_INTERNAL: 500,
  GLOVEBOX_JOB_LOST: 500,
  GLOVEBOX_JOB_VERSION: 500,
  GLOVEBOX_NO_JAIL: 501,
  GLOVEBOX_REDIS_UNAVAILABLE: 503,
  GLOVEBOX_ANSWER_DROPPED: 507,
};

type RefusalCode = keyof typeof HTTP_STATUS | ErrorCode;

export interface RefusalBody {
  code: RefusalCode;
  message: string;
  field?: string | undefined;
}

export class Refusal extends Error {
  readonly code: RefusalCode;
  readonly field: string | undefined;

  constructor(code: RefusalCode, message: string, field?: string) {
    super(message);
    this.code = code;
    this.field = field;
  }

  /** The library's other codes all say that this machine cannot run it now. */
  get status(): number {
    return (HTTP_STATUS as Record<string, number>)[this.code] ?? 503;
  }

  get body(): RefusalBody {
    return { code: this.code, message: this.message, field: this.field };
  }
}

export const invalid = (field: string, problem: string): Refusal =>
  new Refusal('GLOVEBOX_INVALID_OPTION', `Option "${field}" ${problem}`, field);

/** Made once: an overloaded service cannot afford a stack trace for each request that it turns away. */
export const BUSY = new Refusal('GLOVEBOX_BUSY', 'The queue is full. Try again later.');

export function unlessBusy<Result extends { status: string }>(result: Result): Result {
  if (result.status === 'busy') throw BUSY;
  return result;
}

/** An error that nobody foresaw may hold anything, so its message stays out of the answer. */
export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof GloveboxError) return new Refusal(error.code, error.message, error.field);
  return new Refusal('GLOVEBOX_INTERNAL', 'The service failed. Its log has the cause.');
}

const fieldName = (path: PropertyKey[]): string =>
  path.map((key, at) => (typeof key === 'number' ? `[${key}]` : (at ? '.' : '') + String(key))).join('');

/** Throws a refusal that names the first field at fault. */
export function check<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? (error.issues[0] as z.core.$ZodIssue);
  if (issue.code === 'unrecognized_keys') {
    const field = fieldName([...issue.path, ...issue.keys.slice(0, 1)]).slice(0, 200);
    throw new Refusal('GLOVEBOX_UNKNOWN_OPTION', `Option ${JSON.stringify(field)} is not accepted here`, field);
  }
  if (issue.path.length === 0) throw new Refusal('GLOVEBOX_BAD_REQUEST', 'The body must be a JSON object');
  throw invalid(fieldName(issue.path), `is wrong: ${issue.message.replace(/^Invalid input: /, '')}`);
}

export function parseBody(text: string | undefined): unknown {
  try {
    return parseJson(text ?? '');
  } catch (error) {
    throw new Refusal('GLOVEBOX_BAD_REQUEST', `The body is not JSON: ${(error as Error).message}`);
  }
}
