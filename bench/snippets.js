// Snippets through the public API, with every limit on. BENCH_ONLY=text runs the rows whose name has that text.
import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { runInNewContext } from 'node:vm';
import { Sandbox } from '../dist/index.js';
import { isolatedVm } from './baseline.js';
import { compare, figure, median, runValue, table } from './measure.js';

const wanted = (name) => name.includes(process.env.BENCH_ONLY ?? '');
const root = fileURLToPath(new URL('..', import.meta.url));

const TINY = { code: () => 'params.a + params.b', params: { a: 2, b: 3 } };

const orders = Array.from({ length: 64 }, (_, i) => ({
  id: `order-${1000 + i}`,
  customer: { name: `Customer ${i % 17}`, country: ['GR', 'DE', 'US'][i % 3] },
  lines: [1, 2].map((n) => ({ sku: `S${i}${n}`, qty: n, price: 5 + i })),
}));
const TRANSFORM = {
  code: () => `
    const totals = params.orders.map((order) => ({
      id: order.id,
      who: order.customer.name.toUpperCase(),
      total: order.lines.reduce((sum, line) => sum + line.qty * line.price, 0),
    }));
    ({ large: totals.filter(({ total }) => total > 60).sort((a, b) => b.total - a.total), count: totals.length })`,
  params: { orders },
};

let serial = 0;
const DIFFERENT = { code: () => `params.a + params.b + ${serial++} * 0`, params: TINY.params };
const PATCHER = {
  code: () => 'Array.prototype.sum = function () { return this[0] + this[1] }; [params.a, params.b].sum()',
  params: TINY.params,
};

const THROUGHPUT = [
  { name: 'tiny script, 64 in flight', target: 8, ...TINY, peers: true },
  {
    name: `${Math.round(JSON.stringify(orders).length / 1024)} KB JSON transform, 64 in flight`,
    target: 3,
    ...TRANSFORM,
    peers: true,
  },
  { name: 'tiny script, one at a time', target: 2, ...TINY, inFlight: 1 },
  { name: 'a different script each run, one tenant', target: 5, ...DIFFERENT, tenant: 'acme' },
  { name: 'a different script each run, no tenant', target: 0.8, ...DIFFERENT },
  { name: 'a script that patches a prototype', target: 0.8, ...PATCHER },
];

async function throughput() {
  const rows = [];
  const peerRows = [];
  for (const { name, target, code, params, tenant, inFlight = 64, peers } of THROUGHPUT.filter((row) =>
    wanted(row.name),
  )) {
    const sandbox = new Sandbox();
    const baseline = isolatedVm();
    const contenders = {
      glovebox: () => runValue(sandbox, { code: code(), params, tenant }),
      sync: () => baseline.sync(code(), params),
      async: () => baseline.async(code(), params),
    };
    deepStrictEqual(await contenders.glovebox(), await contenders.async());
    const rates = await compare(contenders, { inFlight });
    const best = Math.max(rates.sync, rates.async);
    rows.push([name, rates.glovebox, rates.sync, rates.async, `${figure(rates.glovebox / best)}x`, `${target}x`]);
    baseline.close();
    await sandbox.close();

    if (!peers || process.env.BENCH_ONLY) continue;
    const { quickjsEmscripten, vercelRun } = await import('./peers.js');
    const vm = () => runInNewContext(code(), { params: structuredClone(params) }, { timeout: 3000 });
    // The first two are synchronous, and the last is at its best with one run for each core.
    const others = await compare(
      { vm, quickjs: await quickjsEmscripten(code(), params), run: await vercelRun(code(), params) },
      { inFlight: availableParallelism() },
    );
    peerRows.push([name, rates.glovebox, others.vm, others.quickjs, others.run]);
  }
  table(
    'Snippets: runs a second',
    ['work', 'Glovebox', 'isolated-vm, sync', 'isolated-vm, async', 'ratio', 'target'],
    rows,
  );
  if (peerRows.length > 0)
    table('Other peers: runs a second', ['work', 'Glovebox', 'node:vm', 'quickjs-emscripten', 'Vercel run'], peerRows);
}

const LOOP = 'for (KIND i = 0; i < 1e8; i++) { hash = (hash * 31 + i) | 0; hash ^= hash >>> 7; }';
const LOOPS = {
  'on locals': `function work() { let hash = 1; ${LOOP.replace('KIND', 'let')} return hash; }\nconst result = work();`,
  'on top-level `var`s': `var hash = 1; ${LOOP.replace('KIND', 'var')}\nvar result = hash;`,
};

async function loops() {
  const sandbox = new Sandbox();
  const rows = [];
  for (const [name, source] of Object.entries(LOOPS)) {
    const timed = (round) => `const start = Date.now(); // ${round}\n${source}\n`;
    const ours = [];
    const plain = [];
    for (let round = 0; round < 5; round++) {
      ours.push((await runValue(sandbox, { code: `${timed(round)}[Date.now() - start, result]` }))[0]);
      // As the body of a function, which is how Node runs a file.
      const file = `(() => { ${timed(round)}console.log(JSON.stringify([Date.now() - start, result])) })()`;
      plain.push(JSON.parse(execFileSync(process.execPath, ['-e', file]))[0]);
    }
    rows.push([name, median(ours), median(plain), `${figure(median(ours) / median(plain))}x`, '1.2x']);
  }
  await sandbox.close();
  table('A CPU-bound loop: ms', ['loop', 'Glovebox', 'plain Node', 'ratio', 'at most'], rows);
}

function descendants(pid) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'latin1').split(' ').filter(Boolean);
  return children.flatMap((child) => [child, ...descendants(child)]);
}

async function startUp() {
  const script = `
    const start = performance.now();
    const { Sandbox } = await import('glovebox');
    const { value } = await new Sandbox().run({ code: '1 + 1' });
    console.log(value === 2 ? performance.now() - start : NaN);`;
  const times = Array.from({ length: 9 }, () =>
    Number(execFileSync(process.execPath, ['--input-type=module', '-e', script], { cwd: root })),
  );
  const sandbox = new Sandbox({ workers: 1 });
  await runValue(sandbox, { code: '1 + 1' });
  const kib = descendants(process.pid).map((pid) =>
    Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))[1]),
  );
  await sandbox.close();
  table(
    'Start-up',
    ['', 'Glovebox', 'at most'],
    [
      ['import to first result, ms', median(times), 150],
      ['an idle worker with its jail, MiB resident', kib.reduce((sum, each) => sum + each) / 1024, 70],
    ],
  );
}

export default async function snippets() {
  if (THROUGHPUT.some((row) => wanted(row.name))) await throughput();
  if (wanted('loops')) await loops();
  if (wanted('start-up')) await startUp();
}
