/** Sorts a request's code and `files` into the main source, the other sources, and data. */
import { extname } from 'node:path';
import { invalidOption } from '../../../protocol/errors.js';
import type { ProgramRequest } from '../../options.js';
import type { Language } from '../language.js';
import type { Files } from './toolchains/toolchain.js';

/** What a row's commands call things. */
export interface Names {
  /** The main source. */
  file: string;
  /** What the compiler builds. */
  out: string;
  /** The other sources that go on the compiler's command line. */
  linked: string[];
  mainClass: string;
}

export interface Sources {
  names: Names;
  code: string;
  /** The sources and headers in `files`. Only the compiler sees them. */
  others: Files;
  /** The rest of `files`. */
  data: Files;
  /** Files that the compiler can find, as it would in a user's folder. They are not linked, nor given to the run. */
  beside: Files;
  /** The text of the main source and of `others`, by name. */
  texts: Map<string, string>;
}

const BOM = '\ufeff';
const BOM_BYTES = 3;

const extensionOf = (name: string): string => extname(name).toLowerCase();

/** javac and the shells take a byte order mark for code. */
function withoutBom<Data extends string | Uint8Array>(data: Data): Data {
  if (typeof data === 'string') return (data.startsWith(BOM) ? data.slice(1) : data) as Data;
  return (Buffer.from(BOM).equals(data.subarray(0, BOM_BYTES)) ? data.subarray(BOM_BYTES) : data) as Data;
}

const textOf = (data: string | Uint8Array): string =>
  typeof data === 'string' ? data : new TextDecoder().decode(data);

/** Compilers choose by extension, and only in lower case: `A.JAVA` becomes `A.java`, and `solution` `solution.go`. */
function compilableName({ row }: Language, name: string): string {
  const extension = extensionOf(name);
  return row.extensions.includes(extension) ? name.slice(0, -extension.length) + extension : name + extname(row.file);
}

const overlaps = (a: string, b: string): boolean => a === b || a.startsWith(`${b}/`) || b.startsWith(`${a}/`);

export function refuseClash(files: Files, own: string): void {
  const clash = files.find(([name]) => overlaps(name, own));
  if (clash) throw invalidOption(`files.${clash[0]}`, 'has the name that the program itself gets');
}

export function sourcesOf(language: Language, request: ProgramRequest, found: Files = []): Sources {
  const { row, toolchain } = language;
  const text = withoutBom(request.code);
  const code = row.unixLines ? text.replaceAll(text.includes('\n') ? '\r\n' : '\r', '\n') : text;
  const files: Files = Object.entries(request.files ?? {});

  const forCompiler = row.compile ? [...row.extensions, ...(toolchain.headers ?? [])] : [];
  const isSource = ([name]: Files[number]) => forCompiler.includes(extensionOf(name));
  const others: Files = files.filter(isSource).map(([name, data]) => [name, withoutBom(data)]);
  const otherTexts = others.map(([name, data]) => [name, textOf(data)] as const);

  const filename = request.filename && row.compile ? compilableName(language, request.filename) : request.filename;
  // A row that does not ask which class to start has a file name and a class of its own choosing.
  const named = row.run.includes('{mainClass}')
    ? toolchain.names?.(
        code,
        otherTexts.map(([, other]) => other),
        filename,
      )
    : undefined;
  const file = named?.file ?? filename ?? row.file;
  const texts = new Map([[file, code], ...otherTexts]);

  const candidates = others.map(([name]) => name).filter((name) => row.extensions.includes(extensionOf(name)));
  const linked =
    candidates.length > 0 && toolchain.linked ? candidates.filter(toolchain.linked(texts, file)) : candidates;
  const given = [file, ...files.map(([name]) => name)];
  // A package or a module may well have a folder called main.
  const out = [...given, ...found.map(([name]) => name)].some((name) => overlaps(name, 'main')) ? 'main.out' : 'main';
  const names = { file, out, linked, mainClass: named?.mainClass ?? 'Main' };
  const taken = new Set([...given, out]);
  const beside = found.filter(([name]) => !taken.has(name));
  return { names, code, others, data: files.filter((each) => !isSource(each)), beside, texts };
}
