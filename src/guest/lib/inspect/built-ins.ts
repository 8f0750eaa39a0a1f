/** The global object, as the inspector sees it: the engine's own names, without the snippet's or the injected ones. */

// QuickJS has no Atomics, and the inspector copies its methods without looking or ever using them.
export const builtIns: Record<string, unknown> = { Atomics: {} };

for (const name of Object.getOwnPropertyNames(global)) {
  const { value, enumerable } = Object.getOwnPropertyDescriptor(global, name) as PropertyDescriptor;
  if (value && !enumerable) builtIns[name] ??= value;
}
builtIns.globalThis = builtIns;

/** The bundler swaps the two names: see scripts/bundles/libraries.mjs. */
declare const global: object;
