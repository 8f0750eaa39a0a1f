// Node's modules in a snippet, compared with this Node's own.
import assert from 'node:assert/strict';
import os from 'node:os';
import { test } from 'node:test';
import fc from 'fast-check';
import { AS_NODE_24, agree, anyBytes, anyText, patientSandbox, run, sample } from './support/compare.js';

const sandbox = patientSandbox();

const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 9, size: 'max' });

test('each module answers with and without node:, and to import', async () => {
  const names =
    'assert assert/strict buffer console crypto events net os path path/posix perf_hooks punycode querystring readline stream stream/consumers ' +
    'stream/promises stream/web string_decoder timers timers/promises url util util/types zlib';
  const code = `Promise.all(params.map(async (name) =>
    Object(require(name)) === require('node:' + name) && (await import(name)).default === require(name)))`;
  const params = names.split(' ');
  assert.deepEqual(await run(sandbox, code, { params }), Array(params.length).fill(true));
  const named = `import { EventEmitter } from 'node:events'; import { join } from 'path'; export default join('a', EventEmitter.name)`;
  assert.equal(await run(sandbox, named), 'a/EventEmitter');
});

test('net tells addresses as Node does', () => {
  const group = fc.constantFrom('', '0', 'f', 'Ab12', 'ffff', 'ffff', '0001', '12345', 'g', '1.2.3.4');
  const octet = fc.constantFrom('0', '7', '10', '199', '255', '255', '256', '01', '', '1e1', '1\n');
  const joined = (part, between, minLength, maxLength) =>
    fc.array(part, { minLength, maxLength }).map((parts) => parts.join(between));
  const zone = fc.constantFrom('', '', '', '%eth0', '%', '%a_b', '%1.2:-', '/64', '\n', ':1', '::');
  const address = fc.oneof(fc.ipV4(), fc.ipV4Extended(), fc.ipV6(), joined(group, ':', 2, 9), joined(octet, '.', 3, 5));
  const texts = sample(fc.tuple(address, zone), 3000).map((parts) => parts.join(''));
  const edges = ['::', ':::', '1:2:3:4:5:6:7::', '::2:3:4:5:6:7:8', '1::3:4:5:6:7:8:9', '1:2:3:4:5:6::1.2.3.4'];
  return agree(sandbox, [...texts, ...edges, undefined, null, 1, ['1.2.3.4']], (input, require) => {
    const { isIP, isIPv4, isIPv6 } = require('node:net');
    return [isIP(input), isIPv4(input), isIPv6(input)];
  });
});

test('os has its constants, and the rest of os and net says where to find it', async () => {
  await agree(sandbox, [0], (_, require) => {
    const { EOL, devNull, endianness, constants } = require('node:os');
    return [EOL, devNull, endianness(), constants.signals.SIGTERM, constants.errno.ENOENT];
  });
  const names = Object.keys(os).filter((name) => !['EOL', 'devNull', 'endianness', 'constants'].includes(name));
  for (const code of [
    ...names.map((name) => `import { ${name} } from 'os'; ${name}()`),
    'require("net").connect(80)',
    'new (class extends require("net").Socket {})()',
  ]) {
    const { error, exception } = await sandbox.run({ code });
    assert.match(error, /^A snippet has no (os|net)\.\w+: use lang: 'node'/, code);
    assert.equal(exception.code, 'GLOVEBOX_NEEDS_NODE');
  }
});

test('the modules that need a process say where to find one, and miniApps has none of the new ones', async () => {
  for (const name of ['fs', 'node:fs', 'fs/promises', 'child_process', 'node:http', 'process']) {
    const { error, exception } = await sandbox.run({ code: `require('${name}')` });
    assert.match(error, /Cannot find module .* use lang: 'node'/);
    assert.equal(exception.code, 'MODULE_NOT_FOUND');
  }
  for (const name of ['fs', 'util', 'node:events', 'node:crypto']) {
    const { exception } = await sandbox.run({ preset: 'miniapps', code: `require('${name}')` });
    assert.equal(exception.message, `Cannot find module '${name}'`);
  }
});

