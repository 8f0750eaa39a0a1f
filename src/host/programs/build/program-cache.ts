/** Built programs, kept in memory so that the same source is not compiled again. A tenant is served only its own. */
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { isWithin } from '../../../jail/bwrap.js';
import type { View } from '../../../jail/view.js';
import { MIB } from '../../../protocol/limits.js';
import type { Task } from '../task.js';

const MAX_CACHE_BYTES = 128 * MIB;
const MAX_ENTRY_BYTES = 16 * MIB;
/** Charged to each entry for its records, which bounds their number. */
const ENTRY_OVERHEAD_BYTES = 4096;
/** Hashing more than this would hold up the host. */
const MAX_HASHED_BYTES = 8 * MIB;

const READS_CLOCK = ['__DATE__', '__TIME__', '__TIMESTAMP__'];

/**
 * A digest of all that decides what a compile task builds. Undefined if the task may also read something that changes:
 * the clock, or one of the caller's mounts. A source that hides such a read can only give its own tenant a stale build.
 */
export function cacheKey({ language, request, workplace, command, inputs }: Task, view: View): string | undefined {
  if (inputs.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_HASHED_BYTES) return undefined;
  const mounts = view.callersBinds.map(({ path }) => path);
  if (mounts.some((path) => isWithin(workplace.cwd, path))) return undefined;

  const { tenant, onlineJudge, cpuTimeout, timeout, memoryLimit, diskLimit } = request;
  const limits = [cpuTimeout, timeout, memoryLimit, diskLimit];
  const listing = inputs.map(({ folder, name, bytes }) => [folder, name, bytes]);
  const head = JSON.stringify([
    tenant,
    language.name,
    command,
    language.env,
    onlineJudge,
    workplace.cwd,
    limits,
    listing,
  ]);
  // A mount may be reached by a relative path, so its last name is looked for.
  const changing = [
    ...READS_CLOCK,
    ...mounts.flatMap((path) => [`/${posix.basename(path)}`, `"${posix.basename(path)}`]),
  ];
  const hash = createHash('sha256');
  for (const data of [head, ...inputs.map((input) => input.data)]) {
    const bytes = typeof data === 'string' ? Buffer.from(data) : Buffer.from(data.buffer, data.byteOffset, data.length);
    if (changing.some((text) => bytes.includes(text))) return undefined;
    hash.update(bytes);
  }
  return hash.digest('base64');
}

/** Drops what was used longest ago. */
export class ProgramCache<Value> {
  readonly #entries = new Map<string, { value: Value; bytes: number }>();
  #bytes = 0;

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    return entry.value;
  }

  add(key: string, value: Value, valueBytes: number): void {
    if (valueBytes > MAX_ENTRY_BYTES || this.#entries.has(key)) return;
    const bytes = valueBytes + ENTRY_OVERHEAD_BYTES;
    this.#entries.set(key, { value, bytes });
    this.#bytes += bytes;
    for (const [oldest, entry] of this.#entries) {
      if (this.#bytes <= MAX_CACHE_BYTES) break;
      this.#entries.delete(oldest);
      this.#bytes -= entry.bytes;
    }
  }
}
