/** Finds every object that all runs in a context share. It runs before any snippet, so built-ins can be trusted. */
import { isObject } from '../../protocol/primordials.js';
import { wrapped } from '../trip-wire.js';

function callSite(): unknown {
  const errors = Error as { prepareStackTrace?: unknown };
  const usual = errors.prepareStackTrace;
  errors.prepareStackTrace = (_error: unknown, sites: unknown[]) => sites[0];
  const site = new Error().stack;
  errors.prepareStackTrace = usual;
  return site;
}

/** Values that lead to the intrinsics which no property of the global object leads to. */
function samples(): unknown[] {
  const segments = new Intl.Segmenter().segment('');
  return [
    async () => {},
    function* () {},
    async function* () {},
    [].values(),
    new Map().values(),
    new Set().values(),
    ''[Symbol.iterator](),
    ''.matchAll(/(?:)/g),
    [].values().drop(0),
    Iterator.from({ next: () => ({ done: true, value: undefined }) }),
    segments,
    segments[Symbol.iterator](),
    callSite(),
    // An error's `stack` and a strict `arguments.callee` are own accessors, whose functions are shared.
    new Error(),
    (function () {
      // biome-ignore lint/complexity/noArguments: the object itself is the sample
      return arguments;
    })(),
  ];
}

export function findIntrinsics(): Set<object> {
  const found = new Set<object>([globalThis]);
  const add = (value: unknown): void => {
    if (isObject(value)) found.add(value);
  };
  const addParts = (object: object, withValues: boolean): void => {
    add(Reflect.getPrototypeOf(object));
    for (const key of Reflect.ownKeys(object)) {
      const descriptor = Reflect.getOwnPropertyDescriptor(object, key) as PropertyDescriptor;
      if (withValues) add(descriptor.value);
      add(descriptor.get);
      add(descriptor.set);
    }
  };
  for (const sample of samples()) addParts(sample as object, false);
  for (const object of found) {
    add(wrapped.get(object));
    addParts(object, true);
  }
  return found;
}
