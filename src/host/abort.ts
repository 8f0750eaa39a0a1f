/** Many runs may share one signal. Each signal gets one listener, so that Node warns of no leak. */
const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls `listener` when the signal aborts. Returns the function that stops listening. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const known = listeners.get(signal);
  const waiting = known ?? new Set();
  if (!known) {
    listeners.set(signal, waiting);
    signal.addEventListener(
      'abort',
      () => {
        for (const each of [...waiting]) each();
      },
      { once: true },
    );
  }
  waiting.add(listener);
  return () => waiting.delete(listener);
}
