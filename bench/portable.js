// The portable engine through the public API, beside the other ways to run QuickJS with fresh state.
import { strictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { Sandbox } from '../dist/index.js';
import { compare, figure, latency, table } from './measure.js';
import { quickjsEmscripten, vercelRun } from './peers.js';

const require = createRequire(import.meta.url);
const IN_FLIGHT = { inFlight: 64 };

const TEMPLATE = '<h1>{{title}}</h1>{{#each rows}}<li>{{name}}: {{#if paid}}paid{{else}}{{due}}{{/if}}</li>{{/each}}';
const INVOICE = {
  title: 'Invoices & reminders',
  rows: Array.from({ length: 10 }, (_, i) => ({ name: `Customer ${i}`, paid: i % 3 === 0, due: 10 * i })),
};

/** The peer gets its best case, with only the runtime to load and the template compiled beforehand. */
const precompiled = () =>
  `${readFileSync(require.resolve('handlebars/dist/handlebars.runtime.min.js'), 'utf8')}
   Handlebars.template(${require('handlebars').precompile(TEMPLATE)})(params)`;

async function value(sandbox, code, params) {
  const result = await sandbox.run({ code, params });
  if (!result.success) throw new Error(`${result.status}: ${result.error}`);
  return result.value;
}

export default async function portable() {
  const sandbox = new Sandbox({ engine: 'quickjs' });
  const tiny = ['params.a + params.b', { a: 2, b: 3 }];
  const render = `require('handlebars').compile(${JSON.stringify(TEMPLATE)})(params)`;
  const works = [
    ['tiny script', tiny, { 'quickjs-emscripten': await quickjsEmscripten(...tiny), run: await vercelRun(...tiny) }],
    ['Handlebars render', [render, INVOICE], { 'quickjs-emscripten': await quickjsEmscripten(precompiled(), INVOICE) }],
  ];
  const rows = [];
  for (const [name, work, peers] of works.filter(([name]) => name.includes(process.env.BENCH_ONLY ?? ''))) {
    const glovebox = () => value(sandbox, ...work);
    for (const peer of Object.values(peers)) strictEqual(await peer(), await glovebox());
    const { run, ...others } = peers;
    const rates = await compare({ glovebox, ...others }, IN_FLIGHT);
    // It refuses more than 32 at once, and is fastest with one for each core.
    if (run) Object.assign(rates, await compare({ run }, { inFlight: availableParallelism() }));
    for (const peer of Object.keys(peers)) {
      const ratio = `${figure(rates.glovebox / rates[peer])}x`;
      rows.push([name, rates.glovebox, peer, rates[peer], ratio, peer === 'run' ? '20x' : '3x']);
    }
  }
  await sandbox.close();
  table(
    'The portable engine: runs a second, 64 in flight',
    ['work', 'Glovebox', 'peer', 'its rate', 'ratio', 'target'],
    rows,
  );

  const cold = await latency(async () => {
    const fresh = new Sandbox({ engine: 'quickjs' });
    await value(fresh, '1 + 1');
    fresh.close();
  });
  table('The portable engine: start-up', ['', 'ms'], [['new sandbox to first result', cold]]);
}
