/** Starts a worker with none of the host's descriptors. */
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, existsSync, openSync, readdirSync, readFileSync } from 'node:fs';

const FD_INFO = '/proc/self/fdinfo';
const O_CLOEXEC = 0o2000000;

function survivesExec(fd: number): boolean {
  const path = `${FD_INFO}/${fd}`;
  // The listing's own descriptor has gone, and a first error takes Node milliseconds to make.
  if (!existsSync(path)) return false;
  try {
    const flags = /^flags:\s(\d+)/m.exec(readFileSync(path, 'latin1'))?.[1] ?? '0';
    return !(Number.parseInt(flags, 8) & O_CLOEXEC);
  } catch {
    return false;
  }
}

/** Descriptors that the host inherited, and that neither Node nor bubblewrap would close. */
const inheritedDescriptors = (): number[] =>
  (existsSync(FD_INFO) ? readdirSync(FD_INFO) : []).map(Number).filter((fd) => fd > 2 && survivesExec(fd));

let inherited: number[] | undefined;

/** The first descriptors are pipes, and /dev/null takes the place of anything else that it would be left with. */
export function spawnClean(program: string, args: string[], env: Record<string, string>, pipes: number): ChildProcess {
  inherited ??= inheritedDescriptors();
  const nothing = inherited.length > 0 ? openSync('/dev/null', 'r') : undefined;
  const stdio = new Array<'pipe' | 'ignore' | number | undefined>(Math.max(pipes - 1, ...inherited) + 1).fill('ignore');
  for (const fd of inherited) stdio[fd] = nothing;
  stdio.fill('pipe', 0, pipes);
  try {
    // Ctrl-C in a terminal is for the host, which may want to finish its runs.
    return spawn(program, args, { env, cwd: '/', stdio, detached: true, windowsHide: true });
  } finally {
    if (nothing !== undefined) closeSync(nothing);
  }
}
