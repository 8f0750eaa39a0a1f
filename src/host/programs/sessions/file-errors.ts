/** The paths that `session.files` takes, and what it says when one will not do. */
import { posix } from 'node:path';
import { getSystemErrorName } from 'node:util';
import { type ErrorCode, GloveboxError } from '../../../protocol/errors.js';

const MAX_PATH_BYTES = 4000;

const PROBLEMS: Record<string, [ErrorCode, problem: string]> = {
  ENOENT: ['GLOVEBOX_NO_FILE', 'does not exist'],
  ENOTDIR: ['GLOVEBOX_BAD_PATH', 'needs a folder where there is a file'],
  EISDIR: ['GLOVEBOX_BAD_PATH', 'is a folder'],
  ELOOP: ['GLOVEBOX_BAD_PATH', 'leads through a link, and no link is followed'],
  ENXIO: ['GLOVEBOX_BAD_PATH', 'is not a regular file'],
  EROFS: ['GLOVEBOX_BAD_PATH', 'is in a read-only mount'],
  EACCES: ['GLOVEBOX_BAD_PATH', 'is in a folder whose permissions forbid this'],
  ENAMETOOLONG: ['GLOVEBOX_BAD_PATH', 'has too long a name, or too many levels'],
  ENOSPC: ['GLOVEBOX_TOO_LARGE', "does not fit in the session's diskLimit"],
  EFBIG: ['GLOVEBOX_TOO_LARGE', "is larger than the session's diskLimit"],
  E2BIG: ['GLOVEBOX_TOO_LARGE', 'holds more than 100,000 entries'],
};

const pathError = (code: ErrorCode, path: string, problem: string): GloveboxError =>
  new GloveboxError(code, `The path ${JSON.stringify(path.slice(0, 200))} ${problem}`, { field: 'path' });

/** `cause` is the kernel's error number, or its name. */
export function fileError(path: string, cause: number | string): GloveboxError {
  const name = typeof cause === 'string' ? cause : getSystemErrorName(-cause);
  const [code, problem] = PROBLEMS[name] ?? ['GLOVEBOX_BAD_PATH', `cannot be used (${name})`];
  return pathError(code, path, problem);
}

/** The path from `cwd`, with no `.` or `..` in it. It is empty for `cwd` itself. An absolute one may name `cwd` too. */
export function pathInside(cwd: string, path: unknown): string {
  if (typeof path !== 'string' || /[\0\p{Cs}]/u.test(path) || Buffer.byteLength(path) > MAX_PATH_BYTES) {
    throw pathError(
      'GLOVEBOX_BAD_PATH',
      String(path),
      `must be a string of at most ${MAX_PATH_BYTES} bytes, with no NUL`,
    );
  }
  const relative = posix.relative(cwd, posix.resolve(cwd, path));
  if (relative.split('/')[0] === '..') {
    throw pathError('GLOVEBOX_BAD_PATH', path, `is outside the session's working folder, ${cwd}`);
  }
  return relative;
}
