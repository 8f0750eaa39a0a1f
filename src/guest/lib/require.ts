/** `require` and `import`, over the `modules` option, then the packages, then the built-in modules. */
import { builtInModule, missingModule } from '../../protocol/built-in-modules.js';
import type { Binding, CommonJsModule, EsModule } from '../../protocol/modules.js';
import { packageNameOf } from '../../protocol/package-bundle.js';
import { commonJs } from './require/common-js.js';
import { esModule } from './require/es-module.js';
import { bind, type Module, readerOf } from './require/module.js';
import { packageGlobals } from './require/package-globals.js';

/** The snippet's own `module`. */
const main = { id: '.', exports: {} };
const supplied = new Map<string, Module>();
const packageFiles = new Map<string, Module>();
const libraries = new Map<string, Module>();

/** `./b` from the module `pkg/a` is `pkg/b`. */
function relativeTo(parent: string, name: string): string {
  const parts = parent.split('/').slice(0, -1);
  for (const part of name.split('/')) {
    if (part === '..') parts.pop();
    else if (part !== '.' && part !== '') parts.push(part);
  }
  return parts.join('/');
}

const isRelative = (name: string): boolean => /^\.\.?(\/|$)/.test(name);

function namesFor(name: string, parent: string): string[] {
  if (!isRelative(name)) return [name];
  const path = relativeTo(parent, name);
  const index = path ? `${path}/index` : 'index';
  // TypeScript has its authors write `./a.js` for `./a.ts`.
  const typeScript = [path.replace(/\.([cm]?)js$/, '.$1ts'), `${path}.ts`];
  const spellings = [path, `${path}.js`, `${path}.json`, ...typeScript, `${index}.js`, `${index}.ts`];
  return [...spellings, ...spellings.map((spelling) => `./${spelling}`)];
}

/** Finds what one file imports, and does not evaluate it. */
type Finder = (name: string) => Module;

/** How many modules are being evaluated, each for the one before. */
let depth = 0;

function evaluated(name: unknown, find: Finder): Module {
  if (typeof name !== 'string') throw new TypeError('The name of a module must be a string');
  depth++;
  try {
    const module = find(name);
    module.evaluate();
    return module;
  } finally {
    if (--depth === 0) libraryHost.loaded();
  }
}

function makeRequire(find: Finder): (name: unknown) => unknown {
  const require = (name: unknown): unknown => evaluated(name, find).exports();
  require.main = libraryHost.hasEntry() || libraryHost.miniapps ? undefined : main;
  return require;
}

function makeModule(id: string, compiled: CommonJsModule | EsModule, find: Finder): Module {
  const require = makeRequire(find);
  if (typeof compiled !== 'function') return esModule(compiled.start(require), find);
  return commonJs(id, (record) => Reflect.apply(compiled, record.exports, [record.exports, require, record]));
}

function findSupplied(id: string): Module | undefined {
  const compiled = libraryHost.module(id);
  if (compiled) supplied.set(id, makeModule(id, compiled, finderFrom(id)));
  return supplied.get(id);
}

/** Only packages can import it. */
const processModule = (): Module =>
  commonJs('process', (record) => {
    record.exports = packageGlobals.process;
  });

function findInPackages(name: string): Module | undefined {
  const known = packageFiles.get(name);
  const file = known ? undefined : libraryHost.packageFile(packageNameOf(name), name);
  if (!file) return known;
  const imports = new Map<string, string>(Object.entries(JSON.parse(file.imports)));
  // A name that the code computes is not among its imports. The `modules` option is never a package's to see.
  const find: Finder = (inner) => {
    const target = imports.get(inner) ?? (isRelative(inner) ? relativeTo(file.path, inner) : inner);
    return /^(?:node:)?process$/.test(target) ? processModule() : findOffered(target);
  };
  const scope = { node: packageGlobals, load: async (inner: unknown) => evaluated(inner, find).namespace() };
  const module = packageFiles.get(file.id) ?? makeModule(file.path, file.make(scope), find);
  packageFiles.set(file.id, module).set(name, module);
  return module;
}

function findBuiltIn(name: string): Module | undefined {
  const found = builtInModule(name, libraryHost.miniapps);
  if (!found) return undefined;
  const [library, exported] = found;
  const module =
    libraries.get(`${found}`) ??
    commonJs(name, (record) => {
      record.exports = libraryHost.library<Record<string, unknown>>(library)[exported];
    });
  libraries.set(`${found}`, module);
  return module;
}

function findOffered(name: string): Module {
  const module = findInPackages(name) ?? findBuiltIn(name);
  if (module) return module;
  throw missingModule(name, libraryHost.miniapps);
}

/** For one of the `modules` option, or with `''` for the snippet. */
function finderFrom(parent: string): Finder {
  return (name) => {
    for (const id of namesFor(name, parent)) {
      const module = supplied.get(id) ?? findSupplied(id);
      if (module) return module;
    }
    return findOffered(name);
  };
}

const { exports } = main;
const snippetRequire = makeRequire(finderFrom(''));

export { exports, main as module, snippetRequire as require };

export const importModule = (name: string, parent: string): object => evaluated(name, finderFrom(parent)).namespace();

/** For the prelude, which runs again in each run of a session. */
export function evaluateAnew(name: string): void {
  supplied.delete(name);
  evaluated(name, finderFrom(''));
}

export const bindExport = (name: string, exported: string): Binding =>
  bind(readerOf(evaluated(name, finderFrom('')), name, exported));
