/** Reads a run's values in the order in which they came. A long one is read in slices, between the host's other work. */
import { lengthOf, type Wire } from '../../protocol/value/format.js';
import { TimeSlicer } from '../time-slicer.js';

/** A value up to this long is read at once. One read of a pipe cannot bring enough of them to hold up the host. */
const SHORT_LENGTH = 4096;

export class DecodeQueue {
  /** The size of the wires that wait, or are being read. */
  backlog = 0;
  #last: Promise<void> | undefined;
  #slicer: TimeSlicer | undefined;
  #isStopped = false;

  /** Takes `steps`, which read `wire` and must not throw. Gives a promise unless they are over already. */
  add(wire: Wire, steps: Iterator<void, void>): Promise<void> | undefined {
    const length = lengthOf(wire);
    if (this.backlog === 0 && length <= SHORT_LENGTH) {
      while (!steps.next().done);
      return undefined;
    }
    // An empty wire counts too, so that nothing overtakes it.
    this.backlog += length + 1;
    this.#last = this.#take(steps, this.#last).then(() => {
      this.backlog -= length + 1;
    });
    return this.#last;
  }

  /** Drops what has not been read. */
  stop(): void {
    this.#isStopped = true;
  }

  async #take(steps: Iterator<void, void>, earlier: Promise<void> | undefined): Promise<void> {
    await earlier;
    this.#slicer ??= new TimeSlicer();
    while (!(await this.#slicer.run(() => this.#isStopped || steps.next().done)));
  }
}
