// The guest runtime, as the text of one function. The engine calls it once in each new context.
import { mkdirSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

export default async function bundleGuest() {
  const { outputFiles } = await build({
    entryPoints: ['src/guest/main.ts'],
    bundle: true,
    format: 'esm',
    target: 'es2023',
    // Every isolate keeps a copy of the text.
    minify: true,
    write: false,
  });
  const parameters = 'FERAL_POST,FERAL_SERVICE,FERAL_CLAIM,CONTEXT_FLAGS,FERAL_SHARE';
  mkdirSync('dist/guest', { recursive: true });
  writeFileSync(
    'dist/guest/runtime.js',
    `(function(${parameters}){"use strict";var TAKE_TURN;${outputFiles[0].text};return TAKE_TURN})`,
  );
}
