/** One launcher process, inside its back end. It forks jails, and hands us a socket to each. */
import { type ChildProcess, spawn } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { type Command, launcherSyscalls } from '../../jail/backends.js';
import { HOST_NAME } from '../../jail/bwrap.js';
import { seccompFilter } from '../../jail/seccomp.js';
import type { Step } from '../../jail/steps.js';
import { NAMESPACE_FLAGS } from '../../jail/syscalls.js';
import { USER_ID } from '../../jail/view.js';
import { PYTHON_REHEARSAL, type WarmPython } from '../../jail/warm.js';
import { RunJail } from './run-jail.js';

const START_MS = 60_000;
const STOP_MS = 2000;
const STDERR_KEPT = 2000;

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
    warm: warm ? [warm.env, warm.preload, PYTHON_REHEARSAL] : null,
  };
}

export class Launcher {
  /** Gives the top-level Python modules that it has loaded. Rejects with what it said if it could not start. */
  readonly ready: Promise<Set<string>>;
  readonly exited: Promise<void>;
  alive = true;
  readonly #child: ChildProcess;
  readonly #jails = new Map<number, RunJail>();
  #lastCell = 0;

  constructor({ argv, env, inputs, steps, id }: Command, warm?: WarmPython) {
    // The channel is descriptor 0, since firejail closes all above 2. Standard output is a pipe so that a warm
    // Python sets up sys.stdout as it would for the pipe that replaces it.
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
    let said = '';
    const pipes = (child.stdio?.slice(1) ?? []) as Socket[];
    for (const [index, pipe] of pipes.entries()) {
      pipe.on('error', () => {}).unref();
      if (index >= 2) pipe.end(inputs[index - 2] as string, () => pipe.destroy());
      else pipe.on('data', (data) => (said = (said + data).slice(-STDERR_KEPT)));
    }
    child.unref();
    child.channel?.unref();

    const tooSlow = setTimeout(() => child.kill('SIGKILL'), START_MS).unref();
    this.exited = new Promise((resolve) => {
      child.on('error', (error) => {
        said ||= error.message;
        if (child.pid === undefined) resolve();
      });
      // 'close' does not come after disconnect().
      child.on('exit', () => (child.stderr?.closed ? resolve() : child.stderr?.on('close', resolve)));
    });
    this.ready = new Promise((resolve, reject) => {
      child.on('message', (message: { jail: number; failure?: string; modules?: string[] }, handle) => {
        if (message.failure) return this.#jails.get(message.jail)?.orphan(message.failure);
        if (!message.modules) return this.#receive(message.jail, handle as Socket);
        clearTimeout(tooSlow);
        resolve(new Set(message.modules));
      });
      void this.exited.then(() => {
        clearTimeout(tooSlow);
        this.#gone();
        reject(new Error(said.trim().split('\n').at(-1) || `it ended with ${child.signalCode ?? child.exitCode}`));
      });
    });
    child.on('disconnect', () => this.#gone());
    this.#send(configuration(steps, warm));
  }

  #gone(): void {
    this.alive = false;
    for (const jail of [...this.#jails.values()]) jail.orphan();
  }

  /** After the configuration, a message is a jail's number and a signal for it, or 0 to make it. */
  #send(message: object): void {
    if (this.#child.connected) this.#child.send(message, () => {});
  }

  #receive(number: number, handle: Socket): void {
    const jail = this.#jails.get(number);
    if (jail) jail.receive(handle);
    else RunJail.discard(handle);
  }

  /** Call once `ready`. `setup` is the first message on the jail's own socket. */
  newJail(setup: Buffer, hasBridge: boolean): RunJail {
    const number = ++this.#lastCell;
    const jail = new RunJail(setup, hasBridge, {
      signal: (name) => this.#send([number, constants.signals[name]]),
      forget: () => this.#jails.delete(number),
    });
    this.#jails.set(number, jail);
    if (this.alive) this.#send([number, 0]);
    else jail.orphan();
    return jail;
  }

  /** The launcher exits when its channel closes, and its PID namespace takes every jail with it. */
  async close(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    const stuck = setTimeout(() => this.#child.kill('SIGKILL'), STOP_MS).unref();
    await this.exited;
    clearTimeout(stuck);
  }
}
