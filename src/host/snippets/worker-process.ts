/** Starts a worker process: in the jail where that works, and otherwise under Node's permission model. */
import type { ChildProcess } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { spawnClean } from '../../jail/spawn-clean.js';
import { jailWorker } from '../../jail/worker-jail.js';
import { MIB } from '../../protocol/limits.js';
import { distFolder } from '../files.js';
import type { Settings } from '../options.js';

export interface WorkerProcess {
  child: ChildProcess;
  jailed: boolean;
  layers: string[];
  /** How much its idle isolates may hold. */
  idleBytes: number;
  /** The worker's own process id. Ask once it has spoken. */
  pid(): number | undefined;
}

/** The folder of a package as seen from `from`, or undefined if it is not installed. */
function packageFolder(name: string, from: string): string | undefined {
  try {
    return dirname(createRequire(from).resolve(`${name}/package.json`));
  } catch {
    return undefined;
  }
}

function findFiles(): { script: string; isolatedVm: string; readable: string[] } {
  const dist = fileURLToPath(distFolder() as URL);
  const own = ['worker', 'guest'].map((name) => realpathSync(join(dist, name)));
  const script = join(own[0] as string, 'main.cjs');
  const isolatedVm = packageFolder('isolated-vm', script);
  const loader = isolatedVm && packageFolder('node-gyp-build', join(isolatedVm, 'package.json'));
  const packages = [isolatedVm, loader].filter((folder) => folder !== undefined);
  return { script, isolatedVm: isolatedVm ?? '', readable: [...own, ...packages] };
}

function permissionFlags(readable: string[]): string[] {
  const switchName = process.allowedNodeEnvironmentFlags.has('--permission')
    ? '--permission'
    : '--experimental-permission';
  // isolated-vm's loader looks for Alpine, to choose its binary. The worker measures its guests by their threads.
  const reads = [...readable.map((folder) => join(folder, '*')), '/etc/alpine-release', '/proc/self/task/*'];
  return [switchName, '--allow-addons', '--allow-worker', ...reads.map((path) => `--allow-fs-read=${path}`)];
}

/** What a worker is taken to hold before it has measured itself. */
export const WORKER_BYTES = 64 * MIB;

export function startWorkerProcess(settings: Settings, tryJail: boolean, idleBytes: number): WorkerProcess {
  const { script, isolatedVm, readable } = findFiles();
  const flags = ['--no-node-snapshot', '--no-warnings'];
  const args = [script, settings.engine, isolatedVm, `${WORKER_BYTES}`, `${idleBytes}`];
  // Nothing of the host's: these two fix what a guest's dates and numbers look like.
  const env = { TZ: settings.timezone, LC_ALL: 'en_US.UTF-8' };

  const command = [process.execPath, ...flags, ...args];
  const jailed = tryJail ? jailWorker({ command, env, readable, backend: settings.backend }) : undefined;
  if (jailed) return { ...jailed, jailed: true, idleBytes };

  const child = spawnClean(process.execPath, [...flags, ...permissionFlags(readable), ...args], env, 3);
  return { child, jailed: false, idleBytes, layers: ['permission model'], pid: () => child.pid };
}
