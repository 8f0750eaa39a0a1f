/** Hashes, and messages to sign. A short one is started, fed and finished in one call, and needs no handle. */
import { type BinaryToTextEncoding, createHash, createHmac, type Hash } from 'node:crypto';
import type { Piece, Sink } from '../../../protocol/crypto-calls.js';
import { DATA_SLICE } from '../../../protocol/library-limits.js';
import type { Run } from '../../run.js';
import { handlesOf } from '../handles.js';
import { bytesOf, name, size } from './pieces.js';

class Message {
  readonly parts: Buffer[] = [];

  update(part: Buffer): void {
    this.parts.push(part);
  }
}

interface Open {
  update(part: Buffer): unknown;
}

function start(sink: Exclude<Sink, number>): Open {
  if (sink[0] === 'hmac') return createHmac(name(sink[1]), bytesOf(sink[2], 'A key'));
  if (sink[0] === 'hash') return createHash(name(sink[1]), { outputLength: size(sink[2] ?? undefined, 'A digest') });
  return new Message();
}

function join(pieces: Piece[]): Buffer {
  let room = DATA_SLICE;
  const parts = pieces.map((piece) => {
    const part = bytesOf(piece, 'The data of one call', room);
    room -= Math.max(1, piece instanceof Uint8Array ? piece.length : piece[0].length);
    return part;
  });
  return parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
}

/** Returns the sink's handle. */
export function absorb(run: Run, sink: Sink, pieces: Piece[]): number {
  const handles = handlesOf(run);
  const data = join(pieces);
  const id = typeof sink === 'number' ? sink : handles.open(start(sink));
  const open = handles.get<Open>(id);
  // A short buffer keeps alive the pool that it was cut from.
  if (open instanceof Message) handles.charge(id, data.buffer.byteLength);
  open.update(data);
  return id;
}

/** Gives the sink its last pieces, and ends its handle. */
function finish<Finished>(run: Run, sink: Sink, pieces: Piece[]): Finished {
  const open = typeof sink === 'number' ? handlesOf(run).get<Open>(sink) : start(sink);
  if (typeof sink === 'number') handlesOf(run).close(sink);
  open.update(join(pieces));
  return open as Finished;
}

export const digest = (run: Run, sink: Sink, pieces: Piece[], encoding: unknown): string | Buffer =>
  finish<Hash>(run, sink, pieces).digest(name(encoding) as BinaryToTextEncoding);

export const messageOf = (run: Run, sink: Sink, pieces: Piece[]): Buffer =>
  Buffer.concat(finish<Message>(run, sink, pieces).parts);

export function copyHash(run: Run, id: number, outputLength: unknown): number {
  const handles = handlesOf(run);
  return handles.open(handles.get<Hash>(id).copy({ outputLength: size(outputLength ?? undefined, 'A digest') }));
}
