// Work that a worker does for a guest is the guest's to pay for, and ends with its run.
import assert from 'node:assert/strict';
import crypto from 'node:crypto';
import { describe, test } from 'node:test';
import { patientSandbox, run } from './support/compare.js';

const codeOf = (call) => `try { ${call}; 'ok' } catch (error) { error.code }`;

/** An encrypted key that asks for two billion rounds in place of 2048. */
function slowToOpen() {
  const { privateKey } = crypto.generateKeyPairSync('ed25519');
  const der = privateKey.export({ format: 'der', type: 'pkcs8', cipher: 'aes-128-cbc', passphrase: 'a' });
  // The rounds follow the salt, so the salt can lend them its last two bytes.
  const at = der.indexOf(Buffer.from('02020800', 'hex'));
  const saltAt = der[at - 10] === 4 && der[at - 9] === 8 ? at - 9 : at - 17;
  der[saltAt] -= 2;
  der.write('02047fffffff', at - 2, 'hex');
  return `-----BEGIN ENCRYPTED PRIVATE KEY-----\n${der.toString('base64')}\n-----END ENCRYPTED PRIVATE KEY-----\n`;
}

const sandbox = patientSandbox();

const statusOf = async (code, options) => (await sandbox.run({ code, ...options })).status;

describe('work done for a guest', () => {
  test('a derivation longer than its run times out, and leaves no thread busy', async () => {
    const endless = [
      `crypto.pbkdf2Sync('a', 'b', 2e9, 32, 'sha512')`,
      `crypto.pbkdf2Sync('a', 'b', 1e5, 100_000, 'sha1')`,
      `crypto.scryptSync('a', 'b', 32, { N: 16384, r: 8, p: 10_000, maxmem: 1e8 })`,
    ];
    // Node has four threads for such work. Had these begun, none would be free for minutes.
    for (const code of [...endless, ...endless]) assert.equal(await statusOf(code, { timeout: 100 }), 'timeout');
    assert.equal(await statusOf(`crypto.pbkdf2Sync('a', 'b', 50_000, 32, 'sha256')`, { timeout: 20_000 }), 'ok');
  });

  test('a derivation that could long outlive an abort is refused', async () => {
    const code = codeOf(`crypto.pbkdf2Sync('a', 'b', 2e9, 32, 'sha256')`);
    assert.equal(await run(sandbox, code, { timeout: 86_400_000 }), 'GLOVEBOX_LIBRARY_LIMIT');
  });

  test('hashing and deriving count as CPU time', async () => {
    for (const work of [
      `crypto.createHash('sha512').update(text).digest()`,
      `crypto.pbkdf2Sync('a', 'b', 50_000, 32, 'sha256')`,
    ]) {
      const code = `const text = 'x'.repeat(1e6); for (;;) ${work}`;
      const { status, durationMs } = await sandbox.run({ code, cpuTimeout: 200, timeout: 30_000 });
      assert.equal(status, 'timeout');
      assert.ok(durationMs < 30_000, 'the CPU limit ended it');
    }
  });

  test("scrypt's memory, unfinished ciphers and unsigned data count against the memory limit", async () => {
    const hogs = [
      `crypto.scryptSync('a', 'b', 32, { N: 2 ** 20, r: 8, maxmem: 2 ** 32 })`,
      `for (let i = 0; i < 20_000; i++) crypto.createCipheriv('aes-128-ecb', '0123456789abcdef', null)`,
      `const signer = crypto.createSign('sha256'), text = 'x'.repeat(1e5); for (let i = 0; i < 2000; i++) signer.update(text)`,
      'crypto.randomBytes(2 ** 28)',
    ];
    for (const code of hogs) assert.equal(await statusOf(code, { memoryLimit: 16 }), 'memory', code);
  });

  test('a hash takes more data than the memory limit, and finished ciphers cost nothing', async () => {
    const code = `const hash = crypto.createHash('md5'), text = 'x'.repeat(1e5);
        for (let i = 0; i < 300; i++) hash.update(text);
        for (let i = 0; i < 4500; i++) crypto.createCipheriv('aes-128-ecb', '0123456789abcdef', null).final('hex');
        hash.digest('hex')`;
    assert.equal(await run(sandbox, code, { memoryLimit: 16 }), crypto.hash('md5', 'x'.repeat(3e7)));
  });

  test("a run's handles end with it", async () => {
    // Three quarters of what one run may hold.
    const code = `for (let i = 0; i < 3000; i++) crypto.createHash('sha3-256')`;
    for (let i = 0; i < 2; i++) await run(sandbox, code, { memoryLimit: 16, tenant: 'a' });
  });

  test("a session's handles last from one run to the next", async (t) => {
    const session = await sandbox.session();
    t.after(() => session.close());
    await run(session, `const hash = crypto.createHash('sha3-256').update('a')`);
    assert.equal(await run(session, `hash.update('b').digest('hex')`), crypto.hash('sha3-256', 'ab'));
  });

  test('keys that would be slow to read or make are refused', async () => {
    const pem = { type: 'pkcs8', format: 'pem' };
    const params = {
      locked: slowToOpen(),
      dh: crypto.generateKeyPairSync('dh', { group: 'modp14' }).privateKey.export(pem),
    };
    const attempts = {
      'crypto.createPrivateKey({ key: params.locked, passphrase: "a" })': 'GLOVEBOX_LIBRARY_LIMIT',
      'crypto.createPublicKey({ key: params.locked, passphrase: "a" })': 'GLOVEBOX_LIBRARY_LIMIT',
      'crypto.createPrivateKey(params.dh)': 'ERR_CRYPTO_UNSUPPORTED_OPERATION',
      'crypto.createPrivateKey(params.dh.repeat(100))': 'GLOVEBOX_LIBRARY_LIMIT',
      'crypto.generateKeyPairSync("rsa", { modulusLength: 16384 })': 'GLOVEBOX_LIBRARY_LIMIT',
      'crypto.createHash("shake256", { outputLength: 1e9 })': 'GLOVEBOX_LIBRARY_LIMIT',
    };
    for (const [call, code] of Object.entries(attempts))
      assert.equal(await run(sandbox, codeOf(call), { params }), code, call);
  });

  test('compiling a template counts against the memory limit', async () => {
    const code = `require('handlebars').compile('{{a b}}'.repeat(140_000))({})`;
    assert.equal(await statusOf(code, { memoryLimit: 16 }), 'memory');
  });

  test('a template that is slow to compile times out, and its neighbour does not wait for it', async () => {
    const code = `require('handlebars').compile('{{#a}}{{b c (d e)}}{{/a}}'.repeat(40_000))({})`;
    assert.equal(await statusOf(code, { timeout: 200, memoryLimit: 1024 }), 'timeout');
    const stop = new AbortController();
    const slow = sandbox.run({ code, memoryLimit: 1024, signal: stop.signal });
    const first = await Promise.race([slow, sandbox.run({ code: '7', tenant: 'neighbour' })]);
    stop.abort();
    assert.deepEqual([first.value, (await slow).status], [7, 'aborted']);
  });
});
