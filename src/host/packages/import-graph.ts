/** Has esbuild find a package's files, and what each of them imports. */
import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, relative, resolve, sep } from 'node:path';
import { type BuildFailure, type BuildOptions, build, type Metafile, type Plugin, type ResolveResult } from 'esbuild';
import { builtInModule } from '../../protocol/built-in-modules.js';
import { SCOPE } from '../../protocol/compiled-code.js';
import { packageNameOf } from '../../protocol/package-bundle.js';
import type { InstalledPackage } from './installed.js';
import { listSubpaths } from './subpaths.js';

export interface BundleRequest {
  installed: InstalledPackage;
  /** Which of the package's builds to take: see `platformsOf` in prepare.ts. */
  platform: 'node' | 'node-without-files' | 'browser';
  /** Name → folder, for other offered packages that this one imports. It must use the copy that the snippet does. */
  shared: Record<string, string>;
}

export interface ImportGraph {
  /** Subpath → file. Files are named as esbuild names them, by their path from the package's folder. */
  entries: Map<string, string>;
  files: Metafile['inputs'];
  /** What stands in for each file that does not compile. */
  standIns: Map<string, string>;
}

/** esbuild's name for a module that the `browser` field turns off. */
export const isDisabled = (file: string): boolean => file.startsWith('(disabled):');

/** Not so a disabled module, one of `shared`, esbuild's own runtime, or its table for a computed `require`. */
export const isOnDisk = (file: string): boolean => !isDisabled(file) && !/^shared:|^<|\*/.test(file);

/** The folder of the installed package that holds a path. */
export const packageFolderOf = (path: string): string | undefined =>
  /.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(path)?.[0];

/** A package in the host's own workspace may offer its TypeScript. */
const IS_CODE = /\.(?:[cm]?js|json)$|(?<!\.d)\.[cm]?ts$/;

/** What all of a package's code is compiled with. */
export function transformOptions({ platform }: BundleRequest) {
  const hiddenProcess = `${SCOPE}.node.${platform === 'node-without-files' ? 'nodeProcess' : 'process'}`;
  return {
    logLevel: 'silent',
    write: false,
    tsconfigRaw: {},
    legalComments: 'none',
    minifyWhitespace: true,
    minifySyntax: true,
    // A snippet has no `process`, and its own `var URL` or `var Buffer` is a global that a package must not see.
    define: {
      process: hiddenProcess,
      'globalThis.process': hiddenProcess,
      'global.process': hiddenProcess,
      Buffer: `${SCOPE}.node.Buffer`,
      URL: `${SCOPE}.node.URL`,
      __dirname: '"/"',
      __filename: '"/index.js"',
      'import.meta': '{"url":"file:///index.js"}',
    },
  } as const satisfies BuildOptions;
}

/** An import that cannot be bundled is left to the guest's `require`, which gives it or throws as Node's would. */
function leaveToGuest({ shared, platform }: BundleRequest): Plugin {
  return {
    name: 'leave to guest',
    setup(bundler) {
      // Resolving is slow, and the files of one package all get the same answer.
      const answers = new Map<string, Promise<ResolveResult>>();
      bundler.onResolve({ filter: /\.node$/ }, ({ path }) => ({ path, external: true }));
      bundler.onResolve({ filter: /^[^./]/ }, async ({ path, kind, importer, resolveDir, namespace, pluginData }) => {
        if (pluginData) return undefined;
        if (namespace === 'shared' || (isBuiltin(path) && builtInModule(path, false))) return { path, external: true };
        if (platform === 'node-without-files' && /^(?:node:)?fs$/.test(path)) return { path, namespace: '(disabled)' };
        const question = `${kind} ${path} ${packageFolderOf(resolveDir) ?? resolveDir}`;
        const answer =
          answers.get(question) ?? bundler.resolve(path, { kind, importer, resolveDir, pluginData: 'nested' });
        answers.set(question, answer);
        const found = await answer;
        if (found.errors.length > 0) return { path, external: true };
        const name = packageNameOf(path);
        if (!Object.hasOwn(shared, name) || !found.path.startsWith(`${shared[name]}${sep}`)) return undefined;
        return kind === 'import-statement' ? { path, namespace: 'shared' } : { path, external: true };
      });
      bundler.onLoad({ filter: /./, namespace: '(disabled)' }, () => ({ contents: 'module.exports = {}' }));
      // esbuild takes an external module for CommonJS, whose default export is the whole module. This lets it choose.
      bundler.onLoad({ filter: /./, namespace: 'shared' }, ({ path }) => ({
        contents: `export * from ${JSON.stringify(path)}; export { default } from ${JSON.stringify(path)}`,
      }));
    },
  };
}

