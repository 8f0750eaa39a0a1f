/**
 * Keeps messages that are too long from the SDK's transport, which cannot skip one and would close the connection,
 * with every session in it.
 */

const LINE_END = 0x0a;
/** How much is kept of each end of a message that is too long. */
const EDGE_BYTES = 512;

/** The long part of a request is its `params`, so its `id` is among the short members before or after that. */
const ID = String.raw`"id"\s*:\s*(?:(-?\d+)|"([^"\\]*)")`;
const SHORT_MEMBER = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"]*"`;
const ID_AT_START = new RegExp(String.raw`^\s*\{\s*(?:${SHORT_MEMBER}\s*,\s*)*${ID}`);
const ID_AT_END = new RegExp(String.raw`${ID}\s*(?:,\s*${SHORT_MEMBER}\s*)*\}\s*$`);

function idOf(start: Buffer, end: Buffer): number | string | undefined {
  const [, number, text] = ID_AT_START.exec(start.toString()) ?? ID_AT_END.exec(end.toString()) ?? [];
  return number === undefined ? text : Number(number);
}

/** Gives each line of up to `limit` bytes, with its line end. For a longer one it calls `onTooLong`. */
export async function* boundedLines(
  input: AsyncIterable<Buffer>,
  limit: number,
  onTooLong: (id: number | string | undefined) => void,
): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let bytes = 0;
  /** Set once the line has passed the limit. `pieces` then holds only its latest bytes. */
  let start: Buffer | undefined;
  for await (let chunk of input) {
    while (chunk.length > 0) {
      const piece = chunk.subarray(0, chunk.indexOf(LINE_END) + 1 || chunk.length);
      chunk = chunk.subarray(piece.length);
      pieces.push(piece);
      bytes += piece.length;
      if (bytes > limit) {
        const held = Buffer.concat(pieces);
        start ??= Buffer.from(held.subarray(0, EDGE_BYTES));
        pieces = [held.subarray(-EDGE_BYTES)];
      }
      if (piece.at(-1) !== LINE_END) continue;
      if (start) onTooLong(idOf(start, Buffer.concat(pieces)));
      else yield Buffer.concat(pieces);
      [pieces, bytes, start] = [[], 0, undefined];
    }
  }
}
