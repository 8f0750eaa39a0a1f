// Host functions through the public API, with every limit on. BENCH_ONLY=text runs the rows whose name has that text.
import { deepStrictEqual } from 'node:assert';
import { availableParallelism } from 'node:os';
import ivm from 'isolated-vm';
import { blocking, Sandbox } from '../dist/index.js';
import { compare, figure, rate, runValue, table } from './measure.js';

const wanted = (name) => name.includes(process.env.BENCH_ONLY ?? '');

const find = async (id) => ({ id, next: id + 1, name: `Customer ${id}` });
const THREE_CALLS = `
  const first = await find(params.id), second = await find(first.next), third = await find(second.next);
  return [first.name, second.name, third.name];`;

/** isolated-vm in this process: one isolate for each core, a script compiled once, and a new context for each run. */
function isolatedVmWith(fn, code) {
  const reference = new ivm.Reference(fn);
  const lanes = Array.from({ length: availableParallelism() }, () => {
    const isolate = new ivm.Isolate({ memoryLimit: 1024 });
    const script = isolate.compileScriptSync(`
      const COPY = { arguments: { copy: true }, result: { copy: true, promise: true } };
      const find = (...args) => reference.apply(undefined, args, COPY);
      (async () => { ${code} })()`);
    return { isolate, script };
  });
  let turn = 0;
  return {
    async run(params) {
      const { isolate, script } = lanes[turn++ % lanes.length];
      const context = await isolate.createContext();
      context.global.setIgnored('params', params, { copy: true });
      context.global.setIgnored('reference', reference);
      const value = await script.run(context, { timeout: 3000, promise: true, copy: true });
      context.release();
      return value;
    },
    close() {
      for (const { isolate } of lanes) isolate.dispose();
    },
  };
}

async function scripts() {
  const sandbox = new Sandbox({ globals: { find } });
  const baseline = isolatedVmWith(find, THREE_CALLS);
  const params = { id: 7 };
  const contenders = {
    ours: () => runValue(sandbox, { code: THREE_CALLS, params }),
    theirs: () => baseline.run(params),
  };
  deepStrictEqual(await contenders.ours(), await contenders.theirs());
  // Each of the 64 runs has an isolate of its own, whose code takes some seconds to warm up.
  for (const work of Object.values(contenders)) await rate(work, { inFlight: 64, seconds: 5 });
  const { ours, theirs } = await compare(contenders, { inFlight: 64 });
  baseline.close();
  await sandbox.close();
  table(
    'Scripts that call the host: runs a second',
    ['work', 'Glovebox', 'isolated-vm', 'ratio', 'target'],
    [['three awaited calls, 64 in flight', ours, theirs, `${figure(ours / theirs)}x`, '2x']],
  );
}

const CALLS = 1000;
const ONE_BY_ONE = 'let n = 0; while (n < params) n = next(n); return n';
const AWAITED = 'let n = 0; while (n < params) n = await next(n); return n';
const PARALLEL = 'return (await Promise.all(Array.from({ length: params }, (_, n) => next(n)))).length';
const later = async (n) => n + 1;

const CALL_ROWS = [
  ['synchronous, one by one', ONE_BY_ONE, (n) => n + 1, 10_000],
  ['`blocking`, one by one', ONE_BY_ONE, blocking(later), 10_000],
  ['awaited, one by one', AWAITED, later, 8000],
  ['awaited, 1,000 in parallel', PARALLEL, later, 50_000],
];

async function calls() {
  const sandboxes = ['v8', 'quickjs'].map((engine) => new Sandbox({ engine, timeout: 30_000 }));
  const rows = [];
  for (const [name, code, next, target] of CALL_ROWS.filter(([name]) => wanted(name))) {
    const [v8, quickjs] = sandboxes.map(
      (sandbox) => () => runValue(sandbox, { code, params: CALLS, globals: { next } }),
    );
    deepStrictEqual([await v8(), await quickjs()], [CALLS, CALLS]);
    // A call passes through three threads' code, which is fully optimised only after some 30,000 calls.
    for (const work of [v8, quickjs]) await rate(work, { inFlight: 1, seconds: 3 });
    const rates = await compare({ v8, quickjs });
    rows.push([name, rates.v8 * CALLS, target, rates.quickjs * CALLS]);
  }
  await Promise.all(sandboxes.map((sandbox) => sandbox.close()));
  if (rows.length > 0) table('Host function calls a second', ['calls', 'V8', 'target', 'QuickJS'], rows);
}

export default async function hostCalls() {
  if (wanted('three awaited calls')) await scripts();
  await calls();
}
