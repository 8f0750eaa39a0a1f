import { deepStrictEqual } from 'node:assert/strict';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { freePort, launch, scratch, serve, until } from '../service/helpers.js';

const FIXTURE = fileURLToPath(new URL('fixture-server.js', import.meta.url));

/** The config of `server-everything` or `server-filesystem`. */
export const official = (name, ...args) => ({
  command: process.execPath,
  args: [fileURLToPath(import.meta.resolve(`@modelcontextprotocol/server-${name}/dist/index.js`)), ...args],
});

/** A fixture server's folder, and its config as a command. */
export function fixture(mode = 'stdio') {
  const folder = mkdtempSync(join(scratch, 'server-'));
  const file = join(folder, 'events');
  const events = (prefix) =>
    (existsSync(file) ? readFileSync(file, 'utf8').split('\n') : []).filter((line) => line.startsWith(prefix));
  return {
    config: { command: process.execPath, args: [FIXTURE, folder, mode] },
    count: (prefix) => events(prefix).length,
    pids: () => events('start ').map((line) => Number(line.slice(6))),
    set: (name) => writeFileSync(join(folder, name), ''),
    unset: (name) => rmSync(join(folder, name)),
  };
}

/** A fixture server on a port of its own, which `start` starts and starts again. */
export async function httpFixture(t, mode) {
  const server = fixture(mode);
  const port = await freePort();
  const { command, args } = server.config;
  let running;
  const kill = () => running?.stop('SIGKILL');
  t.after(kill);
  const start = () => {
    running = launch(command, [...args, String(port)]);
    return running.prints('listening');
  };
  return { ...server, config: { url: `http://127.0.0.1:${port}/mcp` }, start, kill };
}

/** `glovebox serve` with these servers. It returns once those named in `ready` have listed their tools. */
export async function serveTools(mcpServers, ready = Object.keys(mcpServers), more = {}) {
  const service = await serve({ timeout: 60_000, workers: 1, mcpServers, ...more });
  service.result = async (code, options) => (await service.run({ code, ...options })).body;
  service.value = async (code, options) => {
    const { error, value } = await service.result(code, options);
    deepStrictEqual(error, '', code);
    return value;
  };
  service.failure = (call) => service.value(`${call}.then(() => 'no failure', (e) => [e.name, e.code, e.message])`);
  service.has = (name) => until(() => service.value(`Object.keys(tools.${name}).length > 0`), 60_000);
  for (const name of ready) await service.has(name);
  return service;
}

export const isAlive = (pid) => existsSync(`/proc/${pid}`);
