/** A guest's text must not drive the terminal that shows it. */
import { StringDecoder } from 'node:string_decoder';

/** Control characters but tab and line ends, and the marks that reorder text. */
const ACTIVE = /(?!\t|\r?\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export const inert = (text: string): string =>
  text.replace(ACTIVE, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, '0')}`;
  });

let pending: { stream: NodeJS.WriteStream; text: string } | undefined;

export function flushOutput(): void {
  pending?.stream.write(pending.stream.isTTY ? inert(pending.text) : pending.text);
  pending = undefined;
}

/**
 * Writes a guest's output: inert on a terminal, and exactly as it is to a pipe or a file. The lines that arrive
 * together go out in one write, and the order between the two streams is kept.
 */
export function writeOutput(stream: NodeJS.WriteStream, text: string): void {
  if (pending?.stream !== stream) {
    if (!pending) process.nextTick(flushOutput);
    flushOutput();
    pending = { stream, text: '' };
  }
  pending.text += text;
}

/** As `writeOutput`, for a program's bytes, which come as Latin-1. A pipe or a file gets them even if they are no text. */
export function byteWriter(stream: NodeJS.WriteStream): (bytes: string) => void {
  const decoder = new StringDecoder('utf8');
  return (bytes) => {
    if (stream.isTTY) return writeOutput(stream, decoder.write(Buffer.from(bytes, 'latin1')));
    flushOutput();
    stream.write(bytes, 'latin1');
  };
}