test('a module works when the snippet has taken the names that it is written against', async () => {
  const code = `globalThis.Buffer = globalThis.URL = globalThis.console = globalThis.AbortController = null;
    globalThis.queueMicrotask = globalThis.setTimeout = globalThis.process = null;
    const chunks = await require('node:stream').Readable.from(['a']).map((text) => text + 'b').toArray();
    return [chunks, require('node:querystring').unescape('%zz%41'), require('node:url').pathToFileURL('/a').href, require('node:util').format('%d', 1)]`;
  assert.deepEqual(await run(sandbox, code), [['ab'], '%zzA', 'file:///a', '1']);
});

test('path', AS_NODE_24, async () => {
  const path = textOf('/', '/', '.', '..', 'a', 'bc', '.js', '\\', 'C:');
  await agree(sandbox, sample(fc.tuple(path, path), 600), ([a, b], require) => {
    const path = require('node:path');
    const both = [path, path.win32].map((each) => [
      ['normalize', 'dirname', 'basename', 'extname', 'isAbsolute', 'parse'].map((name) => each[name](a)),
      [each.join(a, b), each.basename(a, b), each.format({ dir: a, name: 'n', ext: b }), each.sep],
    ]);
    return [both, path.resolve('/', a, b), path.relative(`/${a}`, `/${b}`)];
  });
  await agree(sandbox, ['a', 1, undefined], (value, require) => require('node:path').join('a', value));
  assert.equal(await run(sandbox, `require('node:path').resolve('a', '../b')`), '/b');
});

test('querystring', async () => {
  const query = textOf('a', 'b', '=', '&', '+', '%20', '%', '%C3', '%A9', 'é', '__proto__', ';');
  await agree(sandbox, sample(query), (text, require) => {
    const { parse, unescape: decode } = require('node:querystring');
    return [Object.entries(parse(text)), Object.entries(parse(text, ';', 'b', { maxKeys: 2 })), decode(text)];
  });
  const value = fc.oneof(anyText, fc.double(), fc.boolean(), fc.bigInt(), fc.constant(null), fc.array(fc.nat()));
  await agree(sandbox, sample(fc.dictionary(fc.string(), value, { noNullPrototype: true })), (fields, require) =>
    require('node:querystring').stringify(fields),
  );
});

test('url', AS_NODE_24, async () => {
  process.noDeprecation = true;
  const start = fc.constantFrom('', '/', 'http://a.example', 'https://u:p@Bücher.example:8080/', 'mailto:x@', '//h/');
  const url = fc.tuple(start, textOf('/', '..', 'a', '?', '=', '&', '#', ' ', '%20')).map(([a, b]) => `${a}/${b}`);
  await agree(sandbox, sample(fc.tuple(url, url)), ([a, b], require) => {
    const { parse, format, resolve } = require('node:url');
    return [JSON.parse(JSON.stringify(parse(a, true))), format(parse(a)), resolve(a, b)];
  });
  await agree(sandbox, ['Bücher.example', 'xn--bcher-kva.example', 'a b'], (name, require) => {
    const url = require('node:url');
    return [
      [url.domainToASCII(name), url.domainToUnicode(name), url.URL === URL, url.fileURLToPath('file:///a%20b')],
      url.pathToFileURL(`/${name}#?`).href,
      url.format({ protocol: 'https', host: 'h', pathname: name, query: { name, list: [1, 2] } }),
      url.format(new URL('https://u:p@xn--bcher-kva.example/a?b#c'), { auth: false, fragment: false, unicode: true }),
    ];
  });
});

