// What `import 'glovebox'` and `glovebox run` load, as one file each, which loads several times faster than its
// modules do one by one. The parts that load on demand stay as they are, and share the error class with it.
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const keptApart = {
  name: 'kept apart',
  setup({ onResolve }) {
    onResolve({ filter: /\/errors\.js$/ }, () => ({ path: '../protocol/errors.js', external: true }));
    onResolve({ filter: /^\.\.\/index\.js$/ }, () => ({ path: '../host/library.js', external: true }));
    onResolve({ filter: /./ }, ({ kind, path }) => (kind === 'dynamic-import' ? { path, external: true } : undefined));
  },
};

/** Importing one of Node's modules reads each of its lazy exports, which loads many more. */
const withoutBuiltInImports = (code) =>
  code.replace(
    /^import (\{[^}]*\}) from ("node:[^"]+");$/gm,
    (_, names, module) => `const ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule(${module});`,
  );

export default async function bundleLibrary() {
  const { outputFiles } = await build({
    // The library lies beside sandbox.js and files.js, whose relative paths must still hold.
    entryPoints: { 'host/library': 'src/index.ts', 'cli/main': 'src/cli/main.ts', 'cli/run': 'src/cli/run.ts' },
    outdir: 'dist',
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node20',
    plugins: [keptApart],
    write: false,
  });
  for (const { path, text } of outputFiles) writeFileSync(path, withoutBuiltInImports(text));
  writeFileSync('dist/index.js', "export * from './host/library.js';\n");
}
