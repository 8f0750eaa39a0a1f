import { platform } from './platform.js';

/** The callback form of a function that here always works at once. The callback comes after the caller has returned. */
export function later<Result>(callback: (error: unknown, result?: Result) => void, work: () => Result): void {
  const { queueMicrotask } = platform;
  try {
    const result = work();
    queueMicrotask(() => callback(null, result));
  } catch (thrown) {
    queueMicrotask(() => callback(thrown));
  }
}
