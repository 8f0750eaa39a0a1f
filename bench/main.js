// npm run bench [-- SUITE...]
import { existsSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { installPackages } from '../scripts/shell.mjs';

const SUITES = [
  'snippets',
  'tenants',
  'values',
  'host-calls',
  'code-mode',
  'libraries',
  'packages',
  'portable',
  'programs',
  'sessions',
  'compiling',
  'printing',
  'network',
  'service',
  'mcp',
  'judging',
  'width',
];

const wanted = process.argv.length > 2 ? process.argv.slice(2) : SUITES;
const unknown = wanted.find((name) => !existsSync(new URL(`${name}.js`, import.meta.url)));
if (unknown) throw new Error(`No suite is called "${unknown}". The suites are: ${SUITES.join(', ')}`);

// The baseline runs isolated-vm in this process, which needs the flag. Glovebox's users do not.
if (!process.execArgv.includes('--no-node-snapshot')) {
  const { spawnSync } = await import('node:child_process');
  installPackages(fileURLToPath(new URL('.', import.meta.url)));
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
  // One process for each suite, so that none inherits another's heap.
  for (const name of wanted) {
    const { status } = spawnSync(process.execPath, ['--no-node-snapshot', process.argv[1], name], { stdio: 'inherit' });
    if (status !== 0) process.exitCode = 1;
  }
} else {
  await (await import(`./${wanted[0]}.js`)).default();
}
