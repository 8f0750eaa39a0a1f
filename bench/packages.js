// Snippets that use an npm package, against isolated-vm with a new context and the same bundle, precompiled. Glovebox's
// bundle makes its parts on demand, which helps isolated-vm too, so that is also measured with the bundle of plain esbuild.
import { isDeepStrictEqual } from 'node:util';
import { buildSync } from 'esbuild';
import { bundle } from '../dist/host/packages/bundle.js';
import { findInstalled } from '../dist/host/packages/installed.js';
import { Sandbox } from '../dist/index.js';
import { readBundle } from '../dist/protocol/package-bundle.js';
import { root } from '../scripts/shell.mjs';
import { isolatedVm } from './baseline.js';
import { compare, figure, latency, rate, runValue, table } from './measure.js';

const order = { id: 7, email: 'ada@example.com', at: '2024-03-31T00:30:00Z', items: [{ sku: 'a', count: 2 }] };

const WORK = [
  {
    name: 'luxon',
    target: 5,
    code: `require('luxon').DateTime.fromISO(params.at, { zone: 'utc' }).plus({ days: 3 }).toISO()`,
  },
  {
    name: 'zod',
    target: 4,
    code: `const { z } = require('zod');
      const item = z.object({ sku: z.string(), count: z.number().int().positive() });
      z.object({ id: z.number(), email: z.email(), at: z.iso.datetime(), items: z.array(item) }).parse(params)`,
  },
  {
    name: 'date-fns',
    target: 2,
    code: `const { addDays, getTime } = require('date-fns'); getTime(addDays(params.at, 1))`,
  },
  { name: 'js-yaml', target: 2, code: `const yaml = require('js-yaml'); yaml.load(yaml.dump(params))` },
];

/** The code that Glovebox loads for the package, as a script that defines `require`. */
async function precompiled(name) {
  const { text } = await bundle({ installed: findInstalled(name), platform: 'node', shared: {} });
  const { files, subpaths } = readBundle(text);
  return `{ const module = {}, $gb = { node: {} }; (function () {${files[0].source}})(); globalThis.require = module.exports[${subpaths['']}] }`;
}

/** What a user of isolated-vm would load: the package's ES build, bundled and minified. */
function plainBundle(name) {
  const stdin = { contents: `import * as all from '${name}'; globalThis.require = () => all`, resolveDir: root };
  return buildSync({ stdin, bundle: true, minify: true, write: false }).outputFiles[0].text;
}

async function throughput({ name, target, code }) {
  const sandbox = new Sandbox({ packages: [name] });
  // Its released contexts pile up past the default limit before they are collected.
  const baseline = isolatedVm({ prelude: await precompiled(name), memoryLimit: 1024 });
  const usual = isolatedVm({ prelude: plainBundle(name), memoryLimit: 1024 });
  const contenders = {
    glovebox: () => runValue(sandbox, { code, params: order }),
    sync: () => baseline.sync(code, order),
    async: () => baseline.async(code, order),
    plain: () => usual.async(code, order),
  };
  const values = await Promise.all(Object.values(contenders).map((contender) => contender()));
  if (!values.every((value) => isDeepStrictEqual(value, values[0]))) throw new Error(`${name}: the results differ`);
  // A package is much code, and the engine takes a few seconds to optimise it.
  await rate(contenders.glovebox, { inFlight: 64, seconds: 2 });
  const { glovebox, sync, async, plain } = await compare(contenders, { inFlight: 64 });
  const newTenant = await latency((i) => runValue(sandbox, { code, params: order, tenant: `${i}` }));
  baseline.close();
  usual.close();
  await sandbox.close();

  const firstResult = await latency(async () => {
    const another = new Sandbox({ packages: [name] });
    await runValue(another, { code, params: order });
    await another.close();
  }, 3);
  const ratio = `${figure(glovebox / Math.max(sync, async))}x`;
  return [
    name,
    glovebox,
    sync,
    async,
    ratio,
    `${target}x`,
    plain,
    `${figure(glovebox / plain)}x`,
    newTenant,
    firstResult,
  ];
}

export default async function packages() {
  const rows = [];
  for (const work of WORK.filter(({ name }) => new RegExp(process.env.BENCH_ONLY ?? '').test(name)))
    rows.push(await throughput(work));
  const rates = [
    'Glovebox',
    'isolated-vm, sync',
    'isolated-vm, async',
    'ratio',
    'target',
    'with a plain bundle',
    'ratio',
  ];
  const header = ['package', ...rates, "a tenant's first run, ms", 'a new sandbox, cached bundle, ms'];
  table('Packages: runs a second, 64 in flight', header, rows);
}
