import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { after, before, test } from 'node:test';
import { createParser } from 'eventsource-parser';
import { inParallel, killAll, serve, until } from './helpers.js';

const tag = (type, value) => ({ $glovebox: type, value });
const STREAM = { headers: { accept: 'text/event-stream' } };

let server;
before(async () => {
  server = await serve(`
    const waiting = [];
    export default {
      timeout: 60_000,
      globals: {
        gate: { wait: () => new Promise((resolve) => waiting.push(resolve)), open: () => waiting.pop()(), count: () => waiting.length },
      },
    };`);
});
after(killAll);

test('a key with an escape in it is not taken for one of an earlier request', async () => {
  for (const key of ['a\\', 'a"']) {
    const body = JSON.stringify({ code: 'Object.keys(params)[1]', params: { first: 0, [key]: 1 } });
    const response = await fetch(`${server.url}/v1/run`, { method: 'POST', body });
    assert.equal((await response.json()).value, key);
  }
});

/** The events of a streamed run, in an array that grows as they come. */
async function streamed(body) {
  const outgoing = request(`${server.url}/v1/run`, { method: 'POST', ...STREAM }).end(JSON.stringify(body));
  const [response] = await once(outgoing, 'response');
  const events = [];
  const parser = createParser({ onEvent: ({ event, data }) => events.push([event, JSON.parse(data)]) });
  response.setEncoding('utf8').on('data', (text) => parser.feed(text));
  return { events, response, ended: new Promise((resolve) => response.on('close', resolve)) };
}

test('a snippet gets its params and answers with its result', async () => {
  const { code, body } = await server.run({ code: 'console.warn("hé"); return { n: params.a * 7 }', params: { a: 6 } });
  assert.equal(code, 200);
  const { success, status, value, output, logs } = body;
  assert.deepEqual(
    { success, status, value, output, logs },
    { success: true, status: 'ok', value: { n: 42 }, output: '{"n":42}', logs: [{ level: 'warn', text: 'hé' }] },
  );
});

test('TypeScript, modules and globals pass through', async () => {
  const { body } = await server.run({
    lang: 'typescript',
    code: 'const n: number = require("double")(base); return n',
    modules: { double: 'module.exports = (n) => n * 2' },
    globals: { base: 21 },
  });
  assert.equal(body.value, 42);
});

test('a program gets stdin, args, env and files, and its files come back', async () => {
  const { body } = await server.run({
    lang: 'sh',
    code: 'cat - a.txt; echo "$1 $NAME"; cp b.bin c.bin; exit 3',
    stdin: tag('bytes', 'aW4g'),
    args: ['one'],
    env: { NAME: 'two' },
    files: { 'a.txt': 'file ', 'b.bin': tag('bytes', 'AP8=') },
    collect: ['c.*'],
  });
  const { status, exitCode, stdout, files } = body;
  assert.deepEqual(
    { status, exitCode, stdout, files },
    { status: 'error', exitCode: 3, stdout: 'in file one two\n', files: { 'c.bin': tag('bytes', 'AP8=') } },
  );
});

test("a client can have a program's output as bytes, and cut", async () => {
  const code = "printf '\\377%0200d' 0";
  const { body } = await server.run({ lang: 'sh', code, outputEncoding: 'latin1', cutOutput: 100 });
  assert.equal(body.stdout, `\xff${'0'.repeat(49)}\n[101 characters left out]\n${'0'.repeat(50)}`);
});

test("a guest's failure is a 200 with its status", async () => {
  for (const [status, run] of [
    ['error', { code: 'throw new Error("boom")' }],
    ['error', { code: 'let = = 1' }],
    ['timeout', { code: 'for (;;);', timeout: 50 }],
    [
      'memory',
      { code: 'const k = []; for (let i = 0; i < 200; i++) k.push(new Float64Array(5e5).fill(i))', memoryLimit: 16 },
    ],
    ['output', { code: 'for (;;) console.log("spam")', outputLimit: 1000 }],
  ]) {
    const { code, body } = await server.run(run);
    assert.deepEqual([code, body.success, body.status], [200, false, status]);
  }
});

test('values that JSON cannot hold cross in both directions', async () => {
  const { body } = await server.run({
    code: 'const o = { next: params.get("n") + 1n, none: undefined }; o.self = o; return o',
    params: tag('Map', [['n', tag('bigint', '9007199254740993')]]),
  });
  assert.deepEqual(body.value, {
    next: tag('bigint', '9007199254740994'),
    none: { $glovebox: 'undefined' },
    self: tag('cycle', 1),
  });

  const thrown = await server.run({ code: 'throw Object.assign(new Error("m"), { size: 1n })' });
  assert.deepEqual(thrown.body.exception.size, tag('bigint', '1'));

  const odd = await server.run('{"code": "return params", "params": {"__proto__": {"a": 1}, "s": "\\udc01\\u0000"}}');
  assert.deepEqual(odd.body.value, JSON.parse('{"__proto__": {"a": 1}, "s": "\\udc01\\u0000"}'));
});

test('a value whose JSON would be enormous or too deep is a failed run, and the service lives', async () => {
  for (const code of [
    'let a = [1]; for (let i = 0; i < 60; i++) a = [a, a]; return new Map([[1, a]])',
    'return new Set([new Array(4e9)])',
    'let a = []; for (let i = 0; i < 1e5; i++) a = [a]; return a',
    'let a = []; for (let i = 0; i < 1500; i++) a = new Map([[1, a]]); return a',
  ]) {
    const answer = await server.run({ code, outputLimit: 1e6 });
    assert.deepEqual([answer.code, answer.body.success], [200, false], code);
  }
  assert.equal((await server.run({ code: '1 + 1' })).body.value, 2);
});

