/** A result as a model reads it: text of a bounded size, and images. */
import type { CallToolResult } from '@modelcontextprotocol/server';
import type { ProgramResult, SnippetResult } from '../../index.js';
import { base64 } from '../encode.js';
import type { Result } from '../runner.js';
import { MIB } from '../schemas.js';

/** Of each part of the text. A model's context is far smaller than a run's output limit. */
const MAX_PART_CHARS = 20_000;
/** Of all images together. The SDK's clients close the connection on a message of 10 MB. */
export const MAX_IMAGE_BYTES = 5 * MIB;

/** In any folder, and in any letter case. */
export const IMAGE_GLOBS = ['png', 'jpg', 'jpeg', 'gif', 'webp'].map(
  (extension) => `**/*.${extension.replace(/./g, (letter) => `[${letter}${letter.toUpperCase()}]`)}`,
);

/** By content, not by name: a model's API refuses a whole conversation over one mislabelled image. */
const SIGNATURES = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^47494638/],
  ['image/webp', /^52494646.{8}57454250/],
] as const;

function clip(text: string): string {
  if (text.length <= MAX_PART_CHARS) return text.toWellFormed();
  const half = MAX_PART_CHARS / 2;
  return `${text.slice(0, half)}\n[${text.length - MAX_PART_CHARS} characters left out]\n${text.slice(-half)}`.toWellFormed();
}

type Part = [label: string, text: string | undefined];

const snippetParts = ({ logs, output, exception }: SnippetResult): Part[] => [
  ['logs', logs.map(({ level, text }) => (level === 'log' ? text : `[${level}] ${text}`)).join('\n')],
  ['value', output],
  ['stack', exception?.stack],
];

const programParts = ({ compile, stdout, stderr }: ProgramResult): Part[] => [
  ['compiler', compile?.stderr === stderr ? '' : compile?.stderr],
  ['stdout', stdout],
  ['stderr', stderr],
];

export function answer(result: Result): CallToolResult {
  const images: CallToolResult['content'] = [];
  const notes = ('files' in result ? (result.filesLeftOut ?? []) : []).map((name) => `${name}: left out, too large`);
  for (const [name, bytes] of Object.entries('files' in result ? result.files : {})) {
    const head = Buffer.from(bytes.subarray(0, 12)).toString('hex');
    const mimeType = SIGNATURES.find(([, signature]) => signature.test(head))?.[0];
    if (!mimeType) notes.push(`${name}: left out, not an image`);
    else {
      notes.push(name);
      images.push({ type: 'image', mimeType, data: base64(bytes) });
    }
  }
  const parts: Part[] = [
    [`failed (${result.status})`, result.error],
    ...('files' in result ? programParts(result) : snippetParts(result)),
    ['images', notes.join('\n')],
  ];
  const text = parts.flatMap(([label, part]) => (part ? [`${label}:\n${clip(part.trimEnd())}`] : [])).join('\n\n');
  return { isError: !result.success, content: [{ type: 'text', text: text || 'It ran, with no output.' }, ...images] };
}
