// What `import 'glovebox'` loads, as one file, which loads several times faster than
// its modules do one by one. The parts that load on demand stay as they are, and share the error class with it.
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const quickImports = {
  name: 'quick imports',
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /\/errors\.js$/ }, () => ({ path: '../protocol/errors.js', external: true }));
    onResolve({ filter: /^\./ }, ({ kind, path }) =>
      kind === 'dynamic-import' ? { path, external: true } : undefined,
    );
    // Importing one of Node's modules reads each of its lazy exports, which loads many more.
    onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: 'built-in' }));
    onLoad({ filter: /./, namespace: 'built-in' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}')`,
    }));
  },
};

export default async function bundleLibrary() {
  // Beside sandbox.js and files.js, whose relative paths must still hold.
  const outfile = 'dist/host/library.js';
  await build({
    entryPoints: ['src/index.ts'],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node20',
    plugins: [quickImports],
  });
  writeFileSync('dist/index.js', "export * from './host/library.js';\n");
}
