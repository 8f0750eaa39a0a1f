// WinterTC's minimum common API, compared with this Node's own.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { AS_NODE_24, agree, anyBytes, anyText, patientSandbox, run, sample } from './support/compare.js';

const sandbox = patientSandbox();

const NEW_GLOBALS = `Blob File FormData EventTarget Event CustomEvent ErrorEvent MessageEvent PromiseRejectionEvent
  MessageChannel MessagePort URLPattern Crypto CryptoKey SubtleCrypto Performance self navigator reportError
  CompressionStream DecompressionStream TextEncoderStream TextDecoderStream ReadableStream ReadableStreamDefaultReader
  ReadableStreamDefaultController ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableByteStreamController
  WritableStream WritableStreamDefaultWriter WritableStreamDefaultController TransformStream
  TransformStreamDefaultController ByteLengthQueuingStrategy CountQueuingStrategy`.split(/\s+/);

test('every global is there, with its own name, and miniApps has none of them', async () => {
  const present = `params.filter((name) => globalThis[name] !== undefined)`;
  assert.deepEqual(await run(sandbox, present, { params: NEW_GLOBALS }), NEW_GLOBALS);
  assert.deepEqual(await run(sandbox, present, { params: NEW_GLOBALS, preset: 'miniapps' }), []);
  const classes = NEW_GLOBALS.filter((name) => /^[A-Z]/.test(name));
  assert.deepEqual(await run(sandbox, `params.map((name) => globalThis[name].name)`, { params: classes }), classes);
  assert.deepEqual(await run(sandbox, `[self === globalThis, navigator.userAgent]`), [true, 'Glovebox']);
});

test('what one run puts on them, the next does not see', async () => {
  const code = `const seen = params.filter((name) => globalThis[name].mark !== undefined);
    for (const name of params) globalThis[name].mark = 1;
    seen`;
  for (let i = 0; i < 12; i++) assert.deepEqual(await run(sandbox, code, { params: NEW_GLOBALS, tenant: 'one' }), []);
});

test('a snippet may use their names for its own things', async () => {
  const code = `var self = 1; function File() { return 2 } class Event { static n = 3 }
    return [self, File(), Event.n, new FormData().has('a'), new AbortController().signal.aborted]`;
  assert.deepEqual(await run(sandbox, code), [1, 2, 3, false, false]);
});

test('Blob and File', AS_NODE_24, async () => {
  const place = fc.option(fc.integer({ min: -30, max: 30 }), { nil: undefined });
  await agree(sandbox, sample(fc.tuple(anyText, anyBytes, place, place), 100), async ([text, bytes, start, end]) => {
    const blob = new Blob([text, Uint8Array.from(bytes), new Blob([1])], { type: 'Text/Plain' });
    const file = new File([blob.slice(start, end)], 'a.txt', { lastModified: 5 });
    const streamed = await new Response(blob.stream()).bytes();
    return [blob.size, blob.type, [...streamed], [...(await file.bytes())], file.name, file.lastModified, `${file}`];
  });
});

test('a form survives its encoding, whoever writes and whoever reads it', AS_NODE_24, async () => {
  const name = fc.string({ unit: fc.constantFrom(...'aé" ;='), minLength: 1 });
  const fields = sample(fc.array(fc.tuple(name, fc.oneof(name, anyBytes)), { minLength: 1, maxLength: 3 }), 40);
  const write = async (all) => {
    const bodies = all.map(async (entries) => {
      const form = new FormData();
      for (const [key, value] of entries) {
        if (typeof value === 'string') form.append(key, value);
        else form.append(key, new Blob([Uint8Array.from(value)], { type: 'image/png' }), key);
      }
      const response = new Response(form);
      return [await response.bytes(), response.headers.get('content-type')];
    });
    return Promise.all(bodies);
  };
  const read = async ([bytes, type]) => {
    const form = await new Response(bytes, { headers: { 'content-type': type } }).formData();
    const entries = [...form].map(async ([key, value]) => [key, value.bytes ? [...(await value.bytes())] : value]);
    return Promise.all(entries);
  };
  const written = await run(sandbox, `(${write})(params)`, { params: fields });
  assert.deepEqual(await Promise.all(written.map(read)), fields);
  const others = [
    [new TextEncoder().encode('a=1&b=%C3%A9+x'), 'application/x-www-form-urlencoded'],
    [Uint8Array.of(1), 'multipart/form-data; boundary=x'],
    [Uint8Array.of(1), 'text/plain'],
  ];
  await agree(sandbox, [...(await write(fields)), ...others], read);
});

