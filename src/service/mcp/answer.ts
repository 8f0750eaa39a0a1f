/** A result as a model reads it: text of a bounded size, and images. */
import type { CallToolResult } from '@modelcontextprotocol/server';
import type { CellResult, Display, FileEntry, ProgramResult, SnippetResult } from '../../index.js';
import { clip } from '../../tools/clip.js';
import { logText } from '../../tools/log-text.js';
import type { Result } from '../runner.js';
import { Images } from './images.js';

/** A run that unpacks an archive changes more files than a model wants to read about. */
const MAX_LISTED_FILES = 30;

/** `isCut` marks what the option `cutOutput` has cut. To cut that again would hide how much was left out. */
type Part = [label: string, text: string | undefined, isCut?: boolean];

const snippetParts = ({ logs, output, exception }: SnippetResult): Part[] => [
  ['logs', logText(logs), true],
  ['value', output],
  ['stack', exception?.stack],
];

const displaysOf = (result: Result): Display[] => (result as Partial<CellResult>).displays ?? [];

const pictureOf = (display: Display): Uint8Array | undefined =>
  [display['image/png'], display['image/jpeg'], display['image/gif'], display['image/webp']].find(
    (form) => form instanceof Uint8Array,
  );

/** Plain text is the shortest form of a table. Where it is only Python's `<… object>`, another form has the content. */
function textOf(display: Display): string {
  const { 'text/plain': plain, ...rich } = display;
  const says = typeof plain === 'string' && !/^<[\w.]+ object( at \w+)?>$/.test(plain);
  const forms = [says && plain, rich['text/markdown'], ...Object.values(rich), plain];
  return forms.find((form) => typeof form === 'string') ?? `[${Object.keys(display).join(', ')}]`;
}

function programParts(result: ProgramResult): Part[] {
  const { compile, stdout, stderr } = result;
  const texts = displaysOf(result).filter((display) => !pictureOf(display));
  return [
    // After a failed build, the compiler's output is the run's.
    ['compiler', compile?.success ? compile.stderr : ''],
    ['stdout', stdout, true],
    ['stderr', stderr, true],
    ['value', texts.map(textOf).join('\n')],
  ];
}

/** The figures that a run showed, and then the image files that were collected from it. */
export function imagesOf(result: Result): Images {
  const images = new Images();
  const pictures = displaysOf(result).flatMap((display) => pictureOf(display) ?? []);
  for (const [index, bytes] of pictures.entries()) images.add(`figure ${index + 1}`, bytes);
  if (!('files' in result)) return images;
  for (const [name, bytes] of Object.entries(result.files)) images.add(name, bytes);
  for (const name of result.filesLeftOut ?? []) images.add(name, undefined);
  return images;
}

export function listing(entries: FileEntry[], most: number): string {
  const lines = entries
    .slice(0, most)
    .map(({ path, type, size }) => (type === 'directory' ? `${path}/` : `${path} (${size} bytes)`));
  return [...lines, ...(entries.length > most ? [`and ${entries.length - most} more`] : [])].join('\n');
}

/** `written` are the files of a session that the run made or changed. */
export function answer(result: Result, images: Images = imagesOf(result), written: FileEntry[] = []): CallToolResult {
  const parts: Part[] = [
    [`failed (${result.status})`, result.error],
    ...('files' in result ? programParts(result) : snippetParts(result)),
    ['files written', listing(written, MAX_LISTED_FILES)],
    ['images', images.lines.join('\n')],
  ];
  const text = parts
    .flatMap(([label, part, isCut]) =>
      part ? [`${label}:\n${isCut ? part.trimEnd().toWellFormed() : clip(part.trimEnd())}`] : [],
    )
    .join('\n\n');
  return {
    isError: !result.success,
    content: [{ type: 'text', text: text || 'It ran, with no output.' }, ...images.content],
  };
}

export const textAnswer = (text: string, isError = false): CallToolResult => ({
  isError,
  content: [{ type: 'text', text: clip(text) }],
});

/** Each note is a block of its own, so that it is never taken for the code's output, nor cut with it. */
export const withNotes = (result: CallToolResult, notes: string[]): CallToolResult => ({
  ...result,
  content: [...result.content, ...notes.map((note) => ({ type: 'text' as const, text: `Note: ${note}` }))],
});
