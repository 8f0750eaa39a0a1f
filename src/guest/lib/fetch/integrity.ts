/** The `integrity` option of `fetch`, by the Subresource Integrity standard. */
import type * as Crypto from '../crypto.js';

/** Strongest first. Only the strongest of those that the option names is checked. */
const ALGORITHMS = ['sha512', 'sha384', 'sha256'];

export function checkIntegrity(bytes: Uint8Array, integrity: string): void {
  const items = integrity.split(/\s+/);
  const named = (algorithm: string): string[] => items.filter((item) => item.toLowerCase().startsWith(`${algorithm}-`));
  const algorithm = ALGORITHMS.find((each) => named(each).length > 0);
  if (!algorithm) return;
  const actual = libraryHost.library<typeof Crypto>('crypto').crypto.hash(algorithm, bytes, 'base64url');
  const digestOf = (item: string): string =>
    item
      .slice(algorithm.length + 1)
      .replace(/[=?].*/, '')
      .replaceAll('+', '-')
      .replaceAll('/', '_');
  if (named(algorithm).some((item) => digestOf(item) === actual)) return;
  const message = `The response does not have the ${algorithm} digest that "integrity" gives`;
  throw Object.assign(new TypeError(message, { cause: new Error('integrity mismatch') }), {
    code: 'GLOVEBOX_INTEGRITY_MISMATCH',
  });
}
