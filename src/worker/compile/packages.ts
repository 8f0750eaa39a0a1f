/** Gets the code of a run's packages. Each file is compiled once in a worker, when a guest first asks for it. */
import type { Fault } from '../../protocol/compiled-code.js';
import { type Bundle, type BundledFile, fileName, packageNameOf, readBundle } from '../../protocol/package-bundle.js';
import type { Run } from '../run.js';
import type { Source } from '../sources.js';
import { grant, LOADING_PACKAGE } from './allowance.js';
import { JAVASCRIPT, parseBounded } from './bounded-parse.js';
import { asCommonJs, asModule } from './compiled.js';

/** What Node tries after a path that names no file. */
const ENDINGS = ['', '.js', '.json', '/index.js', '/index.json'];

const bundles = new WeakMap<Source, Bundle>();
const compiledFiles = new WeakMap<BundledFile, string>();

function open(run: Run, source: Source): Bundle {
  const endGrant = grant(run, LOADING_PACKAGE, 0);
  const bundle = readBundle(source.text);
  bundles.set(source, bundle);
  endGrant();
  return bundle;
}

function numberOf({ subpaths }: Bundle, subpath: string): number | undefined {
  if (subpath.startsWith('/#')) return Number(subpath.slice(2));
  const path = subpath.replace(/\/$/, '');
  const found = ENDINGS.map((ending) => path + ending).find((each) => Object.hasOwn(subpaths, each));
  return found === undefined ? undefined : subpaths[found];
}

/** The text of a CompiledPackageFile. */
export function packageFileCode(run: Run, untrustedSpecifier: string): string | Promise<string> {
  const name = packageNameOf(untrustedSpecifier);
  const source = run.packageSources[run.packages.findIndex(([offered]) => offered === name)];
  if (!source) throw new Error('No such package');
  const bundle = bundles.get(source) ?? open(run, source);
  const number = numberOf(bundle, untrustedSpecifier.slice(name.length)) ?? -1;
  const file = bundle.files[number];
  if (!file) throw Object.assign(new Error(`Cannot find module '${untrustedSpecifier}'`), { code: 'MODULE_NOT_FOUND' });

  const accept = (compiled: string | Fault): string => {
    if (typeof compiled !== 'string') throw new SyntaxError(`${compiled.message} (${file.path})`);
    const fields = JSON.stringify({
      id: fileName(name, number),
      path: file.path,
      imports: JSON.stringify(file.imports),
    });
    const code = `(${fields.slice(0, -1)},module:${compiled}})`;
    compiledFiles.set(file, code);
    return code;
  };
  grant(run, LOADING_PACKAGE, file.source.length);
  const known = compiledFiles.get(file);
  if (known) return known;
  if (file.isGenerated) return accept(asModule(asCommonJs(file.source), [], null));
  const compiled = parseBounded<string | Fault>(run, JAVASCRIPT, 'module', file.source);
  return compiled instanceof Promise ? compiled.then(accept) : accept(compiled);
}
