/** Finds every object that all runs in a context share. It runs before any snippet, so built-ins can be trusted. */
import { getOwnPropertyDescriptor, getPrototypeOf, isObject, ownKeys } from '../../protocol/primordials.js';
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

export type Descriptors = (PropertyDescriptor & { enumerable: boolean })[];

/** Calls `visit` once for each. This runs cold in every context that is recycled, so it reads each property only once. */
export function findIntrinsics(visit: (object: object, keys: PropertyKey[], descriptors: Descriptors) => void): void {
  const found = new Set<object>([globalThis]);
  const add = (value: unknown): void => {
    if (isObject(value)) found.add(value);
  };
  const follow = (object: object, isIntrinsic: boolean): void => {
    add(getPrototypeOf(object));
    const keys = ownKeys(object);
    const descriptors = new Array(keys.length) as Descriptors;
    for (let i = 0; i < keys.length; i++) {
      const descriptor = getOwnPropertyDescriptor(object, keys[i] as PropertyKey) as Descriptors[number];
      descriptors[i] = descriptor;
      if (descriptor.writable === undefined) {
        add(descriptor.get);
        add(descriptor.set);
      } else if (isIntrinsic) add(descriptor.value);
    }
    if (isIntrinsic) visit(object, keys, descriptors);
  };
  for (const sample of samples()) follow(sample as object, false);
  found.forEach((object) => {
    add(wrapped.get(object));
    follow(object, true);
  });
}
