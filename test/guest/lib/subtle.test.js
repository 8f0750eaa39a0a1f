import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { test } from 'node:test';
import { buildSync } from 'esbuild';
import { AS_NODE_24, agree, patientSandbox, run } from './support/compare.js';

const sandbox = patientSandbox();

const bytes = (length) => Uint8Array.from({ length }, (_, index) => index * 7);
const RSA = { modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1), hash: 'SHA-256' };

test('what a snippet signs or encrypts with a key of its own making, Node verifies or decrypts', async () => {
  const data = bytes(32);
  const signatures = [
    { name: 'RSASSA-PKCS1-v1_5', ...RSA },
    { name: 'RSA-PSS', saltLength: 8, ...RSA },
    { name: 'ECDSA', namedCurve: 'P-384', hash: 'SHA-256' },
    { name: 'Ed25519' },
    { name: 'HMAC', hash: 'SHA-512' },
  ];
  const sign = `const key = await crypto.subtle.generateKey(params.algorithm, true, ['sign', 'verify']);
    const signature = await crypto.subtle.sign(params.algorithm, key.privateKey ?? key, params.data);
    const verdicts = [params.data, new Uint8Array(1)].map((data) => crypto.subtle.verify(params.algorithm, key.publicKey ?? key, signature, data));
    return [await crypto.subtle.exportKey('jwk', key.publicKey ?? key), signature, await Promise.all(verdicts)]`;
  for (const algorithm of signatures) {
    const [jwk, signature, verdicts] = await run(sandbox, sign, { params: { algorithm, data } });
    const key = await crypto.subtle.importKey('jwk', jwk, algorithm, false, ['verify']);
    assert.deepEqual([await crypto.subtle.verify(algorithm, key, signature, data), verdicts], [true, [true, false]]);
  }

  const ciphers = [
    { name: 'RSA-OAEP', label: bytes(3), ...RSA },
    { name: 'AES-GCM', length: 256, iv: bytes(12), additionalData: bytes(2) },
    { name: 'AES-CBC', length: 128, iv: bytes(16) },
    { name: 'AES-CTR', length: 128, counter: bytes(16) },
  ];
  const encrypt = `const key = await crypto.subtle.generateKey(params.algorithm, true, ['encrypt', 'decrypt']);
    const sealed = await crypto.subtle.encrypt(params.algorithm, key.publicKey ?? key, params.data);
    const opened = await crypto.subtle.decrypt(params.algorithm, key.privateKey ?? key, sealed);
    return [await crypto.subtle.exportKey('jwk', key.privateKey ?? key), sealed, opened]`;
  for (const algorithm of ciphers) {
    const data = bytes(algorithm.name === 'RSA-OAEP' ? 32 : 300_000);
    const [jwk, sealed, opened] = await run(sandbox, encrypt, { params: { algorithm, data } });
    const key = await crypto.subtle.importKey('jwk', jwk, algorithm, false, ['decrypt']);
    assert.deepEqual([await crypto.subtle.decrypt(algorithm, key, sealed), opened], [data.buffer, data.buffer]);
  }
});

