// Gives snippets an npm package. It must be one file: bundle a package that has several, with esbuild for example.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Sandbox } from 'glovebox';

const lodash = readFileSync(createRequire(import.meta.url).resolve('lodash'), 'utf8');
const sandbox = new Sandbox({ modules: { lodash } });

const { output } = await sandbox.run({
  code: 'import _ from "lodash"; _.countBy(params, "country")',
  params: [{ country: 'GR' }, { country: 'DE' }, { country: 'GR' }],
});
console.log(output);

await sandbox.close();
