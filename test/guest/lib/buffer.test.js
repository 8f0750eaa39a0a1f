import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { agree, anyBytes, anyText, patientSandbox, run, sample } from './support/compare.js';

const ENCODINGS = ['utf8', 'UTF-8', 'hex', 'base64', 'base64url', 'latin1', 'binary', 'ascii', 'utf16le', 'ucs2'];
const encoding = fc.constantFrom(...ENCODINGS, undefined, 'nope');
const position = fc.oneof({ weight: 6, arbitrary: fc.nat(12) }, fc.constantFrom(undefined, -1, -3, 1.5, 99, NaN));
const digits = fc.string({ unit: fc.constantFrom(...'0123456789abcdefABCDEFgz+/-_ \n'), maxLength: 16, size: 'max' });
const text = fc.oneof(
  anyText,
  digits,
  digits.map((some) => `${some}==`),
);
const few = fc.array(fc.constantFrom(97, 98), { maxLength: 8, size: 'max' });

const numberMethods = (verb) => Object.keys(Buffer.prototype).filter((name) => new RegExp(`^${verb}[A-Z]`).test(name));
const number = fc
  .oneof(
    fc.integer({ min: -300, max: 300 }),
    fc.double(),
    fc.integer({ min: -(2 ** 49), max: 2 ** 49 }),
    fc.constantFrom(2 ** 15, 2 ** 16, 2 ** 31, -(2 ** 31), 2 ** 32 - 1, 1.5),
  )
  .filter((value) => value >= 0 || Number.isInteger(value));

const sandbox = patientSandbox();

const check = (name, arbitrary, work, count) => test(name, () => agree(sandbox, sample(arbitrary, count), work));

