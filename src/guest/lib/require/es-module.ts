/** Links and evaluates an ES module, in the language's order: what it imports first, and a cycle only once. */
import type { Binding, EsModule, ImportedName, ModuleLinks } from '../../../protocol/modules.js';
import { bind, emptyNamespace, fill, type Module, type Reader, readerOf } from './module.js';

/** Looks for the export when it is first read, since those of a CommonJS module are not known before it has run. */
function bindLater(findReader: () => Reader): Binding {
  const binding = bind(() => {
    binding.get = findReader();
    return binding.get();
  });
  return binding;
}

export function esModule(steps: ReturnType<EsModule['start']>, find: (name: string) => Module): Module {
  const { requests, imports, passedOn, own } = steps.next().value as ModuleLinks;
  const readers = new Map(own);
  const others = new Map(passedOn);
  const namespace = Object.defineProperty(emptyNamespace(), '__esModule', { value: true, configurable: true });
  let requested: Module[] | undefined;
  let hasBegun = false;
  let failure: { thrown: unknown } | undefined;

  const at = (request: number): Module => requested?.[request] as Module;
  const stars = (): Module[] => requested?.filter((_module, index) => requests[index]?.isStar) ?? [];
  const readerFor = ([request, name]: ImportedName): Reader =>
    name === null ? () => at(request).namespace() : readerOf(at(request), `${requests[request]?.name}`, name);

  const module: Module = {
    link() {
      if (requested) return;
      try {
        requested = requests.map(({ name }) => find(name));
        for (const other of requested) other.link();
      } catch (thrown) {
        // A later run of a session may supply what is missing.
        requested = undefined;
        throw thrown;
      }
      steps.next(
        imports.map((name) => (name[1] === null ? at(name[0]).namespace() : bindLater(() => readerFor(name)))),
      );
    },
    evaluate() {
      if (failure) throw failure.thrown;
      if (hasBegun) return;
      module.link();
      hasBegun = true;
      try {
        fill(namespace, module);
        for (const other of requested ?? []) other.evaluate();
        for (const name of [...imports, ...others.values()]) readerFor(name);
        if (others.size > 0 || stars().length > 0) fill(namespace, module);
        steps.next();
      } catch (thrown) {
        failure = { thrown };
        throw thrown;
      }
    },
    exports: () => namespace,
    namespace: () => namespace,
    names(seen) {
      if (seen.has(module)) return [];
      seen.add(module);
      return [...readers.keys(), ...others.keys(), ...stars().flatMap((star) => star.names(seen))];
    },
    reader(name, seen) {
      const other = others.get(name);
      if (other) return other[1] === null ? readerFor(other) : at(other[0])?.reader(other[1], new Set());
      if (readers.has(name) || name === 'default' || seen.has(module)) return readers.get(name);
      seen.add(module);
      for (const star of stars()) {
        const read = star.reader(name, seen);
        if (read) return read;
      }
      return undefined;
    },
  };
  return module;
}
