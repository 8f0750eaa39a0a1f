// Many tenants, each with its own script. BENCH_ONLY=text runs the rows whose name has that text.
import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { freemem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Sandbox } from '../dist/index.js';
import { childrenMib } from '../test/support/workers.js';
import { isolatePerTenant } from './baseline.js';
import { figure, latency, median, rate, runValue, table } from './measure.js';

const wanted = (name) => name.includes(process.env.BENCH_ONLY ?? '');
const IN_FLIGHT = 64;

/** 2 KB as JSON. */
export const params = {
  rows: Array.from({ length: 24 }, (_, id) => ({
    id,
    name: `Customer number ${id}`,
    country: ['GR', 'DE', 'US'][id % 3],
    quantity: 1 + (id % 5),
    price: 5.25 + id,
  })),
};

export const scripts = Array.from(
  { length: 2000 },
  (_, tenant) => `// The rule of tenant ${tenant}
    const discount = ${tenant % 17} / 100;
    params.rows
      .filter((row) => row.id !== ${tenant % 24})
      .map((row) => ({ ...row, name: row.name.toUpperCase(), total: Math.round(row.quantity * row.price * (1 - discount)) }))`,
);

const inTurn = (count) => {
  let turn = 0;
  return () => turn++ % count;
};

/** Each gives a function that picks the next run's tenant. */
export const LOADS = [
  { name: '1,000 tenants, skewed', target: 2.5, picker: () => () => Math.floor(1000 ** Math.random()) },
  { name: '2,000 tenants in turn', target: 1.5, picker: () => inTurn(2000) },
];

function glovebox() {
  const sandbox = new Sandbox();
  return {
    run: (tenant, code) => runValue(sandbox, { code, params, tenant: `tenant ${tenant}` }),
    close: () => sandbox.close(),
  };
}

/**
 * A virtual machine is given its memory page by page, and gives back what has lain free, so a page that was not used lately
 * costs several times as much. Without this, the first contender would pay that for the others.
 */
function touchMemory() {
  const gib = Math.min(6, Math.floor(freemem() / 2 ** 31));
  execFileSync(process.execPath, ['-e', `Array.from({ length: ${gib} }, () => Buffer.alloc(2 ** 30, 1))`]);
}

/** Runs a second in the first 2 s of a new contender, and in 3 s after 6 s of warm-up. */
async function coldAndWarm(contender, pick) {
  const work = () => {
    const tenant = pick();
    return contender.run(tenant, scripts[tenant], params);
  };
  const during = (seconds) => rate(work, { inFlight: IN_FLIGHT, seconds });
  touchMemory();
  const cold = await during(2);
  await during(4);
  const warm = await during(3);
  const sample = await contender.run(7, scripts[7], params);
  await contender.close();
  return { cold, warm, sample };
}

async function throughput(loads) {
  const rows = [];
  for (const { name, target, picker } of loads) {
    const ours = await coldAndWarm(glovebox(), picker());
    const sync = await coldAndWarm(isolatePerTenant('sync'), picker());
    const threaded = await coldAndWarm(isolatePerTenant('async'), picker());
    deepStrictEqual(ours.sample, sync.sample);
    const row = (work, phase, least) => {
      const ratio = ours[phase] / Math.max(sync[phase], threaded[phase]);
      return [work, ours[phase], sync[phase], threaded[phase], `${figure(ratio)}x`, `${least}x`];
    };
    rows.push(row(name, 'warm', target), row('the first 2 s of that, from cold', 'cold', 1));
  }
  table(
    'Tenants: runs a second',
    ['work', 'Glovebox', 'isolated-vm, sync', 'isolated-vm, async', 'ratio', 'target'],
    rows,
  );
}

/** What the workers grow by for each tenant that has come three times. */
async function idleTenantMib(count) {
  const { run, close } = glovebox();
  const visit = async (from, to) => {
    for (let round = 0; round < 3; round++) {
      for (let tenant = from; tenant < to; tenant++) await run(tenant, scripts[tenant]);
    }
    return childrenMib();
  };
  const before = await visit(0, 100);
  const after = await visit(100, 100 + count);
  await close();
  return (after - before) / count;
}

async function sessionOpeningMs() {
  const sandbox = new Sandbox();
  const times = [];
  for (let i = 0; i < 7; i++) {
    times.push(await latency(() => sandbox.session({ tenant: `tenant ${i}` }), 1));
    await sleep(400);
  }
  await sandbox.close();
  return { first: times[0], later: median(times.slice(1)) };
}

async function idleCosts() {
  const { first, later } = await sessionOpeningMs();
  table(
    'Tenants at rest',
    ['', 'Glovebox', 'at most'],
    [
      ['memory for each idle tenant, MiB', await idleTenantMib(600), 1.6],
      ["opening a new tenant's session on an idle sandbox, ms", later, 20],
      ["a sandbox's first session, ms", first, ''],
    ],
  );
}

export default async function tenants() {
  // First, since the baseline leaves this process large, and a large process is slow to start another.
  if (wanted('at rest')) await idleCosts();
  const loads = LOADS.filter(({ name }) => wanted(name));
  if (loads.length > 0) await throughput(loads);
}
