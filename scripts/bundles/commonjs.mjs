// The entries for `require`. Each hands over the ES module, so that both kinds of caller share one copy of every class.
import { mkdirSync, writeFileSync } from 'node:fs';

export default function bundleCommonJs() {
  for (const entry of ['index', 'ai']) {
    writeFileSync(`dist/${entry}.cjs`, `module.exports = require('./${entry}.js');\n`);
    // tsc writes the declarations to dist/types. Marked as CommonJS, they can be imported by callers of both kinds.
    const types = `/// <reference lib="esnext.disposable" />\nexport * from './types/${entry}.js';\n`;
    for (const extension of ['d.ts', 'd.cts']) writeFileSync(`dist/${entry}.${extension}`, types);
  }
  mkdirSync('dist/types', { recursive: true });
  writeFileSync('dist/types/package.json', '{ "type": "commonjs" }\n');
}
