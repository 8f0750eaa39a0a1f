/** A run's result, as clients are given it. */
import { type CellResult, DEFAULT_LIMITS, type Display, type ProgramResult, type SnippetResult } from '../index.js';
import { Encoder, TooMuchText } from './encode.js';
import type { Result } from './runner.js';

/** Below this, the plain way is the quicker. */
const LONG_OUTPUT = 16 * 1024;

/** A file is only bytes, whichever class holds them here. */
const withPlainBytes = (files: ProgramResult['files']): ProgramResult['files'] =>
  Object.fromEntries(
    Object.entries(files).map(([name, data]) => [name, new Uint8Array(data.buffer, data.byteOffset, data.length)]),
  );

/** The result with its values encoded, ready for `JSON.stringify`. */
export function encodeResult(result: Result, outputLimit: number = DEFAULT_LIMITS.snippet.outputLimit): Result {
  if (!('files' in result)) return withValues(result, outputLimit);
  const unbounded = new Encoder(Number.POSITIVE_INFINITY);
  const files = unbounded.encode(withPlainBytes(result.files)) as ProgramResult['files'];
  if (!('displays' in result)) return { ...result, files };
  const cell = result as CellResult;
  return withValues({ ...cell, files, displays: unbounded.encode(cell.displays) as Display[] }, outputLimit);
}

function withValues(result: SnippetResult | CellResult, outputLimit: number): Result {
  const encoder = new Encoder(4 * outputLimit + 2 ** 20);
  try {
    const value = result.value === undefined ? undefined : encoder.encode(result.value);
    const exception = result.exception && (encoder.encode(result.exception) as SnippetResult['exception']);
    return { ...result, value, exception };
  } catch (error) {
    if (!(error instanceof TooMuchText)) throw error;
    const failure = { success: false, status: 'output', error: 'The value is too large as JSON', output: '' } as const;
    return { ...result, ...failure, value: undefined, exception: undefined };
  }
}

/**
 * The result as JSON, with its values encoded. `output` is often the very text of `value` or `stdout`, or the JSON of
 * `value`, and a long one is written and turned into bytes only once.
 */
export function resultJson(result: Result, outputLimit?: number): string | Buffer {
  const encoded = encodeResult(result, outputLimit);
  if (encoded.output.length < LONG_OUTPUT) return JSON.stringify(encoded);
  const { output, ...rest } = encoded as Result & Record<string, unknown>;
  const quoted = Buffer.from(JSON.stringify(output));
  const known = new Map([['output', quoted]]);
  for (const name of ['value', 'stdout']) if (rest[name] === output) known.set(name, quoted);
  // The encoder gives back the same object only if JSON holds all of it.
  const isJson = !('files' in result) && typeof rest.value === 'object' && rest.value === result.value;
  if (isJson) known.set('value', Buffer.from(output));
  for (const name of known.keys()) rest[name] = undefined;
  const fields = [...known].flatMap(([name, json]) => [Buffer.from(`,"${name}":`), json]);
  return Buffer.concat([Buffer.from(JSON.stringify(rest)).subarray(0, -1), ...fields, Buffer.from('}')]);
}
