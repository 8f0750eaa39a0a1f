// Each file of src/guest/lib/, as the text of a function that takes the kernel and returns the exports.
import { readdirSync } from 'node:fs';
import { build } from 'esbuild';

export default async function bundleLibraries() {
  await build({
    entryPoints: readdirSync('src/guest/lib')
      .filter((file) => file.endsWith('.ts'))
      .map((file) => `src/guest/lib/${file}`),
    outdir: 'dist/guest/lib',
    bundle: true,
    format: 'cjs',
    platform: 'browser',
    target: 'es2023',
    minifyWhitespace: true,
    minifySyntax: true,
    // Strict, so that no guest can reach the function itself, which outlives the run.
    banner: { js: '(function(kernel){"use strict";var module={};' },
    footer: { js: 'return module.exports})' },
  });
}
