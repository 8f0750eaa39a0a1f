import assert from 'node:assert/strict';
import crypto from 'node:crypto';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { agree, anyBytes, anyText, patientSandbox, run, sample } from './support/compare.js';

const bytes = anyBytes.map((list) => new Uint8Array(list));
const exactly = (length) => fc.uint8Array({ minLength: length, maxLength: length });
const data = fc.oneof(anyText, bytes);
const hash = fc.constantFrom(
  'md5',
  'sha1',
  'sha256',
  'SHA512',
  'sha-256',
  'sha3-256',
  'ripemd160',
  'RSA-SHA384',
  'nope',
);
const output = fc.constantFrom(undefined, 'hex', 'base64', 'base64url', 'latin1', 'binary', 'buffer');
const chunk = fc.oneof(
  fc.tuple(data, fc.constantFrom(undefined, 'utf8', 'latin1', 'ascii', 'utf16le')),
  ...['hex', 'base64', 'base64url'].map((encoding) =>
    bytes.map((some) => [Buffer.from(some).toString(encoding), encoding]),
  ),
);
const chunks = fc.array(chunk, { maxLength: 4 });
const cipher = fc
  .constantFrom(
    ['aes-128-ecb', 16, 0],
    ['aes-256-cbc', 32, 16],
    ['aes-192-ctr', 24, 16],
    ['aes-256-gcm', 32, 12],
    ['des-ede3-cbc', 24, 8],
    ['chacha20-poly1305', 32, 12],
    ['aes-256-cbc', 16, 16],
    ['aes-128-cbc', 16, 0],
    ['nope', 16, 16],
  )
  .chain(([name, key, iv]) => fc.tuple(fc.constant(name), exactly(key), iv ? exactly(iv) : fc.constant(null)));

const PEM = {
  publicKeyEncoding: { type: 'spki', format: 'pem' },
  privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
};
const keys = {
  rsa: crypto.generateKeyPairSync('rsa', { modulusLength: 2048, ...PEM }),
  ec: crypto.generateKeyPairSync('ec', { namedCurve: 'P-256', ...PEM }),
  ed25519: crypto.generateKeyPairSync('ed25519', PEM),
};
const rsaAs = (options) => crypto.createPrivateKey(keys.rsa.privateKey).export(options);
const locked = { cipher: 'aes-256-cbc', passphrase: 'open' };

const sandbox = patientSandbox();

const check = (name, arbitrary, work, count) => test(name, () => agree(sandbox, sample(arbitrary, count), work));

