/** One launcher process, inside its back end. It forks jails, and hands us a socket to each. Its end is server.py. */
import { type ChildProcess, spawn } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { type Command, launcherSyscalls } from '../../jail/backends.js';
import { HOST_NAME } from '../../jail/bwrap.js';
import { seccompFilter } from '../../jail/seccomp.js';
import type { Step } from '../../jail/steps.js';
import { NAMESPACE_FLAGS } from '../../jail/syscalls.js';
import { USER_ID } from '../../jail/view.js';
import { PYTHON_REHEARSAL, type WarmPython } from '../../jail/warm.js';
import type { Failure } from './frames.js';
import { RunJail } from './run-jail.js';

const START_MS = 60_000;
const STOP_MS = 2000;
const STDERR_KEPT = 2000;

/** What a launcher says of itself once it can build jails. */
export interface Readiness {
  /** The top-level Python modules that it has loaded. */
  modules: string[];
  /** Whether this Node takes sockets from it: see node_ipc.py. If not, it can build one jail, with no network. */
  canHandOver: boolean;
  residentBytes: number;
}

export class LauncherError extends Error implements Failure {
  readonly step: Failure['step'];

  constructor({ step, message }: Failure) {
    super(message);
    this.step = step;
  }
}

/** The first message on a jail's own socket, and whether it asks for a bridge to the gateway. */
export type Setup = [message: Buffer, hasBridge: boolean];

function configuration(steps: Step[], warm: WarmPython | undefined): object {
  const namespaces = ['mnt', 'pid', 'net', 'ipc', 'uts'].map((name) => [name, readlinkSync(`/proc/self/ns/${name}`)]);
  return {
    hostNamespaces: Object.fromEntries(namespaces),
    steps,
    namespaces: NAMESPACE_FLAGS,
    hostName: HOST_NAME,
    user: USER_ID,
    syscalls: launcherSyscalls(),
    filter: seccompFilter(process.arch, true).toString('hex'),
    filterWithoutReports: seccompFilter(process.arch, true, false).toString('hex'),
    warm: warm && { ...warm, rehearsal: PYTHON_REHEARSAL },
  };
}

export class Launcher {
  /** Rejects with a LauncherError if it could not start. */
  readonly ready: Promise<Readiness>;
  /** Resolves when none of its processes is left. */
  readonly exited: Promise<void>;
  #state: 'starting' | 'ready' | 'gone' = 'starting';
  #readiness: Readiness | undefined;
  #failure: Failure | undefined;
  #stderr = '';
  readonly #child: ChildProcess;
  readonly #jails = new Map<number, RunJail>();
  #lastJail = 0;

