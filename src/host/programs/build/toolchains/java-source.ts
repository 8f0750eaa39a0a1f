/**
 * Finds the names that Java ties to a source: a public class must be in a file of its name, and the JVM must be told
 * which class has `main`. It reads only words and braces, and leaves every error to javac.
 */
import { posix } from 'node:path';

const TOKEN = new RegExp(
  [
    // Comments and literals may hold anything. Each may be left open, so that none is ever scanned twice.
    '//.*',
    String.raw`/\*[^]*?(?:\*/|$)`,
    String.raw`"""[^]*?(?:(?<!\\)"""|$)`,
    String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"?`,
    String.raw`'[^'\\\n]*(?:\\.[^'\\\n]*)*'?`,
    String.raw`([\p{ID_Continue}$]+|[{}();.])`,
  ].join('|'),
  'gu',
);
const TYPE_WORDS = new Set(['class', 'interface', 'enum', 'record']);
/** A file name holds 255 bytes. */
const MAX_NAME_BYTES = 240;
/** Only the start of a larger source is read, since reading holds up the host. A class file could hardly hold more. */
const MAX_SCANNED_CHARS = 2 ** 20;

/** No declaration is this long, and each `main(` searches the statement that it is in. */
const MAX_STATEMENT_TOKENS = 1000;

interface Outline {
  /** The package and a dot, or nothing. */
  prefix: string;
  publicType?: string;
  /** The JVM's names for the types that declare `main`. An empty name is a source that has no class around it. */
  mains: Array<{ owner: string; isStatic: boolean }>;
}

function outlineOf(code: string): Outline {
  const outline: Outline = { prefix: '', mains: [] };
  /** For each open brace, the type whose body it opens, or undefined for any other block. */
  const blocks: Array<string | undefined> = [];
  /** The tokens since the last `;` or brace. */
  let statement: string[] = [];
  let parentheses = 0;
  for (const [, token] of code.slice(0, MAX_SCANNED_CHARS).matchAll(TOKEN)) {
    if (!token) continue;
    if (statement.length > MAX_STATEMENT_TOKENS) statement = statement.slice(-2);
    if (token === '(' && statement.at(-1) === 'main' && statement.at(-2) === 'void') {
      const owner = blocks.length === 0 ? '' : blocks.at(-1);
      if (owner !== undefined) outline.mains.push({ owner, isStatic: statement.includes('static') });
    }
    if (token === '(') parentheses++;
    else if (token === ')') parentheses--;
    // No type that could start a program is declared inside parentheses, but an annotation's braces can be there.
    if (parentheses > 0) continue;

    if (token === '{') {
      const at = statement.findIndex((word, index) => TYPE_WORDS.has(word) && statement[index - 1] !== '.');
      const name = at < 0 ? undefined : statement[at + 1];
      if (blocks.length === 0 && statement.includes('public')) outline.publicType ??= name;
      const outer = blocks.length === 0 ? '' : blocks.at(-1) && `${blocks.at(-1)}$`;
      blocks.push(
        name && outer !== undefined && outer.length + name.length <= MAX_NAME_BYTES ? outer + name : undefined,
      );
    } else if (token === '}') blocks.pop();
    else if (token === ';' && statement[0] === 'package')
      outline.prefix = `${statement.slice(1).join('').slice(0, 1024)}.`;
    if ('{};'.includes(token)) statement = [];
    else statement.push(token);
  }
  return outline;
}

/** `others` are the other sources, one of which has `main` if `code` has none, as a grader does. */
export function javaNames(
  code: string,
  others: string[],
  filename: string | undefined,
): { file: string; mainClass: string } {
  const own = outlineOf(code);
  const { publicType } = own;
  const isFileName = publicType && Buffer.byteLength(publicType) <= MAX_NAME_BYTES;
  const file = filename ?? `${isFileName ? publicType : 'Main'}.java`;
  const fileClass = posix.basename(file, '.java');

  const mainOf = ({ prefix, publicType, mains }: Outline): string | undefined => {
    // Since Java 25 a `main` need not be static, but before that such a method is only a namesake.
    const statics = mains.filter(({ isStatic }) => isStatic);
    const owners = (statics.length > 0 ? statics : mains).map(({ owner }) => owner);
    const found = [publicType, 'Main'].find((name) => owners.includes(name as string)) ?? owners[0];
    return found === undefined ? undefined : prefix + (found || fileClass);
  };
  let mainClass = mainOf(own);
  for (const other of others) if (/\bmain\s*\(/.test(other)) mainClass ??= mainOf(outlineOf(other));
  // `main` may be inherited. If there is none, the JVM says so.
  return { file, mainClass: mainClass ?? own.prefix + (publicType ?? fileClass) };
}
