// Each language gives in the jail what its bare toolchain gives.
import { after, test } from 'node:test';
import { Sandbox } from 'glovebox';
import { BARE, compareWithBare } from './support/compare.js';

const sandbox = new Sandbox({ workers: 2 });
after(() => sandbox.close());

for (const lang of Object.keys(BARE)) {
  test(`${lang} gives what the bare toolchain gives`, (t) => compareWithBare(t, sandbox, lang));
}
