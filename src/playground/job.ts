/** What the page asks to have run, and what it gets back, with or without a session. */
import { fromBase64, toBase64 } from './bytes.js';
import { type Client, type Language, type OnOutput, Refused, type Result } from './client.js';

export interface Job {
  language: Language;
  code: string;
  /** `params` for a snippet, or `stdin` for a program. */
  input: object;
  /** The files that the user has added, by name. */
  files: ReadonlyMap<string, Blob>;
  signal: AbortSignal;
  onOutput: OnOutput;
}

export interface MadeFile {
  path: string;
  size: number;
  /** False for a session's file that this run did not touch. */
  isNew: boolean;
  read(): Promise<Blob>;
}

export interface Outcome {
  result: Result;
  /** The name of the code in its stack traces. */
  filename: string;
  files: MadeFile[];
  /** Which files are missing from `files`, and why. */
  leftOut: string;
}

export const SNIPPET_FILENAME = 'playground';
const USE_A_SESSION = 'With "Keep state" on, files can be as large as the disk limit.';
const NAMES_SHOWN = 10;

/** Python makes this folder by itself, when a program imports one of the added files. */
export const isClutter = (path: string): boolean => path.split('/').includes('__pycache__');

export function parseInput({ kind }: Language, text: string): object {
  if (kind === 'program') return { stdin: text };
  try {
    return { params: JSON.parse(text.trim() || '{}') };
  } catch (error) {
    throw new Error(`Params are not JSON: ${(error as Error).message}`);
  }
}

async function fileOptions({ files, language: { limits } }: Job): Promise<object> {
  const encoded = [...files].map(async ([name, blob]) => [name, { $glovebox: 'bytes', value: await toBase64(blob) }]);
  return {
    files: Object.fromEntries(await Promise.all(encoded)),
    collect: ['**/*'],
    // With a limit of their own, files that are too large are named and do not fail the run.
    collectLimit: limits.collectLimit ?? limits.outputLimit,
  };
}

function leftOutText({ filesLeftOut: names = [] }: Result): string {
  if (names.length === 0) return '';
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return `Left out for lack of room: ${names.slice(0, NAMES_SHOWN).join(', ')}${more}. ${USE_A_SESSION}`;
}

/** Runs from a fresh state. Files travel in the request and in the result. */
export async function runOnce(client: Client, job: Job): Promise<Outcome> {
  const { language, code, input, signal, onOutput } = job;
  const options = language.kind === 'snippet' ? { filename: SNIPPET_FILENAME } : await fileOptions(job);
  const request = { lang: language.name, code, ...input, ...options };
  const result = await client.run('v1/run', request, signal, onOutput).catch((error) => {
    const filesMayBeWhy = error instanceof Refused && error.code === 'GLOVEBOX_TOO_LARGE' && job.files.size > 0;
    throw filesMayBeWhy ? new Refused(error.code, `${error.message}. ${USE_A_SESSION}`) : error;
  });
  const files = Object.entries(result.files ?? {}).map(([path, { value }]) => {
    const bytes = fromBase64(value);
    return { path, size: bytes.length, isNew: true, read: async () => new Blob([bytes]) };
  });
  return {
    result,
    filename: language.file ?? SNIPPET_FILENAME,
    files: files.filter(({ path }) => !isClutter(path)),
    leftOut: leftOutText(result),
  };
}
