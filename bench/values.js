// Large values in as `params` and out as the result, against isolated-vm in this process and against a bare pipe.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Sandbox } from '../dist/index.js';
import { isolatedVm } from './baseline.js';
import { compare, figure, latency, runValue, table } from './measure.js';
import { ROOMY, SHAPES } from './support/shapes.js';

const SIZES = { '1 KB': 1e3, '100 KB': 1e5, '1 MB': 1e6, '5 MB': 5e6, '50 MB': 5e7 };
const CODE = 'params';

/** BENCH_ONLY is a pattern for lines such as "rows with dates, 5 MB, 4 in flight". */
const wanted = (name) => new RegExp(process.env.BENCH_ONLY ?? '').test(name);

/** Milliseconds for each run. isolated-vm is timed in both of its forms, and the quicker counts. */
async function measure(params, inFlight) {
  const sandbox = new Sandbox(ROOMY);
  const baseline = isolatedVm(ROOMY);
  const rates = await compare(
    {
      glovebox: () => runValue(sandbox, { code: CODE, params }),
      sync: () => baseline.sync(CODE, params),
      async: () => baseline.async(CODE, params),
    },
    { inFlight },
  );
  baseline.close();
  await sandbox.close();
  return [1000 / rates.glovebox, 1000 / Math.max(rates.sync, rates.async)];
}

async function againstBaseline(inFlight) {
  const lines = [];
  for (const [shape, make] of Object.entries(SHAPES)) {
    const cells = [];
    for (const [size, bytes] of Object.entries(SIZES)) {
      const times = wanted(`${shape}, ${size}, ${inFlight} in flight`) && (await measure(make(bytes), inFlight));
      cells.push(times ? `${figure(times[0])} (${figure(times[1] / times[0])}x)` : '');
    }
    if (cells.some(Boolean)) lines.push([shape, ...cells]);
  }
  if (lines.length === 0) return;
  table(`${inFlight} in flight: ms for each run (speed against isolated-vm)`, ['value', ...Object.keys(SIZES)], lines);
}

/** The least that another process can do: it takes the whole message into a buffer, and then writes that back. */
const ECHO = `const size = Number(process.argv[1]);
  let message, at = 0;
  process.stdin.on('data', (chunk) => {
    at += chunk.copy((message ??= Buffer.allocUnsafe(size)), at);
    if (at < size) return;
    process.stdout.write(message);
    [message, at] = [undefined, 0];
  });`;

async function pipeRoundTrip(bytes) {
  const child = spawn(process.execPath, ['-e', ECHO, bytes.length], { stdio: ['pipe', 'pipe', 'inherit'] });
  const roundTrip = () =>
    new Promise((resolve) => {
      const answer = Buffer.allocUnsafe(bytes.length);
      let at = 0;
      child.stdout.on('data', function take(chunk) {
        at += chunk.copy(answer, at);
        if (at < answer.length) return;
        child.stdout.off('data', take);
        resolve(answer);
      });
      child.stdin.write(bytes);
    });
  const sandbox = new Sandbox(ROOMY);
  const rates = await compare({ glovebox: () => runValue(sandbox, { code: CODE, params: bytes }), pipe: roundTrip });
  child.stdin.end();
  await Promise.all([once(child, 'exit'), sandbox.close()]);
  return [1000 / rates.glovebox, 1000 / rates.pipe, `${figure(rates.pipe / rates.glovebox)} times`];
}

async function againstPipe() {
  const lines = [];
  for (const size of ['1 MB', '5 MB', '50 MB']) {
    if (wanted(`pipe, ${size}`)) lines.push([size, ...(await pipeRoundTrip(SHAPES.bytes(SIZES[size])))]);
  }
  if (lines.length > 0) table('Bytes there and back: ms', ['size', 'Glovebox', 'a bare pipe', 'cost'], lines);
}

/** `output` is written when it is first read. */
async function readingOutput() {
  const sandbox = new Sandbox(ROOMY);
  const lines = [];
  for (const [shape, make] of Object.entries(SHAPES)) {
    if (!wanted(`output, ${shape}`)) continue;
    const params = make(SIZES['1 MB']);
    const results = [];
    for (let i = 0; i < 21; i++) results.push(await sandbox.run({ code: CODE, params }));
    lines.push([shape, await latency((i) => results[i].output.length, results.length)]);
  }
  await sandbox.close();
  if (lines.length > 0) table('The first read of `output`, for 1 MB', ['value', 'ms'], lines);
}

export default async function values() {
  await againstPipe();
  await readingOutput();
  await againstBaseline(4);
  await againstBaseline(1);
}
