/** Aborts at the first Ctrl-C or SIGTERM. The same signal a second time has its usual effect, and ends the process. */
export function interruptSignal(): AbortSignal {
  const interrupt = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort());
  return interrupt.signal;
}
