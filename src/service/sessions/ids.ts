/**
 * A session's id is `sess_MACHINE_START_SECRET`. A proxy routes by MACHINE. START is new each time that the service
 * starts, which is how it knows an id from before a restart, though it has kept nothing. SECRET is 128 random bits.
 */
import { randomBytes } from 'node:crypto';

const ID = /^sess_([a-z0-9-]+)_([0-9a-f]{8})_[0-9a-f]{32}$/;

export class SessionIds {
  readonly #machine: string;
  readonly #start = randomBytes(4).toString('hex');

  constructor(machine: string) {
    this.#machine = machine;
  }

  next(): string {
    return `sess_${this.#machine}_${this.#start}_${randomBytes(16).toString('hex')}`;
  }

  /** Why this process cannot have the session, if its id says so. */
  whyForeign(id: string): string | undefined {
    const [, machine, start] = ID.exec(id) ?? [];
    if (!machine) return undefined;
    if (machine !== this.#machine) return `belongs to the machine "${machine}", and this is "${this.#machine}"`;
    return start === this.#start ? undefined : 'was lost in a restart of the service, or belongs to another process';
  }
}
