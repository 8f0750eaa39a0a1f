import type { Result } from './runner.js';

/** Below this, the plain way is the quicker. */
const LONG_OUTPUT = 16 * 1024;

/**
 * An encoded result as JSON. `output` is often the very text of `value` or `stdout`, and a long one is escaped and
 * turned into bytes only once.
 */
export function resultJson(result: Result): string | Buffer {
  if (result.output.length < LONG_OUTPUT) return JSON.stringify(result);
  const { output, ...rest } = result as Result & Record<string, unknown>;
  const quoted = Buffer.from(JSON.stringify(output));
  const repeats = ['value', 'stdout'].filter((name) => rest[name] === output);
  for (const name of repeats) rest[name] = undefined;
  const fields = ['output', ...repeats].flatMap((name) => [Buffer.from(`,"${name}":`), quoted]);
  return Buffer.concat([Buffer.from(JSON.stringify(rest)).subarray(0, -1), ...fields, Buffer.from('}')]);
}
