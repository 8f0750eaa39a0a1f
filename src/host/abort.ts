/** Many runs may share one signal. Each signal gets one listener, so that Node warns of no leak. */
const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * This is a separate function so that the listener's closure does not capture the first caller's `listener`, which
 * would keep that caller's whole run alive for as long as the signal lives.
 */
function listenTo(signal: AbortSignal): Set<() => void> {
  const waiting = new Set<() => void>();
  listeners.set(signal, waiting);
  signal.addEventListener(
    'abort',
    () => {
      for (const each of [...waiting]) each();
    },
    { once: true },
  );
  return waiting;
}

/** Calls `listener` when the signal aborts. Returns the function that stops listening. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const waiting = listeners.get(signal) ?? listenTo(signal);
  waiting.add(listener);
  return () => waiting.delete(listener);
}
