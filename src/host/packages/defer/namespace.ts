/** This file's one function runs in the guest. Its text is copied into a bundle, so it may use nothing from outside. */

type MakeNamespace = (names: string[], read: (index: number) => unknown, isForRequire?: boolean) => object;

/**
 * Gives a function that makes a module's namespace as esbuild's helpers would: an object with a getter for each export,
 * and for `require` also `__esModule`. Defining hundreds of getters takes longer than the rest of most runs, so a large
 * namespace is a proxy that defines each when it is first asked for.
 */
export function namespaceMaker(global: typeof globalThis): MakeNamespace {
  const MOST_NAMES_WITHOUT_PROXY = 16;
  const MOST_TRAPPED_READS = 500;
  // The package may have a top-level `Proxy` or `Reflect` of its own.
  const { Proxy: NativeProxy, Reflect: reflect } = global;
  const { create, defineProperty, hasOwn } = global.Object;

  return (names, read, isForRequire) => {
    const target = isForRequire ? defineProperty({}, '__esModule', { value: true }) : {};
    const define = (key: string | symbol): void => {
      const index = hasOwn(target, key) ? -1 : names.indexOf(key as string);
      if (index >= 0) defineProperty(target, key, { get: () => read(index), enumerable: true });
    };
    const defineAll = (): void => names.forEach(define);
    if (names.length <= MOST_NAMES_WITHOUT_PROXY) {
      defineAll();
      return target;
    }

    let reads = 0;
    const defining = (operation: (target: object, key: string | symbol, ...rest: never[]) => unknown) =>
      ((_: object, key: string | symbol, ...rest: never[]) => {
        define(key);
        return operation(target, key, ...rest);
      }) as never;
    const traps: ProxyHandler<object> & { __proto__: null } = {
      __proto__: null,
      get(_, key, receiver) {
        // A loop is reading it, and that is quicker with no trap.
        if (++reads === MOST_TRAPPED_READS) {
          defineAll();
          traps.get = undefined;
        }
        define(key);
        return reflect.get(target, key, receiver);
      },
      has: defining(reflect.has),
      set: defining(reflect.set),
      getOwnPropertyDescriptor: defining(reflect.getOwnPropertyDescriptor),
      defineProperty: defining(reflect.defineProperty),
      deleteProperty: defining(reflect.deleteProperty),
      preventExtensions() {
        defineAll();
        return reflect.preventExtensions(target);
      },
      // The target has the exports in the order in which they were asked for.
      ownKeys() {
        defineAll();
        const ordered = create(null);
        if (isForRequire) ordered.__esModule = true;
        for (const key of [...names, ...reflect.ownKeys(target)]) ordered[key] = true;
        return reflect.ownKeys(ordered);
      },
    };
    return new NativeProxy(target, traps);
  };
}