describe("Buffer agrees with Node's", () => {
  check(
    'from text',
    fc.tuple(text, encoding),
    ([text, encoding]) => [Buffer.from(text, encoding), Buffer.byteLength(text, encoding)],
    2000,
  );
  check(
    'to text',
    fc.tuple(anyBytes, encoding, position, position),
    ([bytes, ...args]) => Buffer.from(bytes).toString(...args),
    2000,
  );
  check(
    'write',
    fc.tuple(text, fc.array(position, { maxLength: 2 }), encoding),
    ([text, place, encoding]) => {
      const buffer = Buffer.alloc(12, 1);
      return [buffer.write(text, ...place, encoding), buffer];
    },
    1000,
  );
  check(
    'fill',
    fc.tuple(fc.oneof(text, fc.integer(), anyBytes), fc.array(fc.nat(14), { maxLength: 2 }), encoding),
    ([value, place, encoding]) => {
      const isText = typeof value === 'string';
      return Buffer.alloc(12, 1).fill(
        Array.isArray(value) ? Buffer.from(value) : value,
        ...place,
        isText ? encoding : undefined,
      );
    },
    1000,
  );
  check(
    'search',
    fc.tuple(few, fc.oneof(fc.constantFrom('', 'a', 'ab', 'bab', 97, 354), few), position),
    ([bytes, value, from]) => {
      const needle = Array.isArray(value) ? new Uint8Array(value) : value;
      return ['indexOf', 'lastIndexOf', 'includes'].map((method) => Buffer.from(bytes)[method](needle, from));
    },
    1000,
  );
  check('slices share memory', fc.tuple(anyBytes, position, position), ([bytes, start, end]) => {
    const buffer = Buffer.from(bytes);
    return [buffer.slice(start, end).reverse(), buffer.subarray(start, end).fill(7), buffer];
  });
  check(
    'copy',
    fc.tuple(anyBytes, fc.array(position, { maxLength: 3 })),
    ([bytes, place]) => {
      const [buffer, target] = [Buffer.from(bytes), Buffer.alloc(8)];
      return [buffer.copy(target, ...place), target, buffer.copy(buffer, ...place), buffer];
    },
    1000,
  );
  check(
    'compare',
    fc.tuple(few, few, fc.array(position, { maxLength: 4 })),
    ([a, b, place]) => {
      const [first, second] = [Buffer.from(a), new Uint8Array(b)];
      return [Buffer.compare(first, second), first.equals(second), first.compare(second, ...place)];
    },
    1000,
  );
  check('concat', fc.tuple(fc.array(anyBytes, { maxLength: 4 }), position), ([list, length]) =>
    Buffer.concat(
      list.map((bytes) => new Uint8Array(bytes)),
      length,
    ),
  );
  check('swap', fc.tuple(anyBytes, fc.constantFrom(16, 32, 64)), ([bytes, bits]) =>
    Buffer.from(bytes)[`swap${bits}`](),
  );
  check(
    'read numbers',
    fc.tuple(anyBytes, fc.constantFrom(...numberMethods('read')), position, fc.nat(7)),
    ([bytes, method, ...args]) => Buffer.from(bytes)[method](...args),
    3000,
  );
  check(
    'write numbers',
    fc.tuple(
      fc.constantFrom(...numberMethods('write')),
      number,
      fc.bigInt({ min: -(2n ** 64n), max: 2n ** 65n }),
      position,
      fc.nat(7),
    ),
    ([method, number, bigint, ...args]) => {
      const buffer = Buffer.alloc(12);
      return [buffer[method](method.includes('Big') ? bigint : number, ...args), buffer];
    },
    3000,
  );
  check(
    'views of an ArrayBuffer',
    fc.tuple(anyBytes, fc.nat(12), fc.option(fc.nat(12), { nil: undefined })),
    ([bytes, ...place]) => {
      const array = new Uint8Array(bytes);
      return [
        Buffer.from(array.buffer, ...place).fill(9),
        [...array],
        Buffer.copyBytesFrom(new Uint16Array(bytes), ...place),
      ];
    },
  );
  check('btoa', text, (text) => btoa(text));
  check(
    'atob',
    fc.oneof(
      digits,
      anyBytes.map((bytes) => Buffer.from(bytes).toString('base64')),
    ),
    (text) => atob(text),
  );
  check('isUtf8 and isAscii', anyBytes, (bytes, require) => {
    const { isAscii, isUtf8 } = require('node:buffer');
    return [0, 1, 2, 3].flatMap((end) => [isAscii, isUtf8].map((is) => is(new Uint8Array(bytes.slice(0, end)))));
  });

  test('other sources', () => {
    const sources = [
      5,
      null,
      undefined,
      true,
      {},
      { length: 2, 0: 300 },
      [1.5, '2', -1],
      new String('ab'),
      new Date(0),
    ];
    const more = [{ type: 'Buffer', data: [1, 2] }, new Uint16Array([1, 258]), new DataView(new ArrayBuffer(2))];
    return agree(sandbox, [...sources, ...more], (source) => Buffer.from(source));
  });

  test('sizes', () => agree(sandbox, [0, 2, 2.5, -1, NaN, '2', undefined], (size) => Buffer.alloc(size, 'ab')));

  test('long texts', () =>
    agree(sandbox, ENCODINGS, (encoding) => {
      const text = Buffer.from('añ€😀\n'.repeat(9001)).toString(encoding);
      return [text, Buffer.from(text, encoding).toString('base64')];
    }));

  test('its place among the typed arrays', () =>
    agree(sandbox, [0], (_input, require) => {
      const buffer = Buffer.from('abc');
      return [
        [buffer instanceof Buffer, buffer instanceof Uint8Array, buffer.constructor === Buffer, Buffer.name],
        [buffer.map((byte) => byte + 1), buffer.filter((byte) => byte > 97), Buffer.of(1, 2), Buffer.isBuffer([])],
        [JSON.stringify({ buffer }), `${buffer}`, require('node:buffer').Buffer === Buffer],
      ];
    }));

  test('it has every documented method', async () => {
    const isPublic = (name) => !/^_|(Slice|Write)$|^(parent|offset)$/.test(name);
    const params = [Object.keys(Buffer), Object.keys(Buffer.prototype)].map((names) => names.filter(isPublic));
    const code = '[Buffer, Buffer.prototype].flatMap((owner, i) => params[i].filter((name) => !(name in owner)))';
    assert.deepEqual(await run(sandbox, code, { params }), []);
  });

  test('old scripts can still call it', async () => {
    assert.equal(await run(sandbox, 'new Buffer("6869", "hex") + Buffer(2).toString("hex")'), 'hi0000');
  });
});

describe("the text codecs agree with Node's", () => {
  check('TextEncoder', fc.tuple(anyText, fc.nat(12)), ([text, room]) => {
    const target = new Uint8Array(room);
    return [new TextEncoder().encode(text), { ...new TextEncoder().encodeInto(text, target) }, target];
  });
  const label = fc.constantFrom(undefined, 'utf8', ' UTF-8', 'utf-16le', 'iso-8859-2', 'koi8-r', 'nope');
  const flags = fc.record({ fatal: fc.boolean(), ignoreBOM: fc.boolean() });
  check(
    'TextDecoder',
    fc.tuple(label, flags, fc.boolean(), anyBytes),
    ([label, flags, marked, bytes]) => {
      const decoder = new TextDecoder(label, flags);
      return [
        decoder.encoding,
        decoder.fatal,
        decoder.decode(new Uint8Array(marked ? [0xef, 0xbb, 0xbf, ...bytes] : bytes)),
      ];
    },
    1000,
  );
  check('TextDecoder in a stream', fc.tuple(anyText, fc.nat(12)), ([text, cut]) => {
    const [decoder, bytes] = [new TextDecoder(), Buffer.from(`.${text}`)];
    return [decoder.decode(bytes.subarray(0, cut), { stream: true }), decoder.decode(bytes.subarray(cut))];
  });
});
