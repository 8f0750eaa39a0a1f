// The libraries among a snippet's own names and patches, and the smaller globals.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { makeSandbox } from '../../support/sandbox.js';
import { AS_NODE_24, agree, patientSandbox, run } from './support/compare.js';

const INJECTED = [
  'Buffer',
  'atob',
  'btoa',
  'TextEncoder',
  'TextDecoder',
  'URL',
  'URLSearchParams',
  'console',
  'print',
  'crypto',
  'require',
  'structuredClone',
  'AbortController',
  'AbortSignal',
  'DOMException',
  'queueMicrotask',
  'setTimeout',
  'performance',
  'signJwt',
  'parseXML',
];

/** Each loads its libraries, and those load others. `$` is the one injected name that it reads. */
const USES = {
  Buffer: `$.from('é€').toString('base64url')`,
  atob: `try { $('*') } catch (error) { error.name }`,
  TextDecoder: `new $('shift_jis').decode(new Uint8Array([0x82, 0xa0]))`,
  URL: `new $('https://a.example/?q=%ff').searchParams.get('q')`,
  console: `$.log(new Map([[1, new Error('e').message]]), Array(9).fill('text')); $.table([['漢']])`,
  crypto: `$.createCipheriv('aes-128-cbc', $.createHash('md5').digest(), new Uint8Array(16)).final().toString('hex')`,
  structuredClone: `$({ a: new Set([1]) }).a.size`,
  AbortSignal: `$.abort().reason.name + $.timeout(1).aborted`,
  signJwt: `$({ iat: 1 }, 'a') + $({ iat: 1 }, new Uint8Array(1))`,
  parseXML: `$(new Uint8Array([60, 97, 62, 49, 60, 47, 97, 62]), { ignoreAttributes: false }).a`,
  require: `$('handlebars').compile('{{log "a"}}{{#each this}}{{.}}{{/each}}')([1, 2]) + $('jsonwebtoken').verify($('jsonwebtoken').sign('b', 'k'), 'k')`,
};

const POLYFILLS = `
  Array.prototype.sum = function () { return this.reduce((a, b) => a + b, 0) };
  Array.prototype.includes = function (item) { return this.indexOf(item) !== -1 };
  Array.prototype.toJSON = function () { return '[' + this.map((item) => JSON.stringify(item)).join(', ') + ']' };
  String.prototype.includes = function (text) { return this.indexOf(text) !== -1 };
  String.prototype.startsWith = function (text) { return this.indexOf(text) === 0 };
  String.prototype.replaceAll = function (from, to) { return this.split(from).join(to) };
  Date.prototype.toJSON = function () { return this.getTime() };
  Object.prototype.isEmpty = function () { return Object.keys(this).length === 0 };
  function escape(text) { return text }`;

/** Every property of every built-in that the global object leads to, by identity. */
const SNAPSHOT = `(function snapshot() {
  const objects = new Set([globalThis]), facts = [];
  for (const object of objects) {
    const found = [Object.getPrototypeOf(object)];
    for (const key of Reflect.ownKeys(object)) {
      const { value, get, set } = Object.getOwnPropertyDescriptor(object, key);
      found.push(key, value, get, set);
    }
    facts.push(Object.isExtensible(object), ...found);
    for (const value of found) if (Object(value) === value) objects.add(value);
  }
  return facts;
})()`;

const sandbox = patientSandbox();

async function outcome(before, name) {
  const { error, value, logs } = await sandbox.run({ code: `const $ = ${name};${before};\n${USES[name]}` });
  assert.equal(error, '', name);
  return { value, logs };
}

