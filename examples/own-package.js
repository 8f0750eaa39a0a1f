// Gives snippets npm packages, by name. They are found in this project's node_modules, and bundled once.
import { Sandbox } from 'glovebox';

const sandbox = new Sandbox({ packages: ['lodash'] });

const { output } = await sandbox.run({
  code: 'import _ from "lodash"; _.countBy(params, "country")',
  params: [{ country: 'GR' }, { country: 'DE' }, { country: 'GR' }],
});
console.log(output);

await sandbox.close();
