/** Reads what the command is given in files and on standard input. */
import { existsSync } from 'node:fs';
import { extname } from 'node:path';
import { parseJsonText, readBytes, toText } from '../service/files.js';

/** `-` is standard input. What `read` throws is told as a fault of the file. */
async function from<Contents>(path: string, read: (bytes: Buffer) => Contents): Promise<Awaited<Contents>> {
  try {
    return await read(path === '-' ? Buffer.concat(await process.stdin.toArray()) : readBytes(path));
  } catch (error) {
    const name = path === '-' ? 'standard input' : JSON.stringify(path);
    throw new Error(`Cannot read ${name}: ${(error as Error).message}`);
  }
}

export const readInput = (path: string): Promise<Buffer> => from(path, (bytes) => bytes);

export const readText = (path: string): Promise<string> => from(path, toText);

/** The source of a module. A JSON file is checked here, so that a mistake in it is told as one of JSON. */
export const readModule = (path: string): Promise<string> =>
  from(path, async (bytes) => {
    const text = toText(bytes);
    if (extname(path).toLowerCase() === '.json') await parseJsonText(text);
    return text;
  });

/** JSON, or `@file` for a file of it, with the tags that `--json` writes for what JSON cannot hold. */
export async function readValue(flag: string, given: string): Promise<unknown> {
  async function parse(text: string): Promise<unknown> {
    const json = await parseJsonText(text);
    // A key may spell the tag with escapes.
    return /\$glovebox|\\u00[2-7]/.test(text) ? (await import('../service/decode.js')).decode(json, flag) : json;
  }
  if (given.startsWith('@')) return from(given.slice(1), (bytes) => parse(toText(bytes)));
  return parse(given).catch(({ message }: Error) => {
    throw new Error(`Cannot read --${flag}: ${existsSync(given) ? `for a file, write @${given}` : message}`);
  });
}
