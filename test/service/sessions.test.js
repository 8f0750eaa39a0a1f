import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Validator } from '@seriousme/openapi-schema-validator';
import * as z from 'zod';
import { killAll, serve, until } from './helpers.js';

after(killAll);

const [ACME, GLOBEX] = ['acme-0123456789abcdef', 'globex-0123456789abcdef'];

/** `call` gives the status and the body, parsed if it is JSON. A body that is a plain object is sent as JSON. */
function clientOf(server, key) {
  const raw = (method, path, body, { headers, signal } = {}) =>
    fetch(`${server.url}/v1/sessions${path}`, {
      method,
      body: body?.constructor === Object ? JSON.stringify(body) : body,
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
      duplex: 'half',
      signal,
    });
  async function call(...args) {
    const response = await raw(...args);
    const isJson = response.headers.get('content-type')?.includes('json');
    return [response.status, isJson ? await response.json() : Buffer.from(await response.arrayBuffer())];
  }
  async function open(options) {
    const [status, body] = await call('POST', '', options);
    assert.equal(status, 200, body.message);
    const at = `/${body.id}`;
    return { at, run: async (code, more) => (await call('POST', `${at}/run`, { code, ...more }))[1] };
  }
  const refusal = async (...args) => call(...args).then(([status, { code }]) => `${status} ${code}`);
  return { raw, call, open, refusal };
}

const server = await serve(`export default {
  keys: { acme: '${ACME}', globex: '${GLOBEX}' },
  requestLimit: 65536,
  programs: { timeout: 20000, diskLimit: 32 },
  globals: { crm: { owner: async (region) => 'owner of ' + region } },
}`);
const [acme, globex] = [ACME, GLOBEX].map((key) => clientOf(server, key));

test('a Python session keeps its names, calls the tools, and encodes what JSON cannot hold', async () => {
  const { at, run } = await acme.open({ lang: 'python', params: { region: 'north' } });
  await run('owner = crm.owner(params["region"])');
  const result = await run('display({"image/png": b"\\x00\\xff"}, raw=True)\n[owner, 2**64]');
  assert.deepEqual(result.value, ['owner of north', { $glovebox: 'bigint', value: '18446744073709551616' }]);
  assert.deepEqual(result.displays[0], { 'image/png': { $glovebox: 'bytes', value: 'AP8=' } });
  assert.equal((await run('1 / 0')).exception.name, 'ZeroDivisionError');
  assert.equal((await run('echo hi', { lang: 'bash' })).stdout, 'hi\n');
  assert.equal((await acme.call('DELETE', at))[0], 204);
  assert.equal(await acme.refusal('POST', `${at}/run`, { code: '1' }), '404 GLOVEBOX_NOT_FOUND');

  const cell = { lang: 'python3', notebook: true, code: 'crm.owner(params)', params: 'south' };
  const once = await server.run(cell, { headers: { authorization: `Bearer ${ACME}` } });
  assert.equal(once.body.value, 'owner of south');
});

test('a snippet session keeps its names, and has no files', async () => {
  const { at, run } = await acme.open();
  await run('let n = 20');
  assert.equal((await run('(n as number) + 1', { lang: 'typescript' })).value, 21);
  assert.equal(await acme.refusal('GET', `${at}/files`), '400 GLOVEBOX_UNSUPPORTED');
  assert.equal((await run('1', { lang: 'python3' })).field, 'lang');
});

test("a session's runs keep to its own limits and to the operator's", async () => {
  const { run } = await acme.open({ lang: 'python3', timeout: 200, memoryLimit: 64 });
  assert.equal((await run('import time; time.sleep(5)')).status, 'timeout');
  assert.equal((await run('1', { timeout: 30_000 })).field, 'timeout');
  assert.equal((await run('1', { memoryLimit: 128 })).field, 'memoryLimit');
  assert.equal((await run('1', { globals: { crm: 1 } })).field, 'globals.crm');
  assert.equal(await acme.refusal('POST', '', { lang: 'python3', diskLimit: 33 }), '400 GLOVEBOX_INVALID_OPTION');
  assert.equal(await acme.refusal('POST', '', { code: '1' }), '400 GLOVEBOX_INVALID_OPTION');
  assert.equal(await acme.refusal('POST', '', '[]'), '400 GLOVEBOX_BAD_REQUEST');
});

test('a session is seen only by its tenant', async () => {
  const { at, run } = await acme.open({ lang: 'python3' });
  await acme.call('PUT', `${at}/files/a`, 'secret');
  const unknown = await globex.call('DELETE', at.replace(/.{32}$/, '0'.repeat(32)));
  for (const [method, path, body] of [
    ['POST', '/run', { code: '1' }],
    ['GET', '/files'],
    ['GET', '/files/a'],
    ['PUT', '/files/a', 'x'],
    ['DELETE', '/files/a'],
    ['DELETE', ''],
  ]) {
    assert.deepEqual(await globex.call(method, at + path, body), unknown);
    assert.equal(await clientOf(server).refusal(method, at + path, body), '401 GLOVEBOX_UNAUTHORIZED');
  }
  assert.equal(unknown[0], 404);
  assert.equal((await run('open("a").read()')).value, 'secret');
  assert.ok(!server.stdout.includes(at.slice(-32)));
});