test('derived and wrapped keys, and refusals, are those of Node', AS_NODE_24, async () => {
  const der = ({ privateKey, publicKey }) =>
    [privateKey.export({ format: 'der', type: 'pkcs8' }), publicKey.export({ format: 'der', type: 'spki' })].map(
      (key) => new Uint8Array(key),
    );
  const input = { salt: bytes(16), pair: der(generateKeyPairSync('ec', { namedCurve: 'P-256' })) };
  await agree(sandbox, [input], async ({ salt, pair }) => {
    const { subtle } = crypto;
    const curve = { name: 'ECDH', namedCurve: 'P-256' };
    const own = await subtle.importKey('pkcs8', pair[0], curve, false, ['deriveKey', 'deriveBits']);
    const agreement = { name: 'ecdh', public: await subtle.importKey('spki', pair[1], curve, true, []) };
    const shared = await subtle.deriveKey(agreement, own, 'HKDF', false, ['deriveKey']);
    const hkdf = { name: 'HKDF', hash: 'SHA-256', salt, info: salt };
    const mac = await subtle.deriveKey(hkdf, shared, { name: 'HMAC', hash: 'SHA-384' }, true, ['sign']);
    const password = await subtle.importKey('raw', salt, 'PBKDF2', false, ['deriveKey']);
    const pbkdf2 = { name: 'PBKDF2', hash: 'SHA-1', salt, iterations: 1000 };
    const wrapper = await subtle.deriveKey(pbkdf2, password, { name: 'AES-KW', length: 256 }, false, [
      'wrapKey',
      'unwrapKey',
    ]);
    const gcm = { name: 'AES-GCM', iv: salt };
    const aes = await subtle.importKey('raw', salt, 'AES-GCM', false, ['wrapKey', 'unwrapKey', 'decrypt']);
    const roundTrip = async (format, key, algorithm) => {
      const wrapped = await subtle.wrapKey(format, mac, key, algorithm);
      return subtle.exportKey(
        'jwk',
        await subtle.unwrapKey(format, wrapped, key, algorithm, mac.algorithm, true, ['sign']),
      );
    };
    const outcomes = await Promise.allSettled([
      subtle.deriveBits(agreement, own, 128),
      subtle.wrapKey('raw', mac, wrapper, 'AES-KW'),
      roundTrip('jwk', wrapper, 'AES-KW'),
      roundTrip('raw', aes, gcm),
      [own, mac, wrapper].map((key) => [
        key instanceof CryptoKey,
        key.type,
        key.extractable,
        key.algorithm,
        key.usages,
      ]),
      subtle.exportKey('pkcs8', own).catch(({ message }) => message),
      subtle.encrypt(gcm, aes, salt),
      subtle.decrypt(gcm, aes, salt),
      subtle.unwrapKey('raw', salt, wrapper, 'AES-KW', 'AES-GCM', true, ['encrypt']),
      subtle.deriveBits(pbkdf2, password, 128),
      subtle.importKey('pkcs8', salt, curve, true, ['deriveBits']),
      subtle.importKey('raw', salt, 'AES-GCM', true, ['sign']),
      subtle.digest('MD5', salt),
    ]);
    return outcomes.map(({ value, reason }) => value ?? [reason.name, reason instanceof DOMException]);
  });
});

test('work that could not be stopped is refused, or never begun', async () => {
  const password = `await crypto.subtle.importKey('raw', new Uint8Array(1), 'PBKDF2', false, ['deriveBits'])`;
  const derive = (iterations, bits) =>
    `await crypto.subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-256', salt: new Uint8Array(1), iterations: ${iterations} }, ${password}, ${bits})`;
  const generate = (algorithm) => `await crypto.subtle.generateKey(${algorithm}, true, ['sign'])`;
  for (const code of [
    derive(1, -8),
    generate(`{ name: 'HMAC', hash: 'SHA-1', length: 2 ** 31 }`),
    generate(`{ name: 'RSA-PSS', hash: 'SHA-1', modulusLength: '16384', publicExponent: Uint8Array.of(3) }`),
  ]) {
    assert.equal((await sandbox.run({ code })).exception?.code, 'GLOVEBOX_LIBRARY_LIMIT', code);
  }
  assert.equal((await sandbox.run({ code: derive(`'2000000000'`, 256), timeout: 300 })).status, 'timeout');
  const argon = `await crypto.subtle.importKey('raw-secret', new Uint8Array(8), 'Argon2id', false, ['deriveBits'])`;
  assert.equal((await sandbox.run({ code: argon })).exception.name, 'NotSupportedError');
});

test('miniApps has only digests and HMAC', async () => {
  const code = `Promise.allSettled([['HMAC', 'sign'], ['AES-GCM', 'encrypt']].map(([name, usage]) =>
      crypto.subtle.importKey('raw', new Uint8Array(16), { name, hash: 'SHA-1' }, false, [usage])))
    .then((outcomes) => [Object.keys(crypto.subtle), outcomes.map(({ status }) => status)])`;
  assert.deepEqual(await run(sandbox, code, { preset: 'miniapps' }), [
    ['digest', 'importKey', 'sign', 'verify'],
    ['fulfilled', 'rejected'],
  ]);
});

test("the worker's checks hold for a guest that calls it directly", async () => {
  const [{ text }] = buildSync({
    entryPoints: ['src/worker/services/crypto/subtle.ts'],
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
  }).outputFiles;
  const { deriveWebBits } = await import(`data:text/javascript,${encodeURIComponent(text)}`);
  const key = { format: 'raw', data: bytes(8), algorithm: { name: 'PBKDF2' }, usages: ['deriveBits'] };
  const algorithm = { name: 'PBKDF2', hash: { name: 'SHA-1' }, iterations: 1000, salt: new ArrayBuffer(8) };
  await assert.rejects(deriveWebBits({}, algorithm, key, 8), /Invalid salt/);
});
