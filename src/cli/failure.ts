/** Shows why a snippet failed, with the line that its author wrote. */
import { inspect } from 'node:util';
import type { SnippetResult } from '../index.js';
import { inert } from './terminal.js';

/** A minified line is cut to this much around the caret. */
const WIDTH = 100;
/** What a terminal gives two columns. */
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/u;

function excerpt(code: string, line: number, column: number): string {
  const whole = code.split(/\r\n|[\n\r\u2028\u2029]/, line)[line - 1];
  if (whole === undefined) return '';
  const start = Math.max(0, column - WIDTH / 2 - 1);
  const text = whole.slice(start, start + WIDTH);
  const before = [...new Intl.Segmenter().segment(inert(text.slice(0, column - 1 - start)))];
  const indent = before.map(({ segment }) => (segment === '\t' ? '\t' : WIDE.test(segment) ? '  ' : ' ')).join('');
  return `${line} | ${text}\n${' '.repeat(`${line}`.length)} | ${indent}^\n\n`;
}

/** A source that the user gave. */
export interface Source {
  /** What frames call it. */
  name: string;
  file: string;
  code: string;
}

/** The excerpt for a frame, or for a module's syntax error, which ends with its place too. */
function excerptFor(text: string, sources: Source[]): string {
  const [place, line, column] = /:(\d+):(\d+)\)?$/.exec(text) ?? [];
  const source = sources.find(({ name }) => text.endsWith(`(${name}${place}`) || text === `    at ${name}${place}`);
  const shown = source && excerpt(source.code, Number(line), Number(column));
  return shown ? `${source.file}:${line}\n${shown}` : '';
}

export function describeFailure({ exception, error }: SnippetResult, sources: Source[]): string {
  if (!exception) return inert(`glovebox: ${error}`);
  const frames = exception.stack.split('\n').filter((line) => line.startsWith('    at '));
  const cause =
    exception.cause === undefined
      ? []
      : [`Caused by: ${exception.cause instanceof Error ? exception.cause.stack : inspect(exception.cause)}`];
  let shown = '';
  for (const text of [exception.message, ...frames]) shown ||= excerptFor(text, sources);
  return inert(shown + [`${exception.name}: ${exception.message}`, ...frames, ...cause].join('\n'));
}
