/** The guest's `path.win32`, on Node's. */
import { win32 } from 'node:path';
import { WINDOWS_PATH_FUNCTIONS } from '../../protocol/library-limits.js';
import { text } from './arguments.js';

/** Windows itself takes no longer path. */
const MAX_LENGTH = 32 * 1024;

export function windowsPath(_run: unknown, name: string, untrustedArgs: unknown[]): unknown {
  if (!WINDOWS_PATH_FUNCTIONS.includes(name)) throw new TypeError('No such function');
  text(JSON.stringify(untrustedArgs), MAX_LENGTH, 'A Windows path');
  return Reflect.apply(Reflect.get(win32, name), win32, untrustedArgs);
}
