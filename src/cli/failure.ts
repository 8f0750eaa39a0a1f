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

/** `name` is what the snippet's frames call it. */
export function describeFailure({ exception, error }: SnippetResult, code: string, name: string): string {
  if (!exception) return inert(`glovebox: ${error}`);
  const frames = exception.stack.split('\n').filter((line) => line.startsWith('    at '));
  const [, line, column] = /:(\d+):(\d+)\)?$/.exec(frames.find((frame) => frame.includes(`${name}:`)) ?? '') ?? [];
  const cause =
    exception.cause === undefined
      ? []
      : [`Caused by: ${exception.cause instanceof Error ? exception.cause.stack : inspect(exception.cause)}`];
  const source = line ? excerpt(code, Number(line), Number(column)) : '';
  return inert(
    `${source && `${name}:${line}\n${source}`}${[`${exception.name}: ${exception.message}`, ...frames, ...cause].join('\n')}`,
  );
}
