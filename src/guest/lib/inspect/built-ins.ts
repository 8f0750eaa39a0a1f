/** The global object, as the inspector sees it: the engine's own names, without the snippet's or the injected ones. */

// QuickJS has no Atomics, and the inspector copies its methods without looking or ever using them.
export const builtIns: Record<string, unknown> = { Atomics: {} };

for (const name of Object.getOwnPropertyNames(global)) {
  const { value, enumerable } = Object.getOwnPropertyDescriptor(global, name) as PropertyDescriptor;
  if (value && !enumerable) builtIns[name] ??= value;
}
builtIns.globalThis = builtIns;

/** Past this length, the inspector does not look for named properties among a list's items. */
const MAX_SEARCHED_ITEMS = 10_000;

// It would describe every item to find them: seconds and gigabytes, to show the first hundred of a long list.
builtIns.Object = Object.defineProperties((value: unknown) => Object(value), {
  ...Object.getOwnPropertyDescriptors(Object),
  getOwnPropertyDescriptors: {
    value: (list: unknown[]) => (list.length > MAX_SEARCHED_ITEMS ? {} : Object.getOwnPropertyDescriptors(list)),
  },
});

/** The bundler swaps the two names: see scripts/bundles/libraries.mjs. */
declare const global: object;