/** The options that bundle `contents` as if it were a file of the package. */
export function bundling(request: BundleRequest, standIns: ImportGraph['standIns'], contents: string) {
  const { folder, modulesFolder } = request.installed;
  const replaceBroken: Plugin = {
    name: 'replace broken files',
    setup(bundler) {
      if (standIns.size === 0) return;
      bundler.onLoad({ filter: /./, namespace: 'file' }, ({ path }) => {
        const standIn = standIns.get(nameOf(folder, path));
        return standIn ? { contents: standIn } : undefined;
      });
    },
  };
  return {
    ...transformOptions(request),
    stdin: { contents, resolveDir: folder },
    absWorkingDir: folder,
    nodePaths: [modulesFolder],
    bundle: true,
    format: 'cjs',
    platform: request.platform === 'browser' ? 'browser' : 'node',
    // A build for web workers, where there is one, is the browser's without the DOM.
    conditions: request.platform === 'browser' ? ['worker'] : [],
    mainFields: request.platform === 'browser' ? ['browser', 'main', 'module'] : ['main', 'module'],
    loader: { '.css': 'empty' },
    supported: { 'dynamic-import': false },
    plugins: [leaveToGuest(request), replaceBroken],
  } satisfies BuildOptions;
}

const nameOf = (folder: string, path: string): string => relative(folder, path).replaceAll(sep, '/');

/**
 * A package often has two builds, and one copy must serve both `require` and `import`. Its CommonJS build can stand
 * for either. But where that was only compiled from the ES build, both have the same shape, and the ES build is far
 * quicker to load once it is bundled.
 */
function isCompiledFromEs(file: string): boolean {
  const text = readFileSync(file, 'utf8');
  return text.includes('__esModule') && !/\bmodule(?:\.exports|\[['"]exports['"]\])\s*=[^=]/.test(text);
}

/** Subpath → file, for those that resolve. One build answers for all, where each call of `resolve` reads folders anew. */
async function resolveAll(request: BundleRequest, subpaths: string[], how: 'require' | 'import') {
  const { name, modulesFolder } = request.installed;
  // With a last `/`, a package that has the name of one of Node's modules is found and not taken for that.
  const specifiers = new Map(subpaths.map((subpath) => [name + (subpath || (isBuiltin(name) ? '/' : '')), subpath]));
  // esbuild lets an import fail if the code catches the failure.
  const attempt = (quoted: string): string =>
    how === 'require' ? `try{require(${quoted})}catch{}` : `import(${quoted}).catch(()=>{});`;
  const contents = [...specifiers.keys()].map((specifier) => attempt(JSON.stringify(specifier))).join('');
  const readNothing: Plugin = {
    name: 'read nothing',
    setup: (bundler) => bundler.onLoad({ filter: /./ }, () => ({ contents: '' })),
  };
  const { metafile } = await build({
    ...bundling(request, new Map(), ''),
    stdin: { contents, resolveDir: dirname(modulesFolder) },
    plugins: [readNothing],
    metafile: true,
  });
  const entries = new Map<string, string>();
  for (const { original = '', path, external } of metafile.inputs['<stdin>']?.imports ?? []) {
    const subpath = specifiers.get(original);
    if (subpath !== undefined && !external && isOnDisk(path) && IS_CODE.test(path)) entries.set(subpath, path);
  }
  return entries;
}

async function resolveEntries(request: BundleRequest): Promise<ImportGraph['entries']> {
  const required = (await resolveAll(request, [''], 'require')).get('');
  const takesEs = !required || isCompiledFromEs(resolve(request.installed.folder, required));
  const subpaths = listSubpaths(request.installed);
  const preferred = await resolveAll(request, subpaths, takesEs ? 'import' : 'require');
  const rest = subpaths.filter((subpath) => !preferred.has(subpath));
  const others = await resolveAll(request, rest, takesEs ? 'require' : 'import');
  const found = subpaths.map((subpath) => [subpath, preferred.get(subpath) ?? others.get(subpath)] as const);
  return new Map(found.flatMap(([subpath, file]) => (file ? [[subpath, file]] : [])));
}

export const requireOf = ({ installed }: BundleRequest, file: string): string =>
  `require(${JSON.stringify(resolve(installed.folder, file))})`;

export async function findImportGraph(request: BundleRequest): Promise<ImportGraph> {
  const entries = await resolveEntries(request);
  const contents = [...new Set(entries.values())].map((file) => requireOf(request, file)).join(';');
  const standIns = new Map<string, string>();
  // One file that does not compile must not cost the package its others. It becomes a file that throws why.
  for (;;) {
    try {
      const { metafile } = await build({ ...bundling(request, standIns, contents), metafile: true });
      return { entries, files: metafile.inputs, standIns };
    } catch (thrown) {
      const known = standIns.size;
      for (const { text, location } of (thrown as Partial<BuildFailure>).errors ?? []) {
        const message = JSON.stringify(`${text} (${location?.file}:${location?.line})`);
        if (location) standIns.set(location.file, `module.exports={};throw new SyntaxError(${message})`);
      }
      if (standIns.size === known) throw thrown;
    }
  }
}
