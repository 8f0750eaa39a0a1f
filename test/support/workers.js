import { readdirSync, readFileSync } from 'node:fs';

function read(path) {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

export function descendants(pid = process.pid) {
  const children = read(`/proc/${pid}/task/${pid}/children`).split(' ').filter(Boolean).map(Number);
  return children.flatMap((child) => [child, ...descendants(child)]);
}

/** The snippet workers that this process, or `pid`, has started. */
export const workerPids = (pid = process.pid) =>
  descendants(pid).filter((each) => /^[^\0]*node\0.*worker\/main\.cjs/s.test(read(`/proc/${each}/cmdline`)));

/** The CPU milliseconds that the kernel has counted for each of the workers' threads, by its id. */
export function workerThreadsCpuMs() {
  const counts = new Map();
  for (const pid of workerPids()) {
    for (const thread of readdirSync(`/proc/${pid}/task`)) {
      counts.set(thread, read(`/proc/${pid}/task/${thread}/schedstat`).split(' ')[0] / 1e6);
    }
  }
  return counts;
}

export const isAlive = (pid) => /^State:\s*[^Z\s]/m.test(read(`/proc/${pid}/status`));

export const residentMib = (pid, field = 'VmRSS') =>
  Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(read(`/proc/${pid}/status`))?.[1] ?? 0) / 1024;

export const environmentOf = (pid) => read(`/proc/${pid}/environ`).split('\0').filter(Boolean);

export const openDescriptors = (pid = process.pid) => readdirSync(`/proc/${pid}/fd`).length;

/** What this process's descendants hold, counting a page that several share once. */
export const childrenMib = () =>
  descendants().reduce(
    (sum, pid) => sum + Number(/^Pss:\s*(\d+)/m.exec(read(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0),
    0,
  ) / 1024;

/** Every process on the machine whose command line has this text. */
export const processesNaming = (text) =>
  readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && read(`/proc/${pid}/cmdline`).includes(text));
