/** Reads what the command is given in files and on standard input. */
import { once } from 'node:events';
import { fstatSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

const nameOf = (path: string): string => (path === '-' ? 'standard input' : JSON.stringify(path));

/** `-` is standard input. */
export async function readBytes(path: string): Promise<Buffer> {
  try {
    return await (path === '-' ? buffer(process.stdin) : readFile(path));
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new Error(`Cannot read ${nameOf(path)}: ${FILE_PROBLEMS[code] ?? message}`);
  }
}

export async function readText(path: string): Promise<string> {
  const bytes = await readBytes(path);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${nameOf(path)} is not UTF-8 text. Save it with that encoding.`);
  }
}

/** JSON, or `@file` for a file of it. */
export async function readJson(flag: string, given: string): Promise<unknown> {
  const path = given.startsWith('@') ? given.slice(1) : undefined;
  const text = path === undefined ? given : await readText(path);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(
      `--${flag}${path === undefined ? '' : `: ${nameOf(path)}`} is not JSON: ${(error as Error).message}`,
    );
  }
}

/**
 * What a shell has piped or redirected to this command. A Node parent gives its child a socket whether or not it has
 * anything to send, so a socket counts only if it speaks at once.
 */
export async function readPipedInput(): Promise<Buffer | undefined> {
  const input = fstatSync(0);
  if (input.isSocket()) {
    try {
      await once(process.stdin, 'readable', { signal: AbortSignal.timeout(100) });
    } catch {
      process.stdin.destroy();
      return undefined;
    }
  }
  return input.isCharacterDevice() ? undefined : readBytes('-');
}