describe("crypto agrees with Node's", () => {
  check('hashes and HMACs', fc.tuple(hash, data, chunks, output), ([name, key, chunks, output], require) => {
    const { createHash, createHmac, hash } = require('node:crypto');
    const fed = (sink) => chunks.reduce((each, chunk) => each.update(...chunk), sink);
    const hmac = fed(createHmac(name, key));
    const first = fed(createHash(name));
    return [
      hmac.digest(output),
      hmac.digest(output),
      fed(first.copy()).digest(output),
      first.digest(output),
      hash(name, key, output),
    ];
  });

  check(
    'ciphers',
    fc.tuple(cipher, chunks, output, fc.boolean()),
    ([[name, key, iv], chunks, output, pads], require) => {
      const { createCipheriv, createDecipheriv } = require('node:crypto');
      const [cipher, decipher] = [createCipheriv, createDecipheriv].map((create) =>
        create(name, key, iv).setAutoPadding(pads),
      );
      const hasTag = /gcm|poly/.test(name);
      if (hasTag) for (const each of [cipher, decipher]) each.setAAD(key);
      const sealed = [...chunks.map(([data, encoding]) => cipher.update(data, encoding, output)), cipher.final(output)];
      if (hasTag) decipher.setAuthTag(cipher.getAuthTag());
      const input = typeof sealed[0] === 'string' ? sealed.join('') : Buffer.concat(sealed);
      return [sealed, hasTag && cipher.getAuthTag(), decipher.update(input, output, 'utf8'), decipher.final('utf8')];
    },
    500,
  );

  const count = fc.oneof(
    { weight: 8, arbitrary: fc.integer({ min: 1, max: 70 }) },
    fc.constantFrom(-1, 1.5, '2', undefined),
  );
  check(
    'pbkdf2Sync',
    fc.tuple(data, data, count, count, hash),
    (args, require) => require('node:crypto').pbkdf2Sync(...args),
    100,
  );
  check(
    'hkdfSync',
    fc.tuple(hash, data, data, data, count),
    (args, require) => require('node:crypto').hkdfSync(...args),
    100,
  );
  const cost = fc.record(
    { N: fc.constantFrom(2, 64, 3, 2 ** 20), r: fc.nat(3), parallelization: fc.nat(3) },
    { requiredKeys: ['N'] },
  );
  check(
    'scryptSync',
    fc.tuple(data, data, count, cost),
    (args, require) => require('node:crypto').scryptSync(...args),
    60,
  );
  check('timingSafeEqual', fc.tuple(exactly(1), fc.oneof(exactly(1), data)), ([a, b], require) =>
    [a, b].map((other) => require('node:crypto').timingSafeEqual(a, other)),
  );

  test('slow derivations, and their callback forms', () =>
    agree(sandbox, [0], async (_input, require) => {
      const { pbkdf2Sync, scryptSync, pbkdf2 } = require('node:crypto');
      const order = [];
      const later = new Promise((resolve) => pbkdf2('a', 'b', 9, 8, 'sha1', (...args) => resolve(order.push(args))));
      order.push(pbkdf2Sync('a', 'b', 100_000, 32, 'sha256'), scryptSync('a', 'b', 32));
      await later;
      return order;
    }));

  test('data longer than one call takes', () =>
    agree(sandbox, ['utf8', 'utf16le', 'base64', 'hex', 'bytes'], (form, require) => {
      const { createHash, createCipheriv } = require('node:crypto');
      const text = 'a😀é'.repeat(100_001).slice(0, -1).padStart(400_006, 'x');
      const data =
        form === 'bytes' ? Buffer.from(text) : form.startsWith('utf') ? text : Buffer.from(text).toString(form);
      const cipher = createCipheriv('aes-128-cbc', Buffer.alloc(16), Buffer.alloc(16));
      const hash = createHash('sha256').update(data, form);
      for (let i = 0; i < 5000; i++) hash.update(`${i}`);
      return hash.update(cipher.update(data, form, 'base64') + cipher.final('base64')).digest('hex');
    }));

  test('misuse', () =>
    agree(sandbox, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13], (index, require) => {
      const crypto = require('node:crypto');
      const key = Buffer.alloc(16);
      const done = crypto.createHash('md5');
      done.digest();
      const reused = Buffer.from('before');
      const early = crypto.createHmac('sha1', reused).update(reused);
      return [
        () => done.update('a'),
        () => done.digest(),
        () => crypto.createHash('md5').update(5),
        () => crypto.createHmac('md5', undefined),
        () => crypto.createCipheriv('aes-128-gcm', key, key).getAuthTag(),
        () => crypto.createDecipheriv('aes-128-gcm', key, key).setAuthTag(key).final(),
        () => crypto.createCipheriv('aes-128-ecb', key),
        () => crypto.createSign('nope'),
        () => crypto.createSign('sha256').update('a').sign('not a key'),
        () => crypto.createPrivateKey('not a key'),
        () => crypto.randomInt(5, 5),
        () => crypto.randomBytes(-1),
        () => crypto.getRandomValues(new Float32Array(1)),
        () => [reused.fill(0), early.digest()],
      ][index]();
    }));

  test('RSA signatures, from a key in every form', () => {
    const forms = [
      keys.rsa.privateKey,
      keys.rsa.privateKey.replaceAll('\n', '\r\n'),
      `Bag Attributes\n${keys.rsa.publicKey}${keys.rsa.privateKey}`,
      keys.rsa.privateKey.replaceAll('\n', '\\n'),
      new TextEncoder().encode(rsaAs({ format: 'pem', type: 'pkcs1' })),
      { key: new Uint8Array(rsaAs({ format: 'der', type: 'pkcs8' })), format: 'der', type: 'pkcs8' },
      { key: rsaAs({ format: 'jwk' }), format: 'jwk' },
      { key: rsaAs({ format: 'pem', type: 'pkcs8', ...locked }), passphrase: 'open' },
      { key: rsaAs({ format: 'pem', type: 'pkcs1', ...locked }), passphrase: 'open' },
      { key: keys.rsa.privateKey, padding: crypto.constants.RSA_PKCS1_PSS_PADDING, saltLength: 0 },
      keys.rsa.publicKey,
    ];
    return agree(sandbox, forms, (key, require) => {
      const { sign, createSign, createPrivateKey, createPublicKey } = require('node:crypto');
      const object = createPrivateKey(key);
      return [
        sign('sha256', Buffer.from('text'), key),
        createSign('RSA-SHA512').update('te').update('xt'.repeat(100_000)).sign(object, 'base64'),
        [object.type, object.asymmetricKeyType, { ...object.asymmetricKeyDetails }, object.equals(object)],
        createPublicKey(object).export({ type: 'spki', format: 'pem' }),
      ];
    });
  });

  test("each side verifies the other's signatures", async () => {
    const pss = { padding: crypto.constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 };
    const schemes = [
      ['rsa', 'sha256', pss],
      ['ec', 'sha256', {}],
      ['ec', 'sha384', { dsaEncoding: 'ieee-p1363' }],
      ['ed25519', null, {}],
    ];
    for (const [type, hash, options] of schemes) {
      const [privateKey, publicKey] = [keys[type].privateKey, keys[type].publicKey].map((key) => ({
        key,
        ...options,
      }));
      const params = { hash, privateKey, publicKey, signature: crypto.sign(hash, Buffer.from('text'), privateKey) };
      const code = `const { hash, privateKey, publicKey, signature } = params;
          const verifies = (text) => crypto.verify(hash, Buffer.from(text), publicKey, signature);
          const streamed = !hash || crypto.createVerify(hash).update('text').verify(publicKey, Buffer.from(signature).toString('hex'), 'hex');
          [crypto.sign(hash, Buffer.from('text'), privateKey), verifies('text'), verifies('other'), streamed]`;
      const [signature, ...verdicts] = await run(sandbox, code, { params });
      assert.deepEqual(verdicts, [true, false, true]);
      assert.ok(crypto.verify(hash, Buffer.from('text'), publicKey, signature));
    }
  });

  test('RSA encryption, with a new key pair', () =>
    agree(sandbox, [PEM], (encodings, require) => {
      const crypto = require('node:crypto');
      const { publicKey, privateKey } = crypto.generateKeyPairSync('rsa', { modulusLength: 1024, ...encodings });
      const options = { padding: crypto.constants.RSA_PKCS1_OAEP_PADDING, oaepHash: 'sha256' };
      const sealed = crypto.publicEncrypt({ key: publicKey, ...options }, Buffer.from('text'));
      const signed = crypto.privateEncrypt(privateKey, Buffer.from('text'));
      return [
        sealed.length,
        crypto.privateDecrypt({ key: privateKey, ...options }, sealed),
        crypto.publicDecrypt(publicKey, signed),
      ];
    }));

  test('random values are in range, spread out, and new in each run', async () => {
    const code = `({
        bytes: crypto.randomBytes(300000).toString('hex'),
        uuids: Array.from({ length: 500 }, () => crypto.randomUUID()),
        integers: Array.from({ length: 500 }, () => crypto.randomInt(-2, 3)),
        words: crypto.getRandomValues(new Uint32Array(64)),
        part: crypto.randomFillSync(new Uint32Array(8), 2, 4),
      })`;
    const [first, second] = [await run(sandbox, code), await run(sandbox, code)];
    assert.equal(new Set([first, second].flatMap(({ bytes }) => bytes.match(/.{32}/g))).size, 37_500);
    assert.equal(new Set([...first.uuids, ...second.uuids]).size, 1000);
    for (const uuid of first.uuids)
      assert.match(uuid, /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
    assert.deepEqual(new Set(first.integers), new Set([-2, -1, 0, 1, 2]));
    assert.ok(first.words.subarray(32).some((word) => word > 2 ** 24));
    assert.deepEqual([...first.part].map(Boolean), [false, false, true, true, true, true, false, false]);
  });
});

