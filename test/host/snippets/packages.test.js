// Popular npm packages, each offered with one line.
import { deepStrictEqual, equal, match } from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { makeSandbox, valueFrom } from '../../support/sandbox.js';
import { USES } from './support/package-uses.js';

const server = createServer(async (request, response) => {
  response.writeHead(request.url === '/missing' ? 404 : 200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ url: request.url, body: await text(request) }));
}).listen(0, '127.0.0.1');
await once(server, 'listening');
after(() => server.close());
const host = `127.0.0.1:${server.address().port}`;

const sandbox = makeSandbox({ timeout: 30_000, params: { url: `http://${host}/` }, network: { allow: [host] } });

for (const [name, [code, expected, options]] of Object.entries(USES)) {
  test(name, async () => {
    const given = { packages: [name], ...options };
    deepStrictEqual(await valueFrom(sandbox, code, given), expected);
    const session = await sandbox.session(given);
    deepStrictEqual(await valueFrom(session, code), expected, 'in a session');
    await session.close();
  });
}

test('a package is new in every run', async () => {
  const code = `const _ = require('lodash'); const seen = [_.marked, _.uniqueId()]; _.marked = true; seen`;
  for (let i = 0; i < 20; i++)
    deepStrictEqual(await valueFrom(sandbox, code, { packages: ['lodash'], tenant: 't' }), [undefined, '1']);
  equal((await sandbox.run({ code, tenant: 't' })).exception.code, 'MODULE_NOT_FOUND');
});

test("a run's packages add to its sandbox's, and a session keeps what it has loaded", async (t) => {
  const own = makeSandbox({ packages: ['dayjs'], timeout: 30_000 }, t);
  const session = await own.session({ packages: ['qs'] });
  await valueFrom(session, `import dayjs from 'dayjs'; dayjs.extend(require('dayjs/plugin/utc')); 0`);
  const code = `import { z } from 'zod'; const n: number = 1; [dayjs.utc(0).year(), require('qs').stringify({ n }), z.int().parse(n)]`;
  deepStrictEqual(await valueFrom(session, code, { packages: ['zod'], lang: 'typescript' }), [1970, 'n=1', 1]);
});

test('a session can name lodash `_`, though lodash reads the global of that name as it loads', async () => {
  for (const code of ["import _ from 'lodash'", "const _ = require('lodash')"]) {
    const session = await sandbox.session({ packages: ['lodash'] });
    await valueFrom(session, code);
    equal(await valueFrom(session, '_.sum([1, 2])'), 3);
    await session.close();
  }
});

test("a failure inside a package is at the author's line", async () => {
  const { exception } = await sandbox.run({
    code: `\nrequire('ajv').default.prototype.compile.call(null)`,
    packages: ['ajv'],
  });
  match(exception.stack, /^TypeError: .*\n {4}at snippet\.js:2:\d+$/);
});

test('a package that generates code says what it needs', async () => {
  const code = `new (require('ajv'))({ logger: false }).compile({ type: 'null' })`;
  match((await sandbox.run({ code, packages: ['ajv'] })).error, /allowEval/);
});

test("a package's first load is charged to no run, and what follows it is", async (t) => {
  const own = makeSandbox({ packages: ['zod'], workers: 1 }, t);
  const load = (tenant, more = '') => own.run({ code: `require('zod'); ${more}`, tenant, timeout: 50 });
  for (const tenant of ['a', 'b']) equal((await load(tenant)).status, 'ok');
  const { status, cpuMs } = await load('c', 'for (const end = Date.now() + 3000; Date.now() < end; );');
  deepStrictEqual([status, cpuMs >= 50], ['timeout', true]);
});