test('string_decoder gives the same text however the bytes are cut', async () => {
  const encoding = fc.constantFrom('utf8', 'UTF-8', 'utf16le', 'base64', 'base64url', 'hex', 'latin1', 'nonsense');
  await agree(sandbox, sample(fc.tuple(encoding, fc.array(anyBytes, { maxLength: 4 }))), ([name, chunks], require) => {
    const decoder = new (require('node:string_decoder').StringDecoder)(name);
    const whole = () => chunks.map((chunk) => decoder.write(Uint8Array.from(chunk))).join('') + decoder.end();
    return [decoder.encoding, whole(), whole()];
  });
});

test('events', async () => {
  await agree(sandbox, [0], async (_input, require) => {
    const events = require('node:events');
    const seen = [];
    function Old() {
      events.call(this);
    }
    require('node:util').inherits(Old, events);
    const source = new Old();
    const note = (...args) => seen.push(args);
    source
      .once('a', note)
      .prependListener('a', () => note('first'))
      .on(events.errorMonitor, note);
    note(source.listenerCount('a', note), source.emit('a', 1), source.emit('a', 2), source.emit('b'));
    try {
      source.emit('error', 'text');
    } catch (error) {
      note(error.code, error.message);
    }
    source.removeAllListeners();
    const next = events.once(source, 'b');
    const all = events.on(source, 'b', { close: ['end'] });
    for (const name of ['b', 'b', 'end']) source.emit(name, name);
    note(await next, await Array.fromAsync(all), source.eventNames());
    const failing = [events.once(source, 'c'), events.on(source, 'c').next()];
    source.emit('error', new RangeError());
    failing.push(events.once(source, 'c', { signal: AbortSignal.abort() }));
    note((await Promise.allSettled(failing)).map(({ reason }) => reason.name));
    const capturing = new events.EventEmitter({ captureRejections: true });
    capturing.once('a', () => Promise.reject('late')).emit('a');
    note(await events.once(capturing, 'error'), capturing.constructor.name, events.defaultMaxListeners);
    return seen;
  });
});

test('perf_hooks', () =>
  agree(sandbox, ['a', 'missing'], (start, require) => {
    const { performance } = require('node:perf_hooks');
    performance.mark('a', { startTime: 2, detail: 1 });
    performance.mark('b', { startTime: 7 });
    performance.measure('m', start, 'b');
    performance.measure('m', { start: 1, duration: 3 });
    const found = [...performance.getEntriesByType('mark'), ...performance.getEntriesByName('m')];
    performance.clearMarks();
    performance.clearMeasures('m');
    return [
      found.map((entry) => [entry.name, entry.entryType, entry.startTime, entry.duration]),
      performance.getEntries(),
    ];
  }));

test('stream', AS_NODE_24, async () => {
  await agree(sandbox, [0, 1, 300], async (count, require) => {
    const { Readable, Writable, Transform, Duplex, PassThrough } = require('node:stream');
    const { pipeline } = require('node:stream/promises');
    const { text, json } = require('node:stream/consumers');
    const lines = () => Readable.from(Array.from({ length: count }, (_, index) => `é${index}\n`));
    const upper = () => new Transform({ transform: (chunk, _encoding, done) => done(null, `${chunk}`.toUpperCase()) });
    const seen = [];
    const sink = () => new Writable({ write: (chunk, _encoding, done) => done(void seen.push(chunk)) });
    const last = sink();
    for (const name of ['pipe', 'finish', 'close']) last.on(name, () => seen.push(name));
    await pipeline(lines(), upper(), last);
    const broken = new Transform({ transform: (_chunk, _encoding, done) => done(new RangeError('broken')) });
    await pipeline(lines(), broken, sink()).catch((error) => seen.push(error.message));
    await Readable.toWeb(lines()).pipeThrough(Duplex.toWeb(upper())).pipeTo(Writable.toWeb(sink()));
    return [
      seen,
      await text(Readable.fromWeb(Readable.toWeb(lines()))),
      await json(new PassThrough().end('{"a":1}')),
      await lines()
        .filter((line) => line.includes('7'))
        .take(3)
        .toArray(),
      new Readable().readableHighWaterMark,
    ];
  });
});

