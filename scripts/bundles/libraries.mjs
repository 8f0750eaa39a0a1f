// Each file of src/guest/lib/, as the text of a function that takes the library host and returns the exports.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';
import { licenceNotices } from '../notices.mjs';

const SOURCE = 'src/guest/lib';
const OUT = 'dist/guest/lib';

/** A snippet may redeclare any injected global, so a package that reads one gets it from shared/platform.ts. */
const fromPlatform = (...names) => ({
  inject: [`${SOURCE}/shared/platform.ts`],
  define: Object.fromEntries(names.map((name) => [name, `platform.${name.replace('globalThis.', '')}`])),
});

const absent = (...names) => Object.fromEntries(names.map((name) => [name, 'undefined']));

const standIn = (file, ...packages) => Object.fromEntries(packages.map((name) => [name, `./${SOURCE}/${file}`]));

/** @exodus/bytes looks on the global object for native codecs to use, and must find none. */
const NO_NATIVE_CODECS = { platform: 'neutral', mainFields: ['main'], ...fromPlatform('globalThis') };

/** What the packages in a library need, to run where there is no Node. */
const SETTINGS = {
  buffer: NO_NATIVE_CODECS,
  text: NO_NATIVE_CODECS,
  'text-legacy': NO_NATIVE_CODECS,
  inspect: {
    inject: [`${SOURCE}/inspect/built-ins.ts`],
    // Of URL it only asks whether a value is one, and ours show themselves.
    define: { globalThis: 'builtIns', global: 'globalThis', URL: 'WeakRef', ...absent('define', 'process') },
  },
  'web-streams': {
    ...fromPlatform('AbortController'),
    define: {
      ...fromPlatform('AbortController').define,
      ...absent('queueMicrotask', 'structuredClone', 'globalThis', 'self', 'global'),
    },
  },
  'url-pattern': fromPlatform('URL', 'URLSearchParams'),
  events: fromPlatform('console'),
  path: fromPlatform('process'),
  querystring: fromPlatform('globalThis.Buffer'),
  stream: fromPlatform('globalThis', 'queueMicrotask'),
  // Its only use of the console is a notice that `url.parse` is deprecated, which would land among the run's logs.
  'url-module': { ...fromPlatform('globalThis.URL', 'globalThis.URLSearchParams', 'URL'), drop: ['console'] },
  handlebars: fromPlatform('console', 'globalThis'),
  xml: {
    ...fromPlatform('Buffer', 'TextDecoder'),
    alias: standIn('xml/no-entities.ts', '@nodable/entities', 'is-unsafe'),
  },
  jsonwebtoken: {
    ...fromPlatform('Buffer', 'process'),
    alias: {
      ...standIn('jsonwebtoken/node.cjs', 'util', 'stream', 'semver'),
      ...standIn('jsonwebtoken/crypto.cjs', 'crypto'),
    },
  },
};

/** What a package imports by these names is another library of the guest, and not a second copy of its code. */
const SHARED_MODULES = {
  'abort-controller': "libraryHost.library('abort')",
  buffer: "libraryHost.library('buffer').default",
  'safe-buffer': "libraryHost.library('buffer').default",
  events: "libraryHost.library('events').default",
  'node:path': "libraryHost.library('path').default",
  'node:querystring': "libraryHost.library('querystring').default",
  'process/': "{ nextTick: libraryHost.library('timers').nextTick }",
  'string_decoder/': "libraryHost.library('string-decoder').default",
};

const sharedModules = {
  name: 'shared modules',
  setup(bundler) {
    const isShared = (name) => Object.hasOwn(SHARED_MODULES, name);
    bundler.onResolve({ filter: /^[a-z]/ }, ({ path }) => (isShared(path) ? { path, namespace: 'shared' } : undefined));
    bundler.onLoad({ filter: /./, namespace: 'shared' }, ({ path }) => ({
      contents: `module.exports = ${SHARED_MODULES[path]}`,
    }));
  },
};

/** See shared/packages.d.ts. */
const untyped = {
  name: 'untyped',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^untyped\// }, ({ path, kind, resolveDir }) =>
      bundler.resolve(path.replace('untyped/', ''), { kind, resolveDir }),
    ),
};

/**
 * The port of Node's inspector cannot look inside the engine, and so calls every promise pending and every iterator of
 * a Map or a Set empty. This has it say that it does not know, as Node does of a WeakSet.
 */
const honestInspector = {
  name: 'honest inspector',
  setup: (bundler) =>
    bundler.onLoad({ filter: /node-inspect-extracted.dist.inspect\.js$/ }, ({ path }) => {
      const contents = [
        [/"<pending>"/g, '"<state unknown>"'],
        // The first statement of `formatIterator`, which asks for the entries.
        [/const\{0:\w+,1:\w+\}=\w+\(\w+,!0\);/g, 'return["<items unknown>"];$&'],
      ].reduce(
        (code, [pattern, replacement]) => {
          if (code.match(pattern)?.length !== 1) throw new Error(`This inspector has no single ${pattern}`);
          return code.replace(pattern, replacement);
        },
        readFileSync(path, 'utf8'),
      );
      return { contents };
    }),
};

/** A library's top level runs in every run, and a plain object is much cheaper to make than a module namespace. */
function asFunction(module) {
  const [clause = '', list = ''] = /export\{([^{}]*)\};\s*$/.exec(module) ?? [];
  const exports = list.split(',').map((item) => item.split(' as '));
  const fields = exports.map(([local, name = local]) => `${name}:${local}`);
  // The bundler renames a class that clashes with another name, or refers to itself.
  const renamed = exports.filter(
    ([local, name = local]) => /^[A-Z]/.test(name) && (local !== name || module.includes(`class _${name}`)),
  );
  const names = renamed.map(([local, name = local]) => `Object.defineProperty(${local},"name",{value:"${name}"});`);
  const body = module.slice(0, module.length - clause.length);
  // Strict, so that no guest can reach the function itself, which outlives the run.
  return `(function(libraryHost){"use strict";${body};${names.join('')}return{${fields}}})`;
}

async function bundle(name) {
  const { outputFiles, metafile } = await build({
    entryPoints: [`${SOURCE}/${name}.ts`],
    bundle: true,
    format: 'esm',
    platform: 'browser',
    target: 'es2023',
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'none',
    metafile: true,
    write: false,
    plugins: [sharedModules, untyped, honestInspector],
    ...SETTINGS[name],
  });
  writeFileSync(`${OUT}/${name}.js`, asFunction(outputFiles[0].text));
  return metafile.inputs;
}

export default async function bundleLibraries() {
  mkdirSync(OUT, { recursive: true });
  const files = readdirSync(SOURCE).filter((file) => file.endsWith('.ts'));
  const inputs = await Promise.all(files.map((file) => bundle(basename(file, '.ts'))));
  writeFileSync(`${OUT}/NOTICES.txt`, licenceNotices({ inputs: Object.assign({}, ...inputs) }));
}
