// Names, declarations, the size limit and the search.
import { deepStrictEqual, doesNotMatch, equal, match, ok, throws } from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import * as z from 'zod';
import { ToolCatalog } from '../../dist/tools/catalog.js';
import { byIdentifier } from '../../dist/tools/names.js';
import { saved } from '../service/helpers.js';
import { makeSandbox, valueFrom } from '../support/sandbox.js';

const named = (name, more) => ({ name, inputSchema: { type: 'object' }, call: async () => name, ...more });

function catalogOf(groups, limit) {
  const catalog = new ToolCatalog(limit);
  catalog.setGroups(Object.entries(groups).map(([name, tools]) => ({ name, tools })));
  return catalog;
}

test('each tool can be called by its name in JavaScript and in Python', async () => {
  const names = {
    a_b_2: 'a-b',
    a_b_3: 'a.b',
    a_b: 'a_b',
    _2fa: '2fa',
    _ref: '$ref',
    delete: 'delete',
    καιρός: 'καιρός',
    file: 'ﬁle',
    items: 'items',
    constructor: 'constructor',
  };
  const catalog = catalogOf({ 'my server': [...Object.values(names), 'import'].map((name) => named(name)) });
  const sandbox = makeSandbox({ globals: { tools: catalog.functions }, timeout: 60_000 });
  const calls = [...Object.keys(names).map((name) => `.${name}`), '["import"]'];
  const code = `[${calls.map((call) => `await tools.my_server${call}()`).join(', ')}]`;
  for (const options of [{}, { lang: 'python', notebook: true }]) {
    deepStrictEqual(await valueFrom(sandbox, code, options), [...Object.values(names), 'import']);
  }
  match(catalog.describe(['python']), /\["import"\]/);
});

test('any names give as many identifiers, whatever their order', () => {
  const name = fc.oneof(fc.string({ unit: fc.constantFrom(...'a_-2'), maxLength: 3 }), fc.string({ unit: 'binary' }));
  const holds = (names) => {
    const items = names.map((each) => ({ name: each }));
    const chosen = byIdentifier(items);
    equal(chosen.size, names.length);
    deepStrictEqual(byIdentifier(items.toReversed()), chosen);
    for (const word of chosen.keys()) match(word, /^[\p{ID_Start}_]\p{ID_Continue}*$/u);
  };
  fc.assert(fc.property(fc.uniqueArray(name), holds), { seed: 1, numRuns: 300 });
});

test('the declarations compile, accept right calls and refuse wrong ones', () => {
  const tree = z.object({ label: z.string(), children: z.lazy(() => z.array(tree)) });
  const withItem = (type) => ({
    type: 'object',
    title: 'Arguments',
    properties: { item: { $ref: '#/$defs/Item' } },
    required: ['item'],
    $defs: { Item: { type: 'object', properties: { id: { type } }, required: ['id'] } },
  });
  const order = z.object({
    title: z.enum(['a', 'b']).describe('Ends a comment: */\nand goes on'),
    'odd key': z.tuple([z.string(), z.number()]),
    count: z.int().min(1).max(9).default(1),
    email: z.email().nullable().optional(),
  });
  const text = catalogOf({
    shop: [
      named('new', {
        description: 'Orders. */ x\n\nMore.',
        inputSchema: z.toJSONSchema(order, { target: 'draft-7', io: 'input' }),
      }),
      named('tree', { inputSchema: z.toJSONSchema(tree), outputSchema: z.toJSONSchema(tree) }),
      named('first', { inputSchema: withItem('string'), outputSchema: withItem('number') }),
      named('elsewhere', { inputSchema: { type: 'object', properties: { a: { $ref: 'other.json' } } } }),
      named('malformed', { inputSchema: { type: 'object', properties: { a: null, b: { anyOf: 3 } }, required: 1 } }),
    ],
    class: [named('second', { inputSchema: withItem('boolean') }), named('nothing')],
  }).describe(['javascript']);
  match(text, /\/\*\* @integer @minimum 1 @maximum 9 @default 1 \*\/\n +count\?: number;\n +email\?: string \| null;/);
  const file = saved(
    'calls.mts',
    `${/```ts\n(.*)```/s.exec(text)[1]}
    await tools.shop.new({ title: 'a', 'odd key': ['a', 1] });
    const label: string = (await tools.shop.tree({ label: '', children: [] })).children[0].children[0].label;
    const id: number = (await tools.shop.first({ item: { id: '' } })).item.id;
    await tools.class.second({ item: { id: true } });
    await tools.class.nothing();
    await tools.shop.elsewhere({ a: 1 });
    // @ts-expect-error
    await tools.shop.new({ title: 'c', 'odd key': ['a', 1] });
    // @ts-expect-error
    await tools.shop.new({ title: 'a', 'odd key': [1, 1] });
    // @ts-expect-error
    await tools.class.second({ item: { id: '' } });
    // @ts-expect-error
    await tools.shop.tree();`,
  );
  const tsc = fileURLToPath(new URL('../../node_modules/.bin/tsc', import.meta.url));
  const flags = ['--strict', '--noEmit', '--module', 'node16', '--target', 'es2022'];
  const { status, stdout } = spawnSync(tsc, [...flags, file], { cwd: dirname(file), encoding: 'utf8' });
  deepStrictEqual([stdout, status], ['', 0]);
});

const many = (count) =>
  Array.from({ length: count }, (_, n) => named(`listThings${n}`, { description: `Lists things of the kind ${n}.` }));

test('past the limit a description holds the names, and past that the counts', () => {
  const describe = (count) => catalogOf({ a: many(count), down: undefined }).describe(['javascript']);
  match(describe(100), /listThings99: \(input/);
  match(describe(300), /`tools\.search\(text\)`.*\ntools\.a: listThings0, listThings1, .*listThings299\n/);
  match(describe(5000), /\ntools\.a: 5000 tools\nNot available at present: tools\.down\.$/);
  for (const count of [100, 150, 160, 300, 5000]) ok(describe(count).length < 17_000);
});

test('the search finds by words, typing mistakes and names, and its answer is bounded', () => {
  const inputSchema = { type: 'object', properties: { postcode: { type: 'string' } } };
  const weather = named('getForecast', { description: 'The weather of the coming days.', inputSchema });
  const { search } = catalogOf({ a: many(1000), sky: [weather] }).functions;
  for (const query of ['Weather', 'forcast', 'postcode', 'sky', 'tools.sky.getForecast', { query: 'get forecast' }]) {
    match(search(query), /^declare const tools: \{\n {2}sky: \{\n.*\n {4}getForecast: /);
  }
  match(search('listThings777'), /^.*\n.*\n.*\n {4}listThings777: /);
  ok(search('things').length < 3000);
  doesNotMatch(search('zebra'), /declare/);
  for (const query of [undefined, 7, 'a '.repeat(200)]) throws(() => search(query), /takes a text of up to 300/);
});