test('timers/promises', async () => {
  await agree(sandbox, [0], async (_input, require) => {
    const timers = require('node:timers/promises');
    const ticks = [];
    for await (const tick of timers.setInterval(1, 'tick')) if (ticks.push(tick) === 3) break;
    const controller = new AbortController();
    const { signal } = controller;
    const stopped = [timers.setTimeout(60_000, 0, { signal }), timers.setInterval(60_000, 0, { signal }).next()];
    controller.abort('why');
    return [
      (await Promise.allSettled(stopped)).map(({ reason }) => [reason.name, reason.code, reason.cause]),
      [ticks, await timers.setTimeout(1, 'a'), await timers.setImmediate('b'), await timers.scheduler.wait(1)],
      await require('node:util').promisify(setTimeout)(1, 'c'),
    ];
  });
});

test('util', AS_NODE_24, async () => {
  await agree(sandbox, [0], async (_input, require) => {
    const util = require('node:util');
    const deep = { a: { b: { c: { d: [1, 'x'] } } } };
    const own = { [util.inspect.custom]: () => 'own' };
    const half = util.promisify((n, done) => (n % 2 ? done(new Error('odd')) : done(null, n / 2)));
    const values = [new Map(), new Set(), new Date(), /a/, new Error(), Promise.resolve(), Object(1n), Object('')];
    values.push(new WeakMap(), Buffer.alloc(1), new DataView(new ArrayBuffer(1)), new ArrayBuffer(1), [].values());
    values.push(
      async () => {},
      function* () {},
      Object.create(Date.prototype),
      { [Symbol.toStringTag]: 'Map' },
      null,
    );
    const tests = Object.keys(util.types).filter((name) => name !== 'isEventTarget');
    return [
      [util.format('%s=%d %j', 'a', 1, deep, own), util.inspect(deep), util.inspect('a'), util.inspect(deep, false, 9)],
      util.inspect(deep, { depth: null, colors: true, compact: false }),
      [await half(4), await half(3).catch((error) => error.message), util.stripVTControlCharacters('\x1b[1ma')],
      await new Promise((resolve) => util.callbackify(async (n) => n + 1)(1, (...args) => resolve(args))),
      values.map((value) => tests.filter((name) => util.types[name](value)).sort()),
    ];
  });
});

test('util.parseArgs', AS_NODE_24, async () => {
  const word = fc.constantFrom(...'-f -fv -e -eprod --env --env=a --force --no-force --tag --x -- - a'.split(' '));
  const flags = fc.record({ strict: fc.boolean(), allowPositionals: fc.boolean(), allowNegative: fc.boolean() });
  await agree(sandbox, sample(fc.tuple(fc.array(word, { maxLength: 4 }), flags)), ([args, flags], require) => {
    const options = {
      env: { type: 'string', short: 'e', default: 'dev' },
      force: { type: 'boolean', short: 'f' },
      tag: { type: 'string', multiple: true },
    };
    const parsed = require('node:util').parseArgs({ args, options, tokens: true, ...flags });
    return [parsed, Object.getPrototypeOf(parsed.values)];
  });
});

test("util.parseArgs never reads the worker's arguments", async () => {
  const code = `[undefined, null].map((args) => require('util').parseArgs({ args, strict: false, tokens: true }).tokens)`;
  assert.deepEqual(await run(sandbox, code), [[], []]);
});

test('short arguments that stand for vast work are refused by the worker', async () => {
  for (const code of [
    `require('util').parseArgs({ args: ['-' + 'a'.repeat(1e6)] })`,
    `require('util').parseArgs({ args: new Array(1e6) })`,
    `let a = ['x']; for (let i = 0; i < 40; i++) a = [a, a]; require('path').win32.join(a)`,
    `require('path').matchesGlob('a', '{1..100000000}')`,
    `require('path').matchesGlob('a', '{a,b}'.repeat(40))`,
  ])
    assert.equal((await sandbox.run({ code })).exception?.code, 'GLOVEBOX_LIBRARY_LIMIT', code);
});

