/** Which images go to the model, and how many. */
import { createHash } from 'node:crypto';
import type { ImageContent } from '@modelcontextprotocol/server';
import { base64 } from '../encode.js';
import { MIB } from '../schemas.js';

/** Of all images in one answer. The SDK's clients close the connection on a message of 10 MiB. */
export const MAX_IMAGE_BYTES = 5 * MIB;
/** Each costs a model about as much as a page of text, and its API takes only so many. */
export const MAX_IMAGES = 20;

const EXTENSIONS = ['png', 'jpg', 'jpeg', 'gif', 'webp'];

/** In any folder, and in any letter case. */
export const IMAGE_GLOBS = EXTENSIONS.map(
  (extension) => `**/*.${extension.replace(/./g, (letter) => `[${letter}${letter.toUpperCase()}]`)}`,
);

export const hasImageName = (path: string): boolean =>
  EXTENSIONS.some((extension) => path.toLowerCase().endsWith(`.${extension}`));

const SIGNATURES = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
] as const;

/** By content, not by name: a model's API refuses a whole conversation over one mislabelled image. */
export function imageType(bytes: Uint8Array): string | undefined {
  const head = Buffer.from(bytes.subarray(0, 12)).toString('hex');
  return SIGNATURES.find(([, signature]) => signature.test(head))?.[0];
}

/** A cell writes this text chunk near the start of a figure's PNG. It has the SHA-256 of each file with that picture. */
const SAVED_AS = /tEXtSaved as\0((?:[\da-f]{64} ?)+)/;

const savedAs = (png: Uint8Array): string[] =>
  SAVED_AS.exec(Buffer.from(png.subarray(0, 1024)).toString('latin1'))?.[1]?.split(' ') ?? [];

/** The images of one answer. */
export class Images {
  readonly content: ImageContent[] = [];
  /** A line for each, in the same order, and for each that is left out. */
  readonly lines: string[] = [];
  #roomBytes = MAX_IMAGE_BYTES;
  /** The SHA-256 of a file → which of `lines` is the figure that was saved as it. */
  readonly #figureLines = new Map<string, number>();

  /** With no `bytes`, it was too large to fetch. A file that holds a figure which is here already is only named. */
  add(name: string, bytes: Uint8Array | undefined): void {
    const mimeType = bytes && imageType(bytes);
    const figureLine = mimeType && this.#figureLines.get(createHash('sha256').update(bytes).digest('hex'));
    if (typeof figureLine === 'number') this.lines[figureLine] += `, saved as ${name}`;
    else if (this.content.length === MAX_IMAGES) this.lines.push(`${name}: left out, past ${MAX_IMAGES} images`);
    else if (!bytes || bytes.length > this.#roomBytes) this.lines.push(`${name}: left out, too large`);
    else if (!mimeType) this.lines.push(`${name}: left out, not an image`);
    else {
      this.#roomBytes -= bytes.length;
      for (const digest of savedAs(bytes)) this.#figureLines.set(digest, this.lines.length);
      this.lines.push(name);
      this.content.push({ type: 'image', mimeType, data: base64(bytes) });
    }
  }

  /** Whether a file of this size is worth fetching. */
  hasRoomFor(size: number): boolean {
    return this.content.length < MAX_IMAGES && size <= this.#roomBytes;
  }
}
