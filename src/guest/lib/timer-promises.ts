/** The module `timers/promises`. */
import type { AbortSignal } from './abort.js';
import { AbortError, invalidType } from './shared/errors.js';
import { timers } from './shared/platform.js';

type Options = { signal?: AbortSignal; ref?: boolean };
type Timer = ReturnType<ReturnType<typeof timers>['setTimeout']>;

/** Applies the options to a timer. The function that it returns ends the timer. */
function start(make: () => Timer, { signal, ref = true }: Options, onAbort: (error: Error) => void): () => void {
  if (signal !== undefined && !('aborted' in Object(signal))) {
    throw invalidType('options.signal', 'an instance of AbortSignal', signal);
  }
  if (signal?.aborted) throw new AbortError(signal.reason);
  const timer = make();
  if (!ref) timer.unref();
  const abort = (): void => {
    stop();
    onAbort(new AbortError(signal?.reason));
  };
  const stop = (): void => {
    timer.close();
    signal?.removeEventListener('abort', abort);
  };
  signal?.addEventListener('abort', abort);
  return stop;
}

function wait(make: (fire: () => void) => Timer, value: unknown, options: Options = {}): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const fire = (): void => {
      stop();
      resolve(value);
    };
    const stop = start(() => make(fire), options, reject);
  });
}

const after = (delay?: number, value?: unknown, options?: Options): Promise<unknown> =>
  wait((fire) => timers().setTimeout(fire, delay), value, options);

const soon = (value?: unknown, options?: Options): Promise<unknown> =>
  wait((fire) => timers().setImmediate(fire), value, options);

/** A tick that comes while the loop's body runs is not lost. */
async function* every(delay?: number, value?: unknown, options: Options = {}): AsyncGenerator<unknown> {
  let unread = 0;
  let waiting: PromiseWithResolvers<void> | undefined;
  const tick = (): void => {
    unread++;
    waiting?.resolve();
  };
  const stop = start(
    () => timers().setInterval(tick, delay),
    options,
    () => waiting?.resolve(),
  );
  try {
    while (!options.signal?.aborted) {
      waiting = Promise.withResolvers();
      if (unread === 0) await waiting.promise;
      for (; unread > 0; unread--) yield value;
    }
    throw new AbortError(options.signal.reason);
  } finally {
    stop();
  }
}

export default {
  setTimeout: after,
  setImmediate: soon,
  setInterval: every,
  scheduler: { wait: (delay: number, options?: Options) => after(delay, undefined, options), yield: () => soon() },
};