  constructor({ argv, env, inputs, steps, id }: Command, warm?: WarmPython) {
    // firejail closes all descriptors above 2. So sockets come over descriptor 0, and messages go both ways over 1.
    const child = spawn(argv[0] as string, argv.slice(1), {
      env,
      uid: id,
      gid: id,
      cwd: '/',
      // Ctrl-C in a terminal is for the host, which may want to finish its runs.
      detached: true,
      stdio: ['ipc', 'pipe', 'pipe', ...inputs.map(() => 'pipe' as const)],
    });
    this.#child = child;
    child.unref();
    child.channel?.unref();
    this.exited = new Promise((resolve) => {
      child.on('error', ({ message }) => {
        if (child.pid !== undefined) return;
        this.#failure = { step: 'spawn', message };
        resolve();
      });
      // Every process of the back end holds these two, so they close only when the last has gone.
      const closing = [child.stdout, child.stderr].map((pipe) => new Promise((closed) => pipe?.on('close', closed)));
      child.on('exit', () => Promise.all(closing).then(() => resolve()));
    });
    this.ready = new Promise((resolve, reject) => {
      const tooSlow = setTimeout(() => this.#kill(), START_MS).unref();
      void this.exited.then(() => {
        clearTimeout(tooSlow);
        this.#onGone();
        const message = this.#stderr.trim().split('\n').at(-1) || `it ended with ${child.signalCode ?? child.exitCode}`;
        reject(new LauncherError(this.#failure ?? { step: 'launcher', message }));
      });
      if (child.pid === undefined) return;
      this.#connect(inputs, (readiness) => {
        clearTimeout(tooSlow);
        resolve(readiness);
      });
      this.#send(configuration(steps, warm));
    });
  }

  get isAlive(): boolean {
    return this.#state !== 'gone';
  }

  #connect(inputs: string[], onReady: (readiness: Readiness) => void): void {
    const child = this.#child;
    const [control, stderr, ...files] = child.stdio.slice(1) as [Socket, Socket, ...Socket[]];
    for (const pipe of [control, stderr, ...files]) pipe.on('error', () => {}).unref();
    for (const [index, pipe] of files.entries()) pipe.end(inputs[index] as string, () => pipe.destroy());
    stderr.on('data', (data) => (this.#stderr = (this.#stderr + data).slice(-STDERR_KEPT)));

    const lines = createInterface({ input: control }).on('error', () => {});
    lines.on('line', (line) => {
      // Before the launcher has taken over its standard output, an interpreter's start-up files may print there.
      const { ready, jail, failure } = parseLine(line);
      if (jail) this.#jails.get(jail)?.orphan(failure);
      else if (failure) this.#failure = failure;
      else if (ready && this.#state === 'starting') {
        [this.#state, this.#readiness] = ['ready', ready];
        onReady(ready);
      }
    });
    child.on('message', ({ jail }: { jail: number }, handle: Socket) => {
      const receiver = this.#jails.get(jail);
      if (receiver) receiver.receive(handle);
      else RunJail.discard(handle);
    });
    control.on('end', () => this.#onGone());
    // A sample of how this Node sends a socket, which the launcher compares with its own way.
    child.send({ jail: 0 }, control, { keepOpen: true }, () => {});
  }

  #onGone(): void {
    this.#state = 'gone';
    for (const jail of [...this.#jails.values()]) jail.orphan(this.#failure);
  }

  #send(message: object): void {
    const control = this.#child.stdout as Socket | null;
    if (control?.writable) control.write(`${JSON.stringify(message)}\n`);
  }

  #register([setup, hasBridge]: Setup): [number, RunJail] {
    const number = ++this.#lastJail;
    const jail = new RunJail(setup, hasBridge, {
      signal: (name) => this.#send(['signal', number, constants.signals[name]]),
      forget: () => this.#jails.delete(number),
    });
    this.#jails.set(number, jail);
    if (!this.isAlive) jail.orphan();
    return [number, jail];
  }

  /** Call it once `ready`. */
  newJail(setup: Setup): RunJail {
    const [number, jail] = this.#register(setup);
    if (!jail.closed && !this.#readiness?.canHandOver) {
      jail.receive((this.#child.stderr as Socket).removeAllListeners('data'));
    }
    this.#send(['build', number]);
    return jail;
  }

  /** Two jails, in each of which standard output is a pipe to the other's standard input. */
  newJoinedJails(first: Setup, second: Setup): [RunJail, RunJail] {
    const [[firstNumber, firstJail], [secondNumber, secondJail]] = [this.#register(first), this.#register(second)];
    this.#send(['join', firstNumber, secondNumber]);
    return [firstJail, secondJail];
  }

  /** The whole group, since bubblewrap's second process outlives the first if that dies while it is still starting. */
  #kill(): void {
    try {
      process.kill(-(this.#child.pid as number), 'SIGKILL');
    } catch {
      // None of the group is left.
    }
  }

  /** The launcher exits when its messages end, and its PID namespace takes every jail with it. */
  async close(): Promise<void> {
    this.#state = 'gone';
    (this.#child.stdout as Socket | null)?.end();
    const stuck = setTimeout(() => this.#kill(), STOP_MS).unref();
    await this.exited;
    clearTimeout(stuck);
  }
}

function parseLine(line: string): { ready?: Readiness; jail?: number; failure?: Failure } {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}
