/** `fromWeb` and `toWeb`, which readable-stream declares and leaves without a body. */
import type Streams from 'untyped/readable-stream/lib/stream.js';
import type { Duplex } from 'untyped/readable-stream/lib/stream.js';
import type { ReadableStream, WritableStream } from 'web-streams-polyfill';
import { webStreams } from '../shared/platform.js';

type Done = (error?: unknown) => void;
type Pair = { readable?: ReadableStream; writable?: WritableStream };

/** The methods of a Node stream that reads from one web stream, writes to another, or both. */
function methodsFor({ readable, writable }: Pair): object {
  const reader = readable?.getReader();
  const writer = writable?.getWriter();
  const report = (work: Promise<unknown> | undefined, done: Done): unknown => work?.then(() => done(), done);
  return {
    read(this: Duplex) {
      reader?.read().then(
        ({ done, value }) => this.push(done ? null : value),
        (error) => this.destroy(error),
      );
    },
    write: (chunk: unknown, _encoding: string, done: Done) => report(writer?.write(chunk), done),
    final: (done: Done) => report(writer?.close(), done),
    destroy(error: unknown, done: Done) {
      Promise.allSettled([reader?.cancel(error), writer?.abort(error)]).then(() => done(error));
    },
  };
}

function toReadable(source: Duplex): ReadableStream {
  // Until the first read nothing else listens, and an error with no listener would fail the run.
  source.on('error', () => {});
  const chunks = source[Symbol.asyncIterator]();
  return new (webStreams().ReadableStream)({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else
        controller.enqueue(
          source.readableObjectMode || typeof value === 'string' ? value : new Uint8Array(value as Uint8Array),
        );
    },
    cancel: (reason) => void source.destroy(reason),
  });
}

function toWritable(sink: Duplex, finished: Promise<void>): WritableStream {
  return new (webStreams().WritableStream)({
    start: (controller) => void finished.catch((error) => controller.error(error)),
    write: (chunk) =>
      new Promise<void>((resolve, reject) => sink.write(chunk, (error) => (error ? reject(error) : resolve()))),
    close() {
      sink.end();
      return finished;
    },
    abort: (reason) => void sink.destroy(reason),
  });
}

export function addWebAdapters(streams: typeof Streams): void {
  const writableOf = (sink: Duplex) => toWritable(sink, streams.promises.finished(sink, { readable: false }));
  Object.assign(streams.Readable, {
    fromWeb: (readable: ReadableStream, options?: object) =>
      new streams.Readable({ ...options, ...methodsFor({ readable }) }),
    toWeb: toReadable,
  });
  Object.assign(streams.Writable, {
    fromWeb: (writable: WritableStream, options?: object) =>
      new streams.Writable({ ...options, ...methodsFor({ writable }) }),
    toWeb: writableOf,
  });
  Object.assign(streams.Duplex, {
    fromWeb: (pair: Pair, options?: object) => new streams.Duplex({ ...options, ...methodsFor(pair) }),
    toWeb: (duplex: Duplex) => ({ readable: toReadable(duplex), writable: writableOf(duplex) }),
  });
}
