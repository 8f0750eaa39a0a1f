/** A submission as Judge0 shows it. */
import { isUtf8 } from 'node:buffer';
import { Refusal } from '../../refusal.js';
import { unfinishedEnd } from '../program.js';
import type { Evaluation } from './evaluate.js';
import { type Submission, submissionRequest } from './submission.js';
import { type Judge0Language, STATUSES, Status } from './tables.js';

/** A submission and how far it has come. The submission's own fields are there only if they were asked for. */
export type Stored = Partial<Submission> & Evaluation & { token: string };

export const DEFAULT_FIELDS = ['stdout', 'time', 'memory', 'stderr', 'token', 'compile_output', 'message', 'status'];
const OUTCOME_FIELDS = [...DEFAULT_FIELDS, 'status_id', 'finished_at', 'wall_time', 'exit_code', 'exit_signal'];
const ALL_FIELDS = [...OUTCOME_FIELDS, ...Object.keys(submissionRequest.shape), 'created_at', 'language'];

const TEXTS = ['source_code', 'stdin', 'expected_output', 'stdout', 'stderr', 'compile_output', 'message'];
/** Rails writes a decimal column as a string. */
const DECIMALS = ['time', 'wall_time', 'cpu_time_limit', 'cpu_extra_time', 'wall_time_limit'];

export function fieldsOf(query: string | undefined): string[] {
  const asked = query?.split(',').filter(Boolean) ?? [];
  const unknown = asked.filter((field) => field !== '*' && !ALL_FIELDS.includes(field));
  if (unknown.length > 0) throw new Refusal('GLOVEBOX_BAD_REQUEST', `invalid fields: [${unknown.join(', ')}]`);
  return asked.includes('*') ? ALL_FIELDS : asked.length > 0 ? [...new Set(asked)] : DEFAULT_FIELDS;
}

export const needsSubmission = (fields: string[]): boolean => fields.some((field) => !OUTCOME_FIELDS.includes(field));

export const NOT_TEXT = new Refusal(
  'GLOVEBOX_BAD_REQUEST',
  'An attribute is not UTF-8 text. Ask again with base64_encoded=true.',
);

/** A limit or a signal can stop a program inside a character. Its text is no less text for that. */
const mayEndEarly = ({ status_id: id }: Stored, field: string): boolean =>
  (field === 'stdout' || field === 'stderr') && id !== Status.accepted && id !== Status.wrongAnswer;

function plainText(base64: string, isCutShort: boolean): string {
  const all = Buffer.from(base64, 'base64');
  const bytes = isCutShort
    ? all.subarray(0, all.length - unfinishedEnd(all.subarray(-3).toString('latin1')).length)
    : all;
  if (isUtf8(bytes)) return bytes.toString();
  throw NOT_TEXT;
}

export function view(stored: Stored, fields: string[], isBase64: boolean, languages: Judge0Language[] = []): object {
  function shown(field: string): unknown {
    if (field === 'status') return STATUSES[stored.status_id - 1];
    if (field === 'language')
      return { id: stored.language_id, name: languages.find(({ id }) => id === stored.language_id)?.name ?? null };
    const value = stored[field as keyof Stored] ?? null;
    if (value === null) return null;
    if (DECIMALS.includes(field)) return Number.isInteger(value) ? `${value}.0` : String(value);
    return TEXTS.includes(field) && !isBase64 ? plainText(value as string, mayEndEarly(stored, field)) : value;
  }
  return Object.fromEntries(fields.map((field) => [field, shown(field)]));
}
