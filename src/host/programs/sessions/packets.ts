/** What the host and a session's Python say to each other. src/jail/launcher/glovebox_notebook/packets.py has the format. */
import { Form, type Wire } from '../../../protocol/value/format.js';

export enum Kind {
  More,
  Params,
  Globals,
  Cell,
  Return,
  Throw,
  Call,
  Display,
  Finished,
  Raised,
}

export interface Message {
  kind: Kind;
  first: number;
  second: number;
  untrustedWire: Wire;
  /** The length of the wire. */
  bytes: number;
}

const PACKET_BYTES = 60 * 1024;
const HEADER_BYTES = 12;

export function packetsOf(kind: Kind, first: number, wire: Wire): Buffer[] {
  // UTF-8 cannot hold half a character, and JSON can.
  const { head, tail } = wire.head === Form.String ? { head: Form.Json, tail: JSON.stringify(wire.tail) } : wire;
  const start = Buffer.from(' '.repeat(HEADER_BYTES) + head + (typeof tail === 'string' ? tail : ''));
  start.writeUInt32LE(first, 0);
  start.writeUInt32LE(0, 4);
  start.writeUInt32LE(Buffer.byteLength(head), 8);
  const body = typeof tail === 'string' ? start : Buffer.concat([start, new Uint8Array(tail)]);
  const packets: Buffer[] = [];
  for (let at = 0; at < body.length; at += PACKET_BYTES) {
    const isLast = at + PACKET_BYTES >= body.length;
    packets.push(Buffer.concat([Buffer.of(isLast ? kind : Kind.More), body.subarray(at, at + PACKET_BYTES)]));
  }
  return packets;
}

/** Joins the packets of one cell. The guest wrote them, so they may be anything. */
export class MessageReader {
  readonly #maxBytes: number;
  #parts: Buffer[] = [];
  #bytes = 0;

  /** Of a longer message only the header is kept, and its wire is empty. */
  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Gives the message that this packet ends, if it ends one. Throws if that is malformed. */
  add(untrustedPacket: Buffer): Message | undefined {
    const kind = untrustedPacket.readUInt8() as Kind;
    if (kind === Kind.More && untrustedPacket.length !== 1 + PACKET_BYTES) throw new RangeError('A short packet');
    this.#bytes += untrustedPacket.length - 1;
    const bytes = this.#bytes - HEADER_BYTES;
    const fits = bytes <= this.#maxBytes;
    if (fits || this.#parts.length === 0) this.#parts.push(untrustedPacket.subarray(1));
    if (kind === Kind.More) return undefined;

    const body = fits && this.#parts.length > 1 ? Buffer.concat(this.#parts) : (this.#parts[0] as Buffer);
    [this.#parts, this.#bytes] = [[], 0];
    const tailAt = HEADER_BYTES + body.readUInt32LE(8);
    const head = fits ? body.toString('utf8', HEADER_BYTES, tailAt) : '';
    const tail = head.length > 1 ? new Uint8Array(body.subarray(tailAt)).buffer : head && body.toString('utf8', tailAt);
    return { kind, first: body.readUInt32LE(0), second: body.readUInt32LE(4), untrustedWire: { head, tail }, bytes };
  }
}
