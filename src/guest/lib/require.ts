/** `require` and `import`, over the `modules` option and then the built-in modules. */
import { builtInModule, missingModule } from '../../protocol/built-in-modules.js';
import type { Binding } from '../../protocol/modules.js';
import { commonJs } from './require/common-js.js';
import { esModule } from './require/es-module.js';
import { bind, type Module, readerOf } from './require/module.js';

const supplied = new Map<string, Module>();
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

function namesFor(name: string, parent: string): string[] {
  if (!/^\.\.?(\/|$)/.test(name)) return [name];
  const path = relativeTo(parent, name);
  const spellings = [path, `${path}.js`, `${path}.json`, path ? `${path}/index.js` : 'index.js'];
  return [...spellings, ...spellings.map((spelling) => `./${spelling}`)];
}

function findSupplied(id: string): Module | undefined {
  const compiled = kernel.module(id);
  if (!compiled) return undefined;
  const require = (name: unknown): unknown => evaluated(name, id).exports();
  const module =
    typeof compiled === 'function'
      ? commonJs(id, (record) => Reflect.apply(compiled, record.exports, [record.exports, require, record]))
      : esModule(compiled.start(require), (name) => find(name, id));
  supplied.set(id, module);
  return module;
}

function findBuiltIn(name: string): Module | undefined {
  const found = builtInModule(name, kernel.miniapps);
  if (!found) return undefined;
  const [library, exported] = found;
  const module =
    libraries.get(`${found}`) ??
    commonJs(name, (record) => {
      record.exports = kernel.library<Record<string, unknown>>(library)[exported];
    });
  libraries.set(`${found}`, module);
  return module;
}

/** Does not evaluate it. */
function find(name: string, parent: string): Module {
  for (const id of namesFor(name, parent)) {
    const module = supplied.get(id) ?? findSupplied(id);
    if (module) return module;
  }
  const module = findBuiltIn(name);
  if (module) return module;
  throw missingModule(name, kernel.miniapps);
}

function evaluated(name: unknown, parent: string): Module {
  if (typeof name !== 'string') throw new TypeError('The name of a module must be a string');
  const module = find(name, parent);
  module.evaluate();
  return module;
}

const requireModule = (name: unknown): unknown => evaluated(name, '').exports();

export { requireModule as require };

export const importModule = (name: string, parent: string): object => evaluated(name, parent).namespace();

export const bindExport = (name: string, exported: string): Binding =>
  bind(readerOf(evaluated(name, ''), name, exported));