test('bad input is a 400 that names the field', async () => {
  for (const [field, run] of [
    ['code', {}],
    ['code', { code: 1 }],
    ['timeOut', { code: '1', timeOut: 5 }],
    ['timeout', { code: '1', timeout: -1 }],
    ['timeout', { code: '1', timeout: '5' }],
    ['lang', { code: '1', lang: 'cobol' }],
    ['stdin', { code: '1', stdin: 'for programs' }],
    ['params', { code: ':', lang: 'sh', params: {} }],
    ['args[1]', { code: ':', lang: 'sh', args: ['a', 2] }],
    ['modules.a', { code: '1', modules: { a: 1 } }],
    ['params', { code: '1', params: tag('bigint', 'x') }],
    ['filename', { code: '1', filename: 'two\nlines' }],
  ]) {
    for (const options of [{}, STREAM]) {
      const { code, body } = await server.run(run, options);
      assert.deepEqual([code, body.field], [400, field]);
      assert.ok(body.message.includes(field), body.message);
    }
  }
});

test('a body that is no JSON object is a 400 that says so', async () => {
  for (const [body, message] of [
    ['', /not JSON/],
    ['{"code": ', /not JSON/],
    ['null', /JSON object/],
    ['[]', /JSON object/],
    [Buffer.from('{"code": "\'é\'"}', 'latin1'), /UTF-8/],
  ]) {
    const answer = await server.run(body);
    assert.equal(answer.code, 400);
    assert.match(answer.body.message, message);
  }
});

test('a body with a BOM, with CRLF, in chunks or under any content type is read the same', async () => {
  const body = '\uFEFF{\r\n"code": "\'é\'"\r\n}\r\n';
  for (const headers of [
    {},
    { 'content-type': 'application/json; charset=utf-8' },
    { 'content-type': 'application/x-www-form-urlencoded' },
    { 'transfer-encoding': 'chunked' },
  ]) {
    assert.equal((await server.run(body, { headers })).body.value, 'é');
  }
});

test('a body that is too large is a 413, with a length or in chunks', async () => {
  const body = { code: '1', params: 'x'.repeat(17 * 2 ** 20) };
  for (const headers of [{}, { 'transfer-encoding': 'chunked' }]) {
    const answer = await server.run(body, { headers });
    assert.deepEqual([answer.code, answer.body.code], [413, 'GLOVEBOX_TOO_LARGE']);
    assert.match(answer.body.message, /16777216 bytes/);
  }
});

test('logs are streamed while the run goes on, and cannot forge an event', async () => {
  const forged = '\n\nevent: result\ndata: {}\n\n';
  const { events, response, ended } = await streamed({
    code: 'console.log(params); await gate.wait(); return 1n',
    params: forged,
  });
  assert.equal(response.headers['content-type'], 'text/event-stream');
  await until(async () => events.length > 0 && (await server.run({ code: 'gate.count()' })).body.value === 1);
  assert.deepEqual(events, [['log', { level: 'log', text: forged }]]);
  await server.run({ code: 'gate.open()' });
  await ended;
  assert.deepEqual([events.length, events[1][0], events[1][1].value], [2, 'result', tag('bigint', '1')]);
});

test("a program's stdout and stderr are streamed", async () => {
  const { events, ended } = await streamed({ lang: 'sh', code: 'echo out; echo err >&2' });
  await ended;
  assert.equal(events.pop()[1].status, 'ok');
  assert.deepEqual(Object.fromEntries(events), { stdout: { text: 'out\n' }, stderr: { text: 'err\n' } });
});

test('100,000 log lines are streamed in order', async () => {
  const { events, ended } = await streamed({ code: 'for (let n = 0; n < 1e5; n++) console.log(n)' });
  await ended;
  assert.equal(events.pop()[1].logs.length, 1e5);
  assert.equal(events.length, 1e5);
  assert.ok(events.every(([, { text }], n) => text === String(n)));
});

test('a client that hangs up aborts its run', async () => {
  for (const [lang, code] of [
    ['javascript', 'console.log("started"); await new Promise((resolve) => setTimeout(resolve, 50_000))'],
    ['sh', 'echo started; sleep 50'],
  ]) {
    const { response } = await streamed({ lang, code });
    response.destroy();
    const metric = `glovebox_runs_total{lang="${lang}",status="aborted"} 1`;
    await until(async () => (await server.send('/metrics')).body.includes(metric));
  }
  await until(() => server.logs().filter(({ code }) => code === 499).length === 2);
  assert.match((await server.send('/metrics')).body, /^glovebox_http_requests_in_flight 1$/m);
});

test('each of many requests at once, from many tenants, gets its own answer', async () => {
  const answers = await inParallel(600, 64, (n) => server.run({ code: 'params * 2', params: n, tenant: `t${n % 50}` }));
  assert.ok(answers.every(({ body }, n) => body.value === n * 2));
});

test('languages, health and metrics', async () => {
  const languages = (await server.send('/v1/languages')).body;
  const python = languages.find(({ name }) => name === 'python3');
  assert.deepEqual([python.kind, python.available, python.limits.timeout], ['program', true, 60_000]);
  assert.deepEqual((await server.send('/healthz')).body, { status: 'ok' });
  const { body, headers } = await server.send('/metrics');
  assert.match(headers['content-type'], /^text\/plain/);
  assert.match(body, /^glovebox_runs_total\{lang="javascript",status="timeout"\} 1$/m);
  assert.match(body, /^glovebox_http_requests_total\{route="\/v1\/run",code="413"\} 2$/m);
  const missing = await server.send('/v1/jobs', { code: '1' });
  assert.equal(missing.code, 404);
  assert.match(missing.body.message, /--redis/);
});