test('events and message ports', AS_NODE_24, async () => {
  await agree(sandbox, [0], async () => {
    const seen = [];
    class Source extends EventTarget {}
    const source = new Source();
    source.addEventListener('a', (event) => seen.push([event.detail, event.target === source, event.eventPhase]), {
      once: true,
    });
    source.addEventListener('a', { handleEvent: (event) => event.preventDefault() });
    for (const cancelable of [true, false])
      seen.push(source.dispatchEvent(new CustomEvent('a', { detail: 1, cancelable })));
    const { port1, port2 } = new MessageChannel();
    const sent = { list: [1] };
    port1.postMessage(sent);
    sent.list.push(2);
    const { data, type } = await new Promise((resolve) => {
      port2.onmessage = resolve;
    });
    port1.close();
    return [seen, data, type, AbortSignal.abort() instanceof EventTarget];
  });
});

test('streams of text and of compressed bytes', AS_NODE_24, async () => {
  await agree(sandbox, ['gzip', 'deflate', 'deflate-raw', 'brotli', 'zip'], async (format) => {
    const packed = await new Response(
      ReadableStream.from(['é\ud83d', '\ude00', 'x'.repeat(200_000)])
        .pipeThrough(new TextEncoderStream())
        .pipeThrough(new CompressionStream(format)),
    ).bytes();
    const unpack = async (...chunks) => {
      const text = ReadableStream.from(chunks)
        .pipeThrough(new DecompressionStream(format))
        .pipeThrough(new TextDecoderStream());
      return (await Array.fromAsync(text)).join('').replace(/x+/, (all) => all.length);
    };
    const bad = [[packed.subarray(0, -3)], [packed, Uint8Array.of(1)], [Uint8Array.of(255, 255, 255)], [1]];
    const failures = await Promise.allSettled(bad.map((chunks) => unpack(...chunks)));

    const { readable, writable } = new CompressionStream(format);
    const writer = writable.getWriter();
    await writer.write(Uint8Array.of(97));
    await writer.close();
    return [
      await unpack(packed.subarray(0, 5), packed.subarray(5)),
      failures.map(({ reason }) => reason?.name),
      await unpack(await new Response(readable).bytes()),
    ];
  });
});

test('URLPattern and data: URLs', AS_NODE_24, async () => {
  await agree(
    sandbox,
    ['https://a.example/books/7?x', 'https://a.example/'],
    (url) => new URLPattern({ pathname: '/books/:id' }).exec(url)?.pathname.groups.id,
  );
  await agree(sandbox, ['data:,a%20é#b', 'data:image/png;base64,/w==', 'data:;base64,*', 'data:a'], async (url) => {
    const response = await fetch(url);
    return [(await response.clone().blob()).type, [...(await response.bytes())]];
  });
});

test('the error for process says where to find one, though typeof does not', async () => {
  assert.equal(await run(sandbox, 'typeof process'), 'undefined');
  const { error, exception } = await sandbox.run({ code: 'process.env.HOME' });
  assert.match(error, /process is not defined\. .* use lang: 'node'/);
  assert.equal(exception.name, 'ReferenceError');
  assert.doesNotMatch((await sandbox.run({ code: 'process.env', preset: 'miniapps' })).error, /lang/);
});