test('output streams, and a client that hangs up interrupts its cell', async () => {
  const { at, run } = await acme.open({ lang: 'python3' });
  const headers = { accept: 'text/event-stream' };
  const whole = await (await acme.raw('POST', `${at}/run`, { code: 'print("hi"); 2' }, { headers })).text();
  assert.match(whole, /^event: stdout\ndata: \{"text":"hi.*event: result\ndata: .*"value":2/s);
  const controller = new AbortController();
  const code = 'import time; kept = 1; print("started"); time.sleep(60)';
  await acme.raw('POST', `${at}/run`, { code }, { headers, signal: controller.signal });
  controller.abort();
  assert.equal((await run('kept')).value, 1);
});

test('variables that are lost after a client has hung up are reported in its next result', async () => {
  const { at, run } = await acme.open({ lang: 'python3' });
  const controller = new AbortController();
  const code = 'import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN); print("deaf"); time.sleep(60)';
  const options = { headers: { accept: 'text/event-stream' }, signal: controller.signal };
  await acme.raw('POST', `${at}/run`, { code }, options);
  controller.abort();
  assert.deepEqual([(await run('1')).stateLost, (await run('2')).stateLost], [true, false]);
});

test('files go as raw bytes, past requestLimit and up to diskLimit', async () => {
  const { at, run } = await acme.open({ lang: 'python3' });
  const bytes = randomBytes(20 << 20);
  const path = `${at}/files/in/${encodeURIComponent('é 100%.json')}`;
  assert.equal((await acme.call('PUT', path, bytes, { headers: { 'content-type': 'application/json' } }))[0], 204);
  assert.equal((await run('import os; os.path.getsize("in/é 100%.json")')).value, bytes.length);
  const response = await acme.raw('GET', path);
  assert.equal(response.headers.get('content-type'), 'application/octet-stream');
  assert.ok(bytes.equals(Buffer.from(await response.arrayBuffer())));
  assert.equal((await acme.call('GET', `${at}/files?path=in`))[1][0].path, 'in/é 100%.json');

  assert.equal(await acme.refusal('PUT', `${at}/files/more`, new Blob([bytes]).stream()), '413 GLOVEBOX_TOO_LARGE');
  assert.equal(await acme.refusal('GET', `${at}/files/more`), '404 GLOVEBOX_NO_FILE');
  assert.equal(await acme.refusal('GET', `${at}/files/..%2Fetc%2Fpasswd`), '400 GLOVEBOX_BAD_PATH');
  assert.equal((await acme.call('PUT', `${at}/files/empty`))[0], 204);
  assert.deepEqual(await acme.call('GET', `${at}/files/empty`), [200, Buffer.alloc(0)]);

  // More than a session has transfers at once, so each must have been given back.
  for (let round = 0; round < 40; round++) await (await acme.raw('GET', path)).body.cancel();
  const controller = new AbortController();
  const stalled = new ReadableStream({ start: (source) => source.enqueue(bytes.subarray(0, 1000)) });
  const cut = acme.call('PUT', `${at}/files/cut`, stalled, { signal: controller.signal }).catch(() => {});
  const count = async () => (await acme.call('GET', `${at}/files`))[1].length;
  await until(async () => (await count()) === 3);
  controller.abort();
  await cut;
  assert.equal((await acme.call('DELETE', `${at}/files/in`))[0], 204);
  await until(async () => (await count()) === 1);
});

test('sessions are bounded in number and idle time, and one that has gone says why', async () => {
  const config = { sessions: { idleSeconds: 1.5, maxPerTenant: 2, max: 3, machine: 'eu-1' } };
  const first = await serve(config);
  const client = clientOf(first);
  const opened = await Promise.all([1, 2, 3].map(() => client.call('POST', '', { tenant: 'a' })));
  assert.deepEqual(opened.map(([status]) => status).sort(), [200, 200, 429]);
  const busy = await client.open({ lang: 'python3', tenant: 'b' });
  assert.equal(await client.refusal('POST', '', { tenant: 'c' }), '429 GLOVEBOX_BUSY');
  assert.equal((await busy.run('import time; time.sleep(2); 1')).value, 1);
  await client.open({ tenant: 'a' });
  await sleep(2000);
  assert.equal(await client.refusal('POST', `${busy.at}/run`, { code: '1' }), '410 GLOVEBOX_SESSION_EXPIRED');

  const { at } = await client.open({ lang: 'python3' });
  assert.equal(await first.stop(), 0);
  const restarted = clientOf(await serve(config));
  const [status, { code, message }] = await restarted.call('POST', `${at}/run`, { code: '1' });
  assert.deepEqual([status, code], [410, 'GLOVEBOX_SESSION_LOST']);
  assert.match(message, /restart/);
  assert.match((await acme.call('DELETE', at))[1].message, /belongs to the machine "eu-1"/);
});

test('real answers fit the OpenAPI document', async () => {
  const validator = new Validator();
  assert.deepEqual(await validator.validate((await server.send('/openapi.json')).body), { valid: true });
  const { paths } = validator.resolveRefs();
  async function fits(method, route, path, body) {
    const [status, answer] = await acme.call(method.toUpperCase(), path, body);
    const { responses, requestBody } = paths[`/v1/sessions${route}`][method];
    for (const [{ content }, value] of [[responses[status], answer], ...(body ? [[requestBody, body]] : [])]) {
      assert.deepEqual(z.fromJSONSchema(content['application/json'].schema).safeParse(value).error?.issues, undefined);
    }
    return answer;
  }
  const { id } = await fits('post', '', '', { lang: 'python3', files: { a: 'b' } });
  await fits('post', '/{id}/run', `/${id}/run`, { code: 'display({"image/png": b"1"}, raw=True); 1 / 0' });
  await fits('get', '/{id}/files', `/${id}/files`);
  await fits('get', '/{id}/files/{path}', `/${id}/files/missing`);
});
