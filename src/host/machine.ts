/** The memory and the cores that this process may use: the machine's, or less where a container says so. */
import { readFileSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { posix } from 'node:path';

/** Gives a file's text, or '' if there is no such file. */
type Read = (path: string) => string;

export interface Resources {
  memoryBytes: number;
  cores: number;
}

/**
 * The folders whose limits on `controller` bind this process: its own cgroup and each one above it. A container may see
 * only the top of that chain, which is then its own cgroup, so a folder that is not there sets no limit.
 */
function cgroupFolders(read: Read, controller: 'memory' | 'cpu'): string[] {
  const folders: string[] = [];
  for (const [, controllers = '', path = ''] of read('/proc/self/cgroup').matchAll(/^\d+:([^:\n]*):(\/.*)$/gm)) {
    const isVersion2 = controllers === '';
    if (!isVersion2 && !controllers.split(',').includes(controller)) continue;
    const names = path.split('/').filter((name) => name !== '' && name !== '..');
    for (let depth = 0; depth <= names.length; depth++) {
      folders.push(posix.join('/sys/fs/cgroup', isVersion2 ? '' : controller, ...names.slice(0, depth)));
    }
  }
  return folders;
}

/** A cgroup writes "no limit" as `max` or -1. */
const lowest = (limits: number[]): number => Math.min(...limits.filter((limit) => limit > 0));

/** Each is Infinity where no cgroup sets a limit. Node's own readings miss a parent's limits, and on Node 20 the quota. */
export function containerLimits(read: Read): Resources {
  const memory = cgroupFolders(read, 'memory').map((folder) =>
    Number(read(`${folder}/memory.max`) || read(`${folder}/memory.limit_in_bytes`)),
  );
  const cores = cgroupFolders(read, 'cpu').map((folder) => {
    const share =
      read(`${folder}/cpu.max`) || `${read(`${folder}/cpu.cfs_quota_us`)} ${read(`${folder}/cpu.cfs_period_us`)}`;
    const [quota, period] = share.trim().split(/\s+/);
    return Math.ceil(Number(quota) / Number(period));
  });
  return { memoryBytes: lowest(memory), cores: lowest(cores) };
}

function readIfThere(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

let resources: Resources | undefined;

export function machine(): Resources {
  if (!resources) {
    const { memoryBytes, cores } = containerLimits(readIfThere);
    resources = { memoryBytes: Math.min(memoryBytes, totalmem()), cores: Math.min(cores, availableParallelism()) };
  }
  return resources;
}
