// What a key can have of its own, and what no client can take from the operator.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, before, test } from 'node:test';
import { configFile, glovebox, killAll, serve, until, withKey } from './helpers.js';

const as = (tenant) => withKey(`${tenant}-0123456789abcdef`);
const sites = [];
let server;

before(async () => {
  for (const name of ['common', 'private']) {
    const site = createServer((_request, response) => response.end(name)).listen(0, '127.0.0.1');
    await once(site.unref(), 'listening');
    sites.push(`127.0.0.1:${site.address().port}`);
  }
  server = await serve(`
    import { currentRun } from ${JSON.stringify(import.meta.resolve('../../dist/index.js'))};
    const key = (tenant) => tenant + '-0123456789abcdef';
    const held = { plain: [], free: [] };
    export default {
      keys: {
        plain: key('plain'),
        free: { key: key('free'), maxRuns: 2, outputLimit: 1000, programs: { timeout: 100 }, network: { allow: [] } },
        paid: { key: [key('paid')], snippets: { outputLimit: 1e6 }, network: { allow: ['${sites[1]}'] } },
      },
      timeout: 60_000,
      outputLimit: 10_000,
      maxQueue: 3,
      network: { allow: ['${sites[0]}'] },
      modules: { 'rules/index.js': 'exports.limit = 5' },
      globals: {
        hold: async () => new Promise((resolve) => held[currentRun().tenant].push(resolve)),
        holding: async () => held.free.length,
        release: async () => held.free.splice(0).forEach((resolve) => resolve()),
      },
    };`);
});
after(killAll);

test("a key's limits are its defaults and its ceilings, below or above the service's", async () => {
  const print = async (tenant, params) =>
    (await server.run({ code: '"x".repeat(params)', params }, as(tenant))).body.status;
  assert.deepEqual([await print('free', 5000), await print('plain', 5000)], ['output', 'ok']);
  assert.deepEqual([await print('plain', 50_000), await print('paid', 50_000)], ['output', 'ok']);
  assert.equal((await server.run({ lang: 'sh', code: 'sleep 30' }, as('free'))).body.status, 'timeout');
  assert.match((await server.run({ lang: 'sh', code: ':', timeout: 101 }, as('free'))).body.message, /limit of 100$/);
  const listed = (await server.send('/v1/languages', undefined, as('free'))).body;
  assert.equal(listed.find(({ name }) => name === 'sh').limits.timeout, 100);
  const piston = await server.send(
    '/api/v2/execute',
    { language: 'bash', files: [{ content: 'sleep 30' }] },
    as('free'),
  );
  assert.equal(piston.body.run.status, 'TO');
});

test("a key's network list takes the place of the service's", async () => {
  const code = 'Promise.all(params.map((site) => fetch("http://" + site).then((r) => r.text(), () => "refused")))';
  const reach = async (tenant) => (await server.run({ code, params: sites }, as(tenant))).body.value;
  assert.deepEqual(await reach('plain'), ['common', 'refused']);
  assert.deepEqual(await reach('paid'), ['refused', 'private']);
  assert.deepEqual(await reach('free'), ['refused', 'refused']);
  assert.equal((await server.run({ code: '1', network: { allow: [sites[0]] } }, as('paid'))).code, 400);
});

test("a mistake in a key's network list stops the service from starting", async () => {
  const keys = { acme: { key: '0123456789abcdef', network: { allow: ['http://a/b'] } } };
  const refused = glovebox('serve', '--port', '0', '--config', configFile({ keys }));
  assert.equal(await refused.exited, 2);
  assert.match(refused.stderr, /keys\.acme.*network\.allow\[0\]/);
});

test('runs past maxRuns wait in a bounded line, and hold up no other tenant', async () => {
  const ask = async (code) => (await server.run({ code }, as('plain'))).body.value;
  const answers = [];
  for (let n = 0; n < 6; n++) server.run({ code: 'await hold()' }, as('free')).then(({ code }) => answers.push(code));
  await until(async () => answers.length === 1 && (await ask('holding()')) === 2);
  assert.deepEqual(answers, [429]);
  await until(async () => {
    assert.ok((await ask('holding()')) <= 2);
    await ask('release()');
    return answers.length === 6;
  });
  assert.deepEqual(answers.slice(1), Array(5).fill(200));
});

test("a client cannot replace the operator's globals or modules, by any spelling", async () => {
  for (const [more, field] of [
    [{ globals: { hold: 1 } }, 'globals.hold'],
    [{ globals: { $glovebox: 'object', value: { hold: 1 } } }, 'globals.hold'],
    ...['rules/index.js', 'rules', './rules.js', 'rules.json'].map((name) => [
      { modules: { [name]: '' } },
      `modules.${name}`,
    ]),
  ]) {
    const { code, body } = await server.run({ code: '1', ...more }, as('plain'));
    assert.deepEqual([code, body.field], [400, field]);
  }
  const own = {
    code: 'require("./rules").limit + require("mine") + n',
    modules: { mine: 'module.exports = 1' },
    globals: { n: 1 },
  };
  assert.equal((await server.run(own, as('plain'))).body.value, 7);
});
