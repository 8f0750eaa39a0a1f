/** Hears when an isolate's queued turns have run, or it has stopped for good. */
import type { Heap, Isolate } from './engine.js';

/** How long a guest may take to stop before it counts as stuck. */
const STOP_MS = 80;

export class Drain {
  isPending = false;
  readonly #isolate: Isolate;
  #onDrained: (heap: Heap | undefined) => void;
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

  /** For an isolate that was disposed of while an answer was pending. `then` is called once. */
  awaitStop(then: (hasStopped: boolean) => void): void {
    const patience = setTimeout(() => {
      this.#onDrained = () => {};
      then(false);
    }, STOP_MS);
    this.#onDrained = () => {
      clearTimeout(patience);
      then(true);
    };
  }
}