describe('the globals', () => {
  test("no library is misled by a snippet's own names", async () => {
    const declarations = [...INJECTED, 'process', 'window', 'self', 'global', 'define', 'module', 'exports']
      .map(
        (name) =>
          `globalThis.${name} = new Proxy(function () {}, new Proxy({}, { get() { throw new Error('${name} was used') } }))`,
      )
      .join(';');
    for (const name of Object.keys(USES)) assert.deepEqual(await outcome(declarations, name), await outcome('', name));
  });

  test('every library works among pasted polyfills', async () => {
    for (const name of Object.keys(USES)) assert.deepEqual(await outcome(POLYFILLS, name), await outcome('', name));
  });

  test('no library changes a built-in', async () => {
    const uses = Object.entries(USES).map(([name, use]) => `{ const $ = ${name}; ${use} }`);
    const code = `const before = ${SNAPSHOT}; ${uses.join('\n')}; require('eta'); const after = ${SNAPSHOT};
        before.length > 5000 && before.length === after.length && before.every((fact, i) => Object.is(fact, after[i]))`;
    assert.equal(await run(sandbox, code, { allowEval: true }), true);
  });

  test('what a run puts on a library is gone in the next', async () => {
    const code = `const owners = [${INJECTED}, Buffer.prototype, Buffer.from, URL.prototype, crypto.constants, console.log,
          Object.getPrototypeOf(crypto.createHash('md5')), require('jsonwebtoken'), require('handlebars').Utils.extend];
        console.count(); console.group();
        const marked = owners.filter((owner) => Object.hasOwn(owner, 'mark')).length;
        for (const owner of owners) owner.mark = 1;
        marked`;
    for (let i = 0; i < 20; i++) {
      const { value, logs } = await sandbox.run({ code, tenant: 'a' });
      assert.deepEqual([value, logs[0].text], [0, 'default: 1']);
    }
  });

  test("structuredClone agrees with Node's", () =>
    agree(sandbox, [0, 1, 2, 3, 4], (index) => {
      const cycle = {
        map: new Map([[1n, new Set([new Date(0), /a/g, undefined, -0])]]),
        bytes: new Int16Array([-1]),
      };
      cycle.self = cycle;
      const buffer = new ArrayBuffer(4);
      return [
        () => [structuredClone(cycle), structuredClone(cycle).map !== cycle.map],
        () => structuredClone({ a: () => {} }),
        () =>
          structuredClone(
            new (class {
              x = 1;
            })(),
          ),
        () => [structuredClone(buffer, { transfer: [buffer] }).byteLength, buffer.byteLength],
        () => structuredClone(),
      ][index]();
    }));

  test('structuredClone keeps blobs, holes, shared buffers and cycles as Node does', AS_NODE_24, () =>
    agree(sandbox, [0], async () => {
      const { buffer } = Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 8);
      const blob = new Blob(['é'], { type: 'text/plain' });
      const error = new RangeError('far', { cause: { blob } });
      const views = [new Uint16Array(buffer, 2, 2), new DataView(buffer, 2)];
      const file = new File(['x'], 'a.txt', { lastModified: 5 });
      const odd = [JSON.parse('{"__proto__":1,"toString":2}'), Object.assign(Array(2), { extra: Object(1n) })];
      const copy = structuredClone({ blob, file, error, views, odd, abort: new DOMException('no', 'AbortError') });
      copy.views[0][0] = 0;
      const refused = [Promise.resolve(), new WeakMap(), Symbol(), new Set([() => {}])].map((value) => {
        try {
          return structuredClone(value);
        } catch ({ name }) {
          return name;
        }
      });
      return [
        [copy.blob !== blob, copy.blob instanceof Blob, copy.blob.type, await copy.blob.text()],
        [copy.file.name, copy.file.lastModified, copy.abort instanceof DOMException, copy.abort.name],
        [copy.error instanceof RangeError, copy.error.stack === error.stack, copy.error.cause.blob === copy.blob],
        [copy.views[0].byteOffset, copy.views[1].getUint8(0), views[1].getUint8(0)],
        [copy.odd.map(Object.keys), copy.odd[1].length, typeof copy.odd[1].extra, refused],
      ];
    }),
  );

  test("structuredClone keeps an error's own name and fields", async () => {
    const code = `const copy = structuredClone(Object.assign(new Error('a'), { name: 'Gone', code: 410 })); [copy.name, copy.code]`;
    assert.deepEqual(await run(sandbox, code), ['Gone', 410]);
  });

  test("AbortController agrees with Node's", AS_NODE_24, () =>
    agree(sandbox, [undefined, 'why'], async (reason) => {
      const seen = [];
      const controller = new AbortController();
      const { signal } = controller;
      const follower = AbortSignal.any([signal, new AbortController().signal]);
      const removed = () => seen.push('removed');
      signal.addEventListener('abort', (event) => seen.push([event.type, event.target === signal, follower.aborted]), {
        once: true,
      });
      signal.onabort = () => seen.push('onabort');
      signal.addEventListener('abort', removed);
      signal.addEventListener('abort', { handleEvent: () => seen.push('object') });
      signal.removeEventListener('abort', removed);
      follower.onabort = () => seen.push('follower');
      signal.throwIfAborted();
      controller.abort(reason);
      controller.abort('again');
      const timeout = AbortSignal.timeout(1);
      await new Promise((resolve) => setTimeout(resolve, 20));
      const facts = (why) =>
        why instanceof DOMException ? [why.name, why.message, why.code, why instanceof Error] : why;
      return [seen, [signal, follower, timeout].map(({ reason }) => facts(reason)), AbortSignal.name, `${signal}`];
    }),
  );

  test('a timeout signal does not keep the run going', async () => {
    assert.equal(await run(sandbox, 'AbortSignal.timeout(3_600_000).aborted'), false);
  });
});

test("the time zone is the option's and the locale en-US", async (t) => {
  const sandbox = makeSandbox({ timezone: 'Asia/Kolkata' }, t);
  const code =
    '[new Date(0).getTimezoneOffset(), new Date(0).getHours(), (1234.5).toLocaleString(), new Date(0).toLocaleDateString()]';
  assert.deepEqual(await run(sandbox, code), [-330, 5, '1,234.5', '1/1/1970']);
});
