/** Starts a worker process: in the jail where that works, and otherwise under Node's permission model. */
import { type ChildProcess, spawn } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { jailWorker } from '../../jail/worker-jail.js';
import { distFolder } from '../files.js';
import type { Settings } from '../options.js';

export interface WorkerProcess {
  child: ChildProcess;
  jailed: boolean;
  layers: string[];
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
  // isolated-vm's loader looks for Alpine, to choose its binary.
  const reads = [...readable.map((folder) => join(folder, '*')), '/etc/alpine-release'];
  return [switchName, '--allow-addons', '--allow-worker', ...reads.map((path) => `--allow-fs-read=${path}`)];
}

export function startWorkerProcess(settings: Settings, tryJail: boolean): WorkerProcess {
  const { script, isolatedVm, readable } = findFiles();
  const flags = ['--no-node-snapshot', '--no-warnings'];
  const args = [script, settings.engine, isolatedVm];
  // Nothing of the host's: these two fix what a guest's dates and numbers look like.
  const env = { TZ: settings.timezone, LC_ALL: 'en_US.UTF-8' };

  const command = [process.execPath, ...flags, ...args];
  const jailed = tryJail ? jailWorker({ command, env, readable, backend: settings.backend }) : undefined;
  if (jailed) return { ...jailed, jailed: true };

  // Detached, so that Ctrl-C reaches only the host, which may want to finish its runs.
  const child = spawn(process.execPath, [...flags, ...permissionFlags(readable), ...args], {
    env,
    detached: true,
    windowsHide: true,
  });
  return { child, jailed: false, layers: ['permission model'], pid: () => child.pid };
}
