import { MAX_JSON_ARGUMENT } from '../../../protocol/library-limits.js';
import { plainKeys } from '../shared/plain.js';

const MAX_LEVELS = 16;

/** The value's JSON, if that is short and loses nothing. */
export function exactJson(root: unknown): string | undefined {
  let room = MAX_JSON_ARGUMENT;
  const isJson = (value: unknown, level: number): boolean => {
    room -= typeof value === 'string' ? value.length + 2 : 2;
    if (room < 0) return false;
    if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return true;
    if (typeof value !== 'object' || level > MAX_LEVELS || 'toJSON' in value) return false;
    return !!plainKeys(value, room)?.every((key) => isJson((value as Record<string, unknown>)[key], level + 1));
  };
  const json = isJson(root, 0) ? JSON.stringify(root) : undefined;
  return json && json.length <= MAX_JSON_ARGUMENT ? json : undefined;
}
