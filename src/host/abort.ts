/** Many runs may share one signal. Each signal gets one listener, so that Node warns of no leak. */
const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/** A function of its own, so that the signal's listener does not keep the first caller's, and with it a whole run. */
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
