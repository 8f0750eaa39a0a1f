// Starts the real command, and Redis, for the service's tests and benchmark.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const COMMAND = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export const scratch = mkdtempSync(join(tmpdir(), 'glovebox-service-'));
const children = new Set();

/** Ends what this file started, also after a test has failed half way. */
export function killAll() {
  for (const child of children) child.kill('SIGKILL');
}
process.on('exit', () => {
  killAll();
  rmSync(scratch, { recursive: true, force: true });
});

export function saved(name, contents) {
  const path = join(mkdtempSync(join(scratch, 'file-')), name);
  writeFileSync(path, contents);
  return path;
}

/** An object becomes a JSON file, and a string the source of a module. */
export const configFile = (config) =>
  typeof config === 'string' ? saved('config.mjs', config) : saved('config.json', JSON.stringify(config));

/** Polls until `condition` gives something truthy, and returns that. */
export async function until(condition, ms = 30_000) {
  const deadline = Date.now() + ms;
  do {
    const value = await condition();
    if (value) return value;
    await sleep(20);
  } while (Date.now() < deadline);
  throw new Error(`Gave up waiting for ${condition}`);
}

export function launch(program, args) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  children.add(child);
  const running = {
    child,
    stdout: '',
    stderr: '',
    exited: once(child, 'close').then(([code, signal]) => {
      children.delete(child);
      return code ?? signal;
    }),
    logs: () =>
      running.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return running.exited;
    },
    prints: (text) =>
      until(() => {
        if (!children.has(child)) throw new Error(`It ended early: ${running.stderr}${running.stdout}`);
        return running.stdout.includes(text);
      }),
  };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      running[name] += text;
    });
  }
  return running;
}

export const glovebox = (...args) => launch(process.execPath, [COMMAND, ...args]);

/** By `node:http`, which unlike `fetch` sends any Host and Origin. A body that is not text or bytes is sent as JSON. */
export async function send(url, body, options = {}) {
  const outgoing = request(url, { method: body === undefined ? 'GET' : 'POST', ...options });
  outgoing.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  const [response] = await once(outgoing, 'response');
  const text = Buffer.concat(await response.toArray()).toString();
  const isJson = response.headers['content-type']?.startsWith('application/json');
  return { code: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(text) : text };
}

export const withKey = (key, headers) => ({ headers: { authorization: `Bearer ${key}`, ...headers } });

export async function serveFile(path, ...flags) {
  const server = glovebox('serve', '--port', '0', '--config', path, ...flags);
  await server.prints('"listening"}\n');
  server.url = server.logs().find(({ url }) => url).url;
  server.send = (route, ...rest) => send(server.url + route, ...rest);
  server.run = (...rest) => server.send('/v1/run', ...rest);
  return server;
}

export const serve = (config = {}, ...flags) => serveFile(configFile(config), ...flags);

export async function work(redis, config = {}) {
  const worker = glovebox('worker', '--redis', redis.url, '--config', configFile(config));
  await worker.prints('"working"');
  return worker;
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A Redis with append-only persistence, which `start` brings back on the same port and files. */
export async function startRedis(appendfsync = 'always', more = {}) {
  const port = await freePort();
  const dir = mkdtempSync(join(scratch, 'redis-'));
  const settings = { bind: '127.0.0.1', port, dir, appendonly: 'yes', appendfsync, save: '', ...more };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const redis = {
    url: `redis://127.0.0.1:${port}`,
    async start() {
      redis.process = launch('redis-server', args);
      await redis.process.prints('Ready to accept connections');
      return redis;
    },
    kill: () => redis.process.stop('SIGKILL'),
  };
  return redis.start();
}

/** Calls `task` with 0 to `count` - 1, `width` at a time, and returns what it gave. */
export async function inParallel(count, width, task) {
  const results = [];
  let next = 0;
  const lane = async () => {
    while (next < count) {
      const index = next++;
      results[index] = await task(index);
    }
  };
  await Promise.all(Array.from({ length: width }, lane));
  return results;
}
