// The entry for `require`. It hands over the ES module, so that both kinds of caller share one copy of every class.
import { mkdirSync, writeFileSync } from 'node:fs';

export default function bundleCommonJs() {
  writeFileSync('dist/index.cjs', "module.exports = require('./index.js');\n");
  // tsc writes the declarations to dist/types. Marked as CommonJS, they can be imported by callers of both kinds.
  const types = `/// <reference lib="esnext.disposable" />\nexport * from './types/index.js';\n`;
  for (const file of ['dist/index.d.ts', 'dist/index.d.cts']) writeFileSync(file, types);
  mkdirSync('dist/types', { recursive: true });
  writeFileSync('dist/types/package.json', '{ "type": "commonjs" }\n');
}
