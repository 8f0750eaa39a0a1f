// Snippets that use a library, against isolated-vm with a new context and the library in a precompiled script.
import crypto from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { buildSync } from 'esbuild';
import { Sandbox } from '../dist/index.js';
import { isolatedVm } from './baseline.js';
import { compare, figure, rate, table } from './measure.js';

const IN_FLIGHT = { inFlight: 64 };
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const lodash = readFileSync(createRequire(import.meta.url).resolve('lodash/lodash.min.js'), 'utf8');

/** A script that sets up the baseline's globals, with the packages that it requires bundled and minified. */
const bundled = (contents, options) =>
  buildSync({ stdin: { contents, resolveDir: here('.') }, bundle: true, minify: true, write: false, ...options })
    .outputFiles[0].text;

const NODE_FOR_JWT = here('support/node-for-jwt.cjs');
const rows = Array.from({ length: 20 }, (_, i) => ({
  id: i,
  name: `Item ${i}`,
  price: 1.5 * i + 1,
  group: `g${i % 4}`,
}));
const xmlRow = ({ id, name, price }) => `<row id="${id}"><name>${name}</name><price>${price}</price></row>`;

const WORK = {
  'Handlebars render': {
    target: 10,
    code: `const Handlebars = require('handlebars');
      Handlebars.registerHelper('money', (n) => '$' + n.toFixed(2));
      Handlebars.compile('Hi {{user}}: {{#each rows}}{{name}} {{money price}}{{#unless @last}}, {{/unless}}{{/each}}')(params)`,
    params: { user: 'Ada', rows: rows.slice(0, 5) },
    setup: () => bundled(`const all = require('handlebars/dist/handlebars.min.js'); globalThis.require = () => all`),
  },
  'XML parse, 20 rows': {
    target: 3,
    code: 'parseXML(params.xml, { ignoreAttributes: false }).rows.row.reduce((sum, row) => sum + row.price, 0)',
    params: { xml: `<?xml version="1.0"?><rows>${rows.map(xmlRow).join('')}</rows>` },
    setup: () =>
      bundled(`import { XMLParser } from 'fast-xml-parser';
        globalThis.parseXML = (xml, options) => new XMLParser({ ...options, processEntities: false }).parse(xml)`),
  },
  'HMAC and a JWT': {
    target: 3,
    code: `const mac = crypto.createHmac('sha256', params.secret).update(params.body).digest('hex');
      signJwt({ sub: 'ada', mac, iat: 1 }, params.secret, { expiresIn: '15m' })`,
    params: { secret: 'a-secret-of-thirty-two-characters', body: JSON.stringify(rows.slice(0, 3)) },
    functions: { hostHmac: (name, key, text, encoding) => crypto.createHmac(name, key).update(text).digest(encoding) },
    setup: () =>
      bundled(`globalThis.crypto = require('crypto'); globalThis.signJwt = require('jsonwebtoken/sign.js')`, {
        alias: Object.fromEntries(['crypto', 'util', 'stream', 'semver'].map((name) => [name, NODE_FOR_JWT])),
        define: { 'process.version': '""' },
      }),
  },
  'lodash through `modules`': {
    target: 2,
    code: `const _ = require('lodash'); JSON.stringify(_.mapValues(_.groupBy(params.rows, 'group'), (g) => _.sumBy(g, 'price')))`,
    params: { rows },
    modules: { lodash },
    setup: () => `${lodash};{ const all = _; delete globalThis._; globalThis.require = () => all }`,
  },
};

/** Work that has no baseline, for the cost of each library beside a snippet that uses none. */
const COSTS = {
  'no library': '1 + 1',
  'log a string': 'console.log("total:", 3)',
  'log a small object': 'console.log({ id: 1, tags: ["a", "b"] })',
  'log 20 rows': 'console.log(params.rows)',
  'log a Map': 'console.log(new Map([[1, new Date(0)]]))',
  'log an instance': 'class Point { x = 1; y = 2 } console.log(new Point())',
  'log a Map of 20 rows': 'console.log(new Map(params.rows.map((row, index) => [index, row])))',
  'log an error with a code': 'console.log(Object.assign(new Error("no"), { code: 404 }))',
  'Buffer to base64': 'Buffer.from("user:password").toString("base64")',
  'parse a URL': 'new URL("https://a.example/b?c=1").searchParams.get("c")',
  'assert.deepStrictEqual': 'require("assert").deepStrictEqual({ a: [1] }, { a: [1] })',
  'a Node stream': 'require("stream").Readable.from([1, 2]).toArray()',
  'gzip a line': 'require("zlib").gzipSync("text").length',
  'SHA-256': 'crypto.createHash("sha256").update("text").digest("hex")',
};

export default async function libraries() {
  const sandbox = new Sandbox();
  const run = async (options) => {
    const { success, error, value } = await sandbox.run(options);
    if (!success) throw new Error(error);
    return value;
  };
  const isWanted = ([name]) => new RegExp(process.env.BENCH_ONLY ?? '').test(name);

  const compared = [];
  for (const [name, work] of Object.entries(WORK).filter(isWanted)) {
    const { code, params, modules, target, setup, functions } = work;
    const baseline = isolatedVm({ prelude: setup(), functions });
    const contenders = {
      glovebox: () => run({ code, params, modules }),
      sync: () => baseline.sync(code, params),
      async: () => baseline.async(code, params),
    };
    const values = await Promise.all(Object.values(contenders).map((contender) => contender()));
    if (!values.every((value) => isDeepStrictEqual(value, values[0]))) throw new Error(`${name}: the results differ`);
    const { glovebox, sync, async } = await compare(contenders, IN_FLIGHT);
    baseline.close();
    compared.push([name, glovebox, sync, async, `${figure(glovebox / Math.max(sync, async))}x`, `${target}x`]);
  }
  const header = ['work', 'Glovebox', 'isolated-vm, sync', 'isolated-vm, async', 'ratio', 'target'];
  table('Libraries: runs a second, 64 in flight', header, compared);

  const costs = [];
  for (const [name, code] of Object.entries(COSTS).filter(isWanted)) {
    const work = () => run({ code, params: code.includes('params') ? { rows } : {} });
    await rate(work, IN_FLIGHT);
    costs.push([name, await rate(work, IN_FLIGHT)]);
  }
  table('Smaller uses: runs a second, 64 in flight', ['work', 'Glovebox'], costs);
  await sandbox.close();
}
