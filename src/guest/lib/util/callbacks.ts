/** `util.promisify` and `util.callbackify`. */
import { callable, coded } from '../shared/errors.js';
import { platform } from '../shared/platform.js';

const CUSTOM = Symbol.for('nodejs.util.promisify.custom');

type Work = ((...args: unknown[]) => unknown) & { [CUSTOM]?: Work };

export function promisify(original: Work): Work {
  const custom = callable(original, 'original')[CUSTOM];
  if (custom) return callable(custom, 'util.promisify.custom');
  function promised(this: unknown, ...args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (error: unknown, value: unknown) => (error ? reject(error) : resolve(value)));
    });
  }
  Object.defineProperty(promised, CUSTOM, { value: promised, configurable: true });
  const { prototype: _prototype, ...properties } = Object.getOwnPropertyDescriptors(original) as PropertyDescriptorMap;
  return Object.defineProperties(promised, properties);
}

promisify.custom = CUSTOM;

function falsyRejection(reason: unknown): Error {
  const error = coded(new Error('Promise was rejected with falsy value'), 'ERR_FALSY_VALUE_REJECTION');
  return Object.assign(error, { reason });
}

export function callbackify(original: Work): Work {
  callable(original, 'original');
  return function (this: unknown, ...args: unknown[]): void {
    const callback = (callable(args.pop(), 'last argument') as Work).bind(this);
    // Outside the promise's chain, so that what the callback throws is not taken for a rejection.
    const { nextTick } = platform.process;
    (original.apply(this, args) as Promise<unknown>).then(
      (value) => nextTick(callback, null, value),
      (reason) => nextTick(callback, reason || falsyRejection(reason)),
    );
  };
}
