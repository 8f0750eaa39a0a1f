/** Hears when an isolate's queued turns have run, or it has stopped for good. */
import type { Heap, Isolate } from '../engine.js';

export class Drain {
  isPending = false;
  readonly #isolate: Isolate;
  readonly #onDrained: (heap: Heap | undefined) => void;
  #lastAsked = 0;

  /** `onDrained` gets no heap if the isolate has stopped. */
  constructor(isolate: Isolate, onDrained: (heap: Heap | undefined) => void) {
    this.#isolate = isolate;
    this.#onDrained = onDrained;
  }

  /** Only the latest asking is answered, since more turns were queued after the others. */
  ask(): void {
    const asked = ++this.#lastAsked;
    this.isPending = true;
    const answer = (heap?: Heap): void => {
      if (asked !== this.#lastAsked) return;
      this.isPending = false;
      this.#onDrained(heap);
    };
    this.#isolate.drain().then(answer, () => answer());
  }
}
