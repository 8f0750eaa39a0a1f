/** Reads the files that a user names, and says plainly why one cannot be read. */
import { readFileSync } from 'node:fs';
import { parseJson } from '../protocol/value/json.js';

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

/** By jsonc-parser's names. */
const JSON_PROBLEMS: Record<string, string> = {
  InvalidCommentToken: 'JSON has no comments',
  InvalidSymbol: 'expected a number, true, false, null or text in double quotes',
  PropertyNameExpected: 'expected a name in double quotes; no comma may follow the last one',
  ValueExpected: 'expected a value; no comma may follow the last one',
  InvalidEscapeCharacter: 'a backslash in text must be doubled',
  EndOfFileExpected: 'more follows the value',
};

export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new Error(FILE_PROBLEMS[code] ?? message);
  }
}

export function toText(bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not UTF-8 text. Save it with that encoding.');
  }
}

/** `JSON.parse` gives no line for most mistakes, and quotes the text around them, which may be a key. */
export async function parseJsonText(text: string): Promise<unknown> {
  try {
    return parseJson(text);
  } catch {
    if (text.trim() === '') throw new Error('it is empty, which is not JSON');
    const { printParseErrorCode, visit } = await import('jsonc-parser');
    const onError = (code: number, _offset: number, _length: number, line: number, column: number): never => {
      const name = printParseErrorCode(code);
      const problem = JSON_PROBLEMS[name] ?? name.replace(/\B[A-Z]/g, ' $&').toLowerCase();
      throw new Error(`it is not JSON at line ${line + 1}, column ${column + 1}: ${problem}`);
    };
    visit(text, { onError }, { disallowComments: true });
    throw new Error('it is not JSON');
  }
}