test('hashes and ciphers are streams', () =>
  agree(sandbox, [0], async (_input, require) => {
    const crypto = require('node:crypto');
    const { Readable, promises } = require('node:stream');
    const { buffer } = require('node:stream/consumers');
    const hash = crypto.createHash('sha1');
    await promises.pipeline(Readable.from(['a', 'b']), hash);
    const hmac = crypto.createHmac('sha256', 'key').setEncoding('hex');
    hmac.end('text');
    const args = ['aes-128-cbc', Buffer.alloc(16), Buffer.alloc(16)];
    return [
      [hash.digest('hex'), hmac.read()],
      await buffer(Readable.from(['a', 'b']).pipe(crypto.createCipheriv(...args))),
      await buffer(crypto.createDecipheriv(...args).end('short')).catch(({ code }) => code),
    ];
  }));

test('key agreement, and the forms that take a callback', async () => {
  await agree(sandbox, ['prime256v1', 'secp256k1', 'nonsense'], async (curve, require) => {
    const crypto = require('node:crypto');
    const { promisify } = require('node:util');
    const [fixed, fresh] = [crypto.createECDH(curve), crypto.createECDH(curve)];
    fixed.setPrivateKey('07'.repeat(32), 'hex');
    const secret = fixed.computeSecret(fresh.generateKeys('base64'), 'base64', 'hex');
    const [a, b] = await Promise.all([0, 1].map(() => promisify(crypto.generateKeyPair)('x25519')));
    const shared = (own, other) => crypto.diffieHellman({ privateKey: own.privateKey, publicKey: other.publicKey });
    return [
      fixed.getPublicKey('hex', 'compressed'),
      secret === fresh.computeSecret(fixed.getPublicKey()).toString('hex'),
      shared(a, b).equals(shared(b, a)),
      (await promisify(crypto.generateKey)('aes', { length: 192 })).symmetricKeySize,
      await new Promise((resolve) =>
        crypto.generateKeyPair('ed25519', {}, (_error, ...keys) => resolve(keys.map(({ type }) => type))),
      ),
    ];
  });
  const code = `[typeof crypto.createECDH, typeof crypto.createHash('md5').pipe, typeof performance.mark]`;
  assert.deepEqual((await sandbox.run({ code, preset: 'miniapps' })).value, Array(3).fill('undefined'));
});
