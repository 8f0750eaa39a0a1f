/** What one run has used of the network, its limits, and every socket that it holds. */
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { MIB } from '../../protocol/limits.js';
import type { Connection, NetworkOptions } from '../../protocol/types.js';
import { countSocket, maySpareSocket } from '../descriptors.js';
import { TimeSlicer } from '../time-slicer.js';
import type { Target } from './hosts.js';
import { NetworkError, OVER_LIMIT } from './network-error.js';

/** The host's memory is outside `memoryLimit`, so what a run may pin there has a limit of its own. */
const MAX_HELD_MIB = 128;

const overLimit = (count: number, unit: string, option: string): NetworkError =>
  new NetworkError(OVER_LIMIT, `Exceeded the limit of ${count} ${unit} (network.${option})`);

/** Ends a connection with a reset, so that the other end does not take part of a stream for the whole. */
export function cut(socket: Socket): void {
  // libuv refuses to reset a socket that is being shut down, and would leave it open. Node throws for one that has TLS.
  if (socket.writableEnded || socket.destroyed || 'encrypted' in socket) socket.destroy();
  else socket.resetAndDestroy();
}

export class Ledger {
  readonly slicer = new TimeSlicer();
  readonly #maxRequests: number;
  readonly #maxConnections: number;
  readonly #maxBytes: number;
  readonly #connections: Connection[] = [];
  /** Open sockets, each with the function that brings its entry in the list up to date. */
  readonly #sockets = new Map<Socket, (() => Connection) | undefined>();
  /** Those of the sockets that the program opened. */
  readonly #accepted = new WeakSet<Socket>();
  #descriptors = 0;
  #requests = 0;
  #bytes = 0;
  #heldBytes = 0;
  /** Why nothing more may be sent or received. */
  #stopped: NetworkError | undefined;

  constructor(limits: NetworkOptions) {
    this.#maxRequests = limits.maxRequests ?? 10_000;
    this.#maxConnections = limits.maxConnections ?? 1000;
    this.#maxBytes = limits.maxBytes ?? 1024 * MIB;
  }

  /** A copy, so that a result does not change after it is returned. */
  get connections(): Connection[] {
    for (const update of this.#sockets.values()) update?.();
    return this.#connections.map((connection) => ({ ...connection }));
  }

  /** Throws if the run has ended or has used up its bytes. */
  check(): void {
    if (this.#stopped) throw this.#stopped;
  }

  countRequest(): void {
    this.check();
    if (++this.#requests > this.#maxRequests) throw overLimit(this.#maxRequests, 'requests', 'maxRequests');
  }

  /** Lists an attempt to connect. Refused ones count too, which bounds the list; the first past the limit ends it. */
  countConnection({ host, port }: Target): Connection {
    this.check();
    const connection: Connection = { host, port, bytesSent: 0, bytesReceived: 0 };
    if (this.#connections.length <= this.#maxConnections) this.#connections.push(connection);
    if (this.#connections.length <= this.#maxConnections) return connection;
    const error = overLimit(this.#maxConnections, 'connections', 'maxConnections');
    connection.error = error.message;
    throw error;
  }

  /** Past the limit this ends every connection at once, so the bytes that crossed it go no further. */
  countBytes(count: number): void {
    this.#bytes += count;
    if (this.#bytes <= this.#maxBytes || this.#stopped) return;
    const error = overLimit(this.#maxBytes, 'bytes', 'maxBytes');
    for (const update of this.#sockets.values()) if (update) update().error = error.message;
    this.#stop(error);
  }

  /** Notes host memory that the run has come to hold or, with a negative count, has let go. */
  hold(bytes: number): void {
    this.#heldBytes += bytes;
  }

  /** Holds memory only if there is room for it. */
  reserve(bytes: number): void {
    if (this.#heldBytes + bytes > MAX_HELD_MIB * MIB) {
      throw new NetworkError(OVER_LIMIT, `Exceeded the limit of ${MAX_HELD_MIB} MiB of unsent and unread bodies`);
    }
    this.hold(bytes);
  }

  /** Makes a connection and owns it, when the host has the time, and if it has a descriptor to spare. */
  dial(connect: () => Socket): Promise<Socket> {
    return this.slicer.run(async () => {
      this.check();
      if (!maySpareSocket(this.#descriptors)) {
        throw new NetworkError(OVER_LIMIT, 'Exceeded the limit on the open connections of all runs together');
      }
      const socket = this.#count(connect());
      await once(socket, 'connect');
      return socket;
    });
  }

  /** Owns a connection that the program has made, unless the host has no descriptor to spare. */
  accept(socket: Socket): boolean {
    if (!maySpareSocket(this.#descriptors)) return false;
    this.#accepted.add(this.#count(socket));
    return true;
  }

  #count(socket: Socket): Socket {
    this.#descriptors++;
    countSocket(socket);
    return this.own(socket).once('close', () => this.#descriptors--);
  }

  /** Makes a socket end with the run. Its errors are for whoever reads it: none may become an uncaught exception. */
  own<Owned extends Socket>(socket: Owned): Owned {
    this.#sockets.set(socket, undefined);
    socket.on('error', () => {});
    socket.once('close', () => {
      this.#sockets.get(socket)?.();
      this.#sockets.delete(socket);
    });
    return socket;
  }

  /** Counts what an owned socket receives from now on. Senders call `countBytes` themselves, before they write. */
  meter(socket: Socket, connection: Connection): void {
    const handshakeBytes = socket.bytesWritten;
    this.#sockets.set(socket, () => {
      connection.bytesSent = Math.max(connection.bytesSent, (socket.bytesWritten || 0) - handshakeBytes);
      return connection;
    });
    // Unlike `on`, this does not start the flow, which would lose what arrives before the reader is attached.
    socket.prependListener('data', (chunk: Buffer) => {
      connection.bytesReceived += chunk.length;
      this.countBytes(chunk.length);
    });
  }

  close(): void {
    this.#stop(new NetworkError('ECANCELED', 'The run has ended'));
  }

  #stop(why: NetworkError): void {
    this.#stopped = why;
    // Closing hundreds of sockets takes more than one turn, but none of them passes another byte.
    this.slicer.halt();
    // Newest first, so that a TLS socket goes before the one beneath it.
    for (const [socket, update] of [...this.#sockets].reverse()) {
      update?.();
      void this.slicer.run(() => (this.#accepted.has(socket) ? cut(socket) : socket.destroy(why)));
    }
  }
}
