/** Values that lead to the intrinsics which no property of the global object leads to. */

function callSite(): unknown {
  const errors = Error as { prepareStackTrace?: unknown };
  const usual = errors.prepareStackTrace;
  errors.prepareStackTrace = (_error: unknown, sites: unknown[]) => sites[0];
  const site = new Error().stack;
  errors.prepareStackTrace = usual;
  return site;
}

export function samples(): unknown[] {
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
