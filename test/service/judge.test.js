import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { cluster } from './cluster.js';
import { killAll, serve, withKey } from './helpers.js';

const KEYS = { acme: 'acme-key-0123456789', single: { key: 'single-key-0123456789', maxRuns: 1 } };
const ACME = withKey(KEYS.acme);
const DOUBLING = {
  lang: 'python',
  code: 'print(2 * int(input()))',
  cases: [
    { name: 'small', stdin: { $glovebox: 'bytes', value: 'MQ==' }, expected: '2' },
    { stdin: '2', expected: '5' },
  ],
};

let server;
before(async () => {
  server = await serve({ keys: KEYS, programs: { memoryLimit: 256 } });
});
after(killAll);

test('POST /v1/judge gives the report, and logs its verdict', async () => {
  const { code, body } = await server.send('/v1/judge', DOUBLING, ACME);
  assert.deepEqual(
    [code, body.verdict, body.cases[0].name, body.cases[1].stdout],
    [200, 'wrong-answer', 'small', '4\n'],
  );
  await server.prints('"verdict":"wrong-answer","cases":2');
  const checked = {
    ...DOUBLING,
    checker: { lang: 'sh', code: 'grep -q "$(cat pattern)" $2', files: { pattern: '[24]' } },
  };
  assert.equal((await server.send('/v1/judge', checked, ACME)).body.verdict, 'accepted');
});

test("a case's verdict is streamed while later cases still run", async () => {
  const cases = [
    { stdin: '0', expected: '' },
    { stdin: '100', expected: '' },
  ];
  const init = (request) => ({
    method: 'POST',
    body: JSON.stringify(request),
    ...withKey(KEYS.acme, { accept: 'text/event-stream' }),
  });
  const reader = (
    await fetch(`${server.url}/v1/judge`, init({ lang: 'sh', code: 'sleep $(cat)', cases }))
  ).body.getReader();
  assert.match(
    Buffer.from((await reader.read()).value).toString(),
    /^event: case\ndata: \{"index":0,"verdict":"accepted"[^\n]*\n\n$/,
  );
  await reader.cancel();
  await server.prints('"code":499');

  const text = await (await fetch(`${server.url}/v1/judge`, init(DOUBLING))).text();
  assert.deepEqual(text.match(/^event: .*/gm), ['event: case', 'event: case', 'event: result']);
});

test("the operator's ceilings hold for the solution, the checker and the interactor", async () => {
  for (const [more, field] of [
    [{ memoryLimit: 257 }, 'memoryLimit'],
    [{ checker: { lang: 'sh', code: '', memoryLimit: 257 } }, 'checker.memoryLimit'],
    [{ interactor: { lang: 'sh', code: '', tenant: 'other' } }, 'interactor.tenant'],
    [{ concurrency: 1000 }, 'concurrency'],
    [{ lang: 'javascript' }, 'lang'],
    [{ cases: [{ stdin: '1' }] }, 'cases[0].expected'],
  ]) {
    const { code, body } = await server.send('/v1/judge', { ...DOUBLING, ...more }, ACME);
    assert.deepEqual([code, body.field], [400, field]);
  }
});

test("a key's maxRuns bounds the cases that run at once", async () => {
  const request = { lang: 'sh', code: 'date +%s%3N; sleep 0.1; date +%s%3N', cases: Array(4).fill({ expected: '' }) };
  const { cases } = (await server.send('/v1/judge', request, withKey(KEYS.single.key))).body;
  const times = cases.flatMap(({ stdout }) => stdout.trim().split('\n').map(Number));
  assert.deepEqual(
    times,
    times.toSorted((a, b) => a - b),
  );
});

test('a job with cases is a judging', async (t) => {
  const { submit, reaches, worker, inspect } = await cluster(t);
  await worker();
  const { id } = (await submit(DOUBLING)).body;
  assert.deepEqual(
    (await reaches('done', id)).result.cases.map(({ verdict }) => verdict),
    ['accepted', 'wrong-answer'],
  );
  assert.equal((await inspect((queue) => queue.getJob(id))).data.version, 2);
  assert.equal((await submit({ ...DOUBLING, cases: [] })).body.field, 'cases');
});
