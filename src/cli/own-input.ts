/** The command's own standard input, as a program's. */
import { fstatSync, readFileSync } from 'node:fs';
import { isatty } from 'node:tty';
import { readInput } from './read-input.js';

/** A process that reads its terminal from the background is stopped, even if the program would never have read. */
function isInForeground(): boolean {
  const [, , group, , , foregroundGroup] =
    readFileSync('/proc/self/stat', 'latin1').split(') ').at(-1)?.split(' ') ?? [];
  return group === foregroundGroup;
}

/** A file is given whole, and anything else as it comes. */
export async function ownInput(): Promise<Buffer | AsyncIterable<Buffer> | undefined> {
  if (fstatSync(0).isFile()) return readInput('-');
  return isatty(0) && !(process.platform === 'linux' && isInForeground()) ? undefined : process.stdin;
}
