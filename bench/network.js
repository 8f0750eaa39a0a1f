// The gateway: a snippet's fetch against the host's own, a program's download, and the cost of turning the network on.
import assert from 'node:assert/strict';
import { execFile, fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Sandbox } from '../dist/index.js';
import { compare, figure, latency, median, table } from './measure.js';

const DOWNLOAD_BYTES = 500e6;

async function succeed(sandbox, options) {
  const result = await sandbox.run(options);
  assert.equal(result.error, '');
  return result;
}

/** Both sides run this same function. */
async function fetchMany({ url, read, count, inFlight }) {
  let left = count;
  const loop = async () => {
    while (left-- > 0) await (await fetch(url))[read]();
  };
  await Promise.all(Array.from({ length: inFlight }, loop));
}

async function fetches(sandbox, origin, network) {
  const rows = [];
  for (const [work, path, read, count, inFlight] of [
    ['small JSON, one at a time', 'json/1', 'json', 500, 1],
    ['small JSON, 16 at once', 'json/1', 'json', 1000, 16],
    ['1 MB of JSON', 'json/1000000', 'json', 10, 1],
    ['10 MB of bytes', 'bytes/10000000', 'arrayBuffer', 2, 1],
  ]) {
    const params = { url: `${origin}/${path}`, read, count, inFlight };
    const { host, snippet } = await compare({
      host: () => fetchMany(params),
      snippet: () => succeed(sandbox, { code: `await (${fetchMany})(params)`, params, network }),
    });
    rows.push([work, host * count, snippet * count, `${figure(snippet / host)}x`]);
  }
  table('fetch from a loopback server, requests a second', ['work', "the host's fetch", 'a snippet', 'ratio'], rows);
}

async function downloads(sandbox, origin, network) {
  const curl = `curl -sS --fail -o /dev/null ${origin}/bytes/${DOWNLOAD_BYTES}`;
  const jailed = (flags) => () => succeed(sandbox, { lang: 'sh', code: `${curl} ${flags}`, network });
  const rows = [];
  for (const [way, download] of [
    ['no jail and no gateway', () => promisify(execFile)('sh', ['-c', `${curl} --noproxy '*'`])],
    ['plain HTTP proxy', jailed('')],
    ['CONNECT', jailed('--proxytunnel')],
    ['SOCKS5', jailed('--proxy "$SOCKS_PROXY"')],
  ]) {
    rows.push([way, DOWNLOAD_BYTES / 1000 / (await latency(download, 3))]);
  }
  table(`curl downloads ${DOWNLOAD_BYTES / 1e6} MB`, ['through', 'MB/s'], rows);
}

async function overhead(sandbox, network) {
  const rows = [];
  for (const [lang, code] of [
    ['javascript', '1'],
    ['sh', ':'],
    ['python3', 'pass'],
    ['node', ''],
  ]) {
    const times = [[], []];
    for (let round = 0; round < 30; round++) {
      // The pause lets the sandbox become warm and idle again.
      await sleep(lang === 'node' ? 150 : 20);
      const on = round % 2;
      times[on].push(await latency(() => succeed(sandbox, { lang, code, network: on ? network : undefined }), 1));
    }
    const [off, on] = times.map(median);
    rows.push([lang, off, on, on - off]);
  }
  table('An empty run on a warm sandbox, ms', ['language', 'network off', 'network on', 'added'], rows);
}

export default async function network() {
  const server = fork(new URL('network-server.js', import.meta.url));
  const [port] = await once(server, 'message');
  const origin = `http://127.0.0.1:${port}`;
  const options = { allow: [`127.0.0.1:${port}`] };
  const sandbox = new Sandbox({ timeout: 60_000 });
  try {
    await fetches(sandbox, origin, options);
    await downloads(sandbox, origin, options);
    await overhead(sandbox, options);
  } finally {
    await sandbox.close();
    server.disconnect();
  }
}
