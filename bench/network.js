// The gateway: a snippet's fetch against the host's own, a program's download, and the cost of turning the network on.
import assert from 'node:assert/strict';
import { execFile, fork } from 'node:child_process';
import { once } from 'node:events';
import { monitorEventLoopDelay } from 'node:perf_hooks';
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

/** Opens some tunnels, waits until all are open, and then downloads through all at once. */
const tunnelsTo = (host, count, megabytes) => `
import os, selectors, socket
proxy = ("127.0.0.1", int(os.environ["http_proxy"].rpartition(":")[2]))
tunnels = [socket.create_connection(proxy) for _ in range(${count})]
for each in tunnels: each.sendall(b"CONNECT ${host} HTTP/1.1\\r\\n\\r\\n")
for each in tunnels: assert b" 200 " in each.recv(99)
ready, room, total = selectors.DefaultSelector(), bytearray(1 << 20), 0
for each in tunnels:
    each.sendall(b"GET /bytes/${megabytes}000000 HTTP/1.0\\r\\n\\r\\n")
    ready.register(each, selectors.EVENT_READ)
while ready.get_map():
    for key, _ in ready.select():
        size = key.fileobj.recv_into(room)
        total += size
        if not size: ready.unregister(key.fileobj)
assert total > ${count * megabytes}e6`;

async function crowds(_sandbox, origin, network) {
  const sandbox = new Sandbox({ timeout: 60_000, workers: 8, network });
  await Promise.all(Array.from({ length: 8 }, () => succeed(sandbox, { lang: 'python3', code: '' })));
  const rows = [];
  for (const [runs, count, megabytes] of [
    [1, 200, 4],
    [8, 200, 1],
  ]) {
    const code = tunnelsTo(new URL(origin).host, count, megabytes);
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    const all = () => Promise.all(Array.from({ length: runs }, () => succeed(sandbox, { lang: 'python3', code })));
    const ms = await latency(all, 3);
    await sleep(100);
    delay.disable();
    rows.push([runs, count, (runs * count * megabytes * 1000) / ms, delay.max / 1e6]);
  }
  await sandbox.close();
  table('Tunnels that download at once', ['runs', 'tunnels in each', 'MB/s', 'longest stall, ms'], rows);
}

async function overhead(sandbox, _origin, network) {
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
    const wanted = process.env.BENCH_PARTS?.split(',');
    for (const part of [fetches, downloads, overhead, crowds]) {
      if (wanted?.includes(part.name) ?? true) await part(sandbox, origin, options);
    }
  } finally {
    await sandbox.close();
    server.disconnect();
  }
}