test('util.MIMEType', AS_NODE_24, async () => {
  const start = fc.constantFrom('text/HTML', ' A/b+c ', 'a/b', 'a', '/b', 'a/', 'a b/c', 'é/b');
  const parameter = fc.constantFrom(...';a=1|; A=2|;b="x;\\"y" z|;c=|;d=""|;e|;f=é |;g=€|;h i=1|;;|;j=a b'.split('|'));
  const texts = fc.tuple(start, fc.array(parameter, { maxLength: 4 })).map(([first, rest]) => first + rest.join(''));
  await agree(sandbox, sample(texts, 600), (text, require) => {
    const type = new (require('node:util').MIMEType)(text);
    const parsed = [type.essence, [...type.params], type.params.get('none'), `${type}`];
    type.subtype = 'XML';
    type.params.set('new', 'a "b"');
    type.params.delete('a');
    return [parsed, JSON.stringify(type)];
  });
});

test('path.matchesGlob', AS_NODE_24, async () => {
  const pattern = textOf('*', '**', '/', '?', 'a', '.', '{a,b}', '[a-c]', '+(a|b)');
  await agree(sandbox, sample(fc.tuple(textOf('a', 'b', '/', '.', '\\'), pattern)), (args, require) => {
    const path = require('node:path');
    return [path.matchesGlob(...args), path.win32.matchesGlob(...args), path.matchesGlob('a/b.ts', '**/*.{ts,js}')];
  });
});

test('a glob that takes exponential time is a timeout, and the worker goes on', async () => {
  const code = `require('path').matchesGlob('a'.repeat(200), '+(a|aa)'.repeat(20) + 'b')`;
  assert.equal((await sandbox.run({ code, timeout: 300 })).status, 'timeout');
  assert.equal(await run(sandbox, `require('path').matchesGlob('a.js', '*.js')`), true);
});

test('buffer.transcode', () => {
  const encoding = fc.constantFrom('utf8', 'utf-8', 'ucs2', 'utf16le', 'latin1', 'binary', 'ascii', 'hex');
  const inputs = sample(fc.tuple(textOf('a', 'é', '€', '😀'), encoding, encoding));
  // How Node reads a high byte of ASCII depends on the target.
  const isDefined = ([text, from]) => from !== 'ascii' || /^a*$/.test(text);
  return agree(sandbox, inputs.filter(isDefined), ([text, from, to], require) =>
    require('node:buffer').transcode(Buffer.from(text, from), from, to),
  );
});

test('punycode', () =>
  agree(sandbox, ['bücher.example', '例え.jp', 'a@mañana.com'], (name, require) => {
    const { toASCII, toUnicode, ucs2 } = require('node:punycode');
    return [toASCII(name), toUnicode(toASCII(name)), ucs2.decode(name)];
  }));

test('readline gives the lines of a stream, wherever its chunks are cut', AS_NODE_24, async () => {
  const inputs = sample(fc.tuple(textOf('a', 'é', '\n', '\r\n', '\r'), fc.integer({ min: 1, max: 5 })));
  await agree(sandbox, inputs, async ([text, size], require) => {
    const bytes = Buffer.from(text);
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
      bytes.subarray(i * size, (i + 1) * size),
    );
    const open = () =>
      require('node:readline').createInterface({
        input: require('node:stream').Readable.from(chunks),
        crlfDelay: Infinity,
      });
    const heard = [];
    await require('node:events').once(
      open().on('line', (line) => heard.push(line)),
      'close',
    );
    return [heard, await Array.fromAsync(open())];
  });
  await agree(sandbox, [0], async (_input, require) => {
    const { PassThrough } = require('node:stream');
    const [input, output] = [new PassThrough(), new PassThrough()];
    const lines = require('node:readline/promises').createInterface({ input, output });
    const answer = lines.question('Name? ');
    input.end('Ada\n');
    return [await answer, `${output.read()}`];
  });
});
