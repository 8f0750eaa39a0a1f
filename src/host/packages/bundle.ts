/**
 * Bundles a package with all of its subpaths.
 *
 * A snippet evaluates a package anew in each run, so the usual import must be cheap; and `dayjs/plugin/utc` must find
 * the same `dayjs` as the snippet does. So the files that the package's main entry reaches are joined into one, file 0,
 * whose exports are a table of functions that each evaluate one of them. Every other file stays a module of its own,
 * which costs nothing until it is imported, and reaches the joined files through that table.
 */
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { build } from 'esbuild';
import { type BundledFile, fileName, writeBundle } from '../../protocol/package-bundle.js';
import { deferAndMinify } from './defer/main.js';
import {
  type BundleRequest,
  bundling,
  findImportGraph,
  type ImportGraph,
  isDisabled,
  isOnDisk,
  packageFolderOf,
  requireOf,
  transformOptions,
} from './import-graph.js';

export interface Bundled {
  text: string;
  /** Those that resolved. */
  subpaths: string[];
  /** The files and folders whose change would change it. */
  inputs: string[];
  /** Its own code loads machine code. */
  isNative: boolean;
}

/** Bundling may rename a class, and keeping names slows every load. Errors that take their name so need it. */
const READS_OWN_NAME = /this\.constructor\.name|new\.target\.name/;

const importsOf = ({ files }: ImportGraph, file: string) => files[file]?.imports ?? [];

/** The files that `from` reach, themselves included, without going through one in `except`. */
function reachable(graph: ImportGraph, from: Iterable<string>, except = new Set<string>()): Set<string> {
  const found = new Set(from);
  for (const file of found) {
    if (except.has(file)) continue;
    for (const { path, external } of importsOf(graph, file)) if (!external && isOnDisk(path)) found.add(path);
  }
  return found;
}

async function joinFiles(
  request: BundleRequest,
  graph: ImportGraph,
  all: Set<string>,
  table: string[],
): Promise<string> {
  const options = bundling(request, graph.standIns, `module.exports={${table}}`);
  const isAllEs = [...all].every((file) => graph.files[file]?.format !== 'cjs');
  const joined = async (keepNames: boolean): Promise<string> => {
    const banner = { js: isAllEs ? '"use strict";' : '' };
    const { outputFiles } = await build({ ...options, minifyWhitespace: false, keepNames, banner });
    return outputFiles[0]?.text ?? '';
  };
  const text = await joined(false);
  const originals = [...all].map((file) => readFileSync(resolve(request.installed.folder, file), 'utf8'));
  return deferAndMinify(READS_OWN_NAME.test(text) ? await joined(true) : text, originals);
}

/** File → its source, with its imports as they were written. */
async function transformFiles(
  request: BundleRequest,
  graph: ImportGraph,
  files: string[],
): Promise<Map<string, string>> {
  const { folder } = request.installed;
  const sources = new Map(graph.standIns);
  for (const file of files.filter((name) => name.endsWith('.json') && !sources.has(name)))
    sources.set(file, readFileSync(resolve(folder, file), 'utf8'));
  const code = files.filter((file) => !sources.has(file));
  const entryPoints = code.map((file, index) => ({ in: resolve(folder, file), out: `${index}` }));
  const { outputFiles } = await build({
    ...transformOptions(request),
    entryPoints,
    outdir: 'out',
    loader: { '.css': 'empty' },
  });
  for (const { path, text } of outputFiles) sources.set(code[Number.parseInt(basename(path), 10)] as string, text);
  return sources;
}

function inputsOf({ installed }: BundleRequest, files: Iterable<string>): string[] {
  const inputs = new Set([installed.modulesFolder, installed.folder, join(installed.folder, 'package.json')]);
  for (const file of files) {
    const path = resolve(installed.folder, file);
    inputs.add(path).add(dirname(path));
    const dependency = packageFolderOf(path);
    if (dependency) inputs.add(dirname(dependency)).add(join(dependency, 'package.json'));
  }
  return [...inputs];
}

export async function bundle(request: BundleRequest): Promise<Bundled> {
  const { name, folder } = request.installed;
  const graph = await findImportGraph(request);
  const main = graph.entries.get('');
  const joined = reachable(graph, main ? [main] : []);
  const listed = [...reachable(graph, graph.entries.values(), joined)];
  const numbers = new Map(listed.map((file, index) => [file, index + 1]));

  const table = listed.flatMap((file) =>
    joined.has(file) ? `${numbers.get(file)}:()=>${requireOf(request, file)}` : [],
  );
  const [joinedSource, sources] = await Promise.all([
    joinFiles(request, graph, joined, table),
    transformFiles(
      request,
      graph,
      listed.filter((file) => !joined.has(file)),
    ),
  ]);
  const fromTable = (file: string): string => `module.exports=require("${fileName(name, 0)}")[${numbers.get(file)}]()`;
  const emptyFile = listed.length + 1;

  function describe(file: string): BundledFile {
    const path = posix.join(name, file);
    if (joined.has(file)) return { path, imports: {}, source: fromTable(file), isGenerated: true };
    const imports = importsOf(graph, file).flatMap(({ path: target, original }) => {
      const number = isDisabled(target) ? emptyFile : numbers.get(target);
      return number ? [[original ?? target, fileName(name, number)]] : [];
    });
    return { path, imports: Object.fromEntries(imports), source: sources.get(file) ?? '' };
  }

  const files = [
    { path: posix.join(name, main ?? 'index.js'), imports: {}, source: joinedSource, isGenerated: true },
    ...listed.map(describe),
    { path: name, imports: {}, source: '' },
  ];
  const subpaths = Object.fromEntries(
    [...graph.entries].map(([subpath, file]) => [subpath, numbers.get(file) as number]),
  );
  const loadsAddon = (file: string): boolean =>
    !file.startsWith('..') && importsOf(graph, file).some(({ path }) => path.endsWith('.node'));
  const isBrowserBuild = request.platform === 'browser' && request.installed.manifest.browser !== undefined;
  return {
    text: writeBundle({ subpaths, files }),
    subpaths: [...graph.entries.keys()],
    inputs: inputsOf(request, [...joined, ...listed]),
    isNative: [...joined].some(loadsAddon) || (existsSync(join(folder, 'binding.gyp')) && !isBrowserBuild),
  };
}
