// Runs every *.test.js under test/, or those whose path contains one of the arguments.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { condaEnvironment } from './conda.mjs';
import { condaNode } from './conda-node.mjs';

const wanted = process.argv.slice(2);
const files = readdirSync('test', { recursive: true })
  .map((file) => join('test', file))
  .filter((file) => file.endsWith('.test.js'))
  .filter((file) => wanted.length === 0 || wanted.some((part) => file.includes(part)))
  .sort();
if (files.length === 0) throw new Error(`No test file matches ${wanted.join(', ')}`);

const inFolders = (...names) => files.filter((file) => names.some((name) => file.startsWith(join('test', name, '/'))));

function pass(title, chosen, { node = process.execPath, flags = [], variables = {} } = {}) {
  if (chosen.length === 0) return;
  console.log(`\n# ${title}\n`);
  // One file at a time: the tests of deadlines need a core to themselves.
  const runner = ['--test', '--test-concurrency=1', '--test-timeout=1800000', '--test-reporter=spec'];
  const env = { ...process.env, ...variables };
  if (spawnSync(node, [...flags, ...runner, ...chosen], { stdio: 'inherit', env }).status === 0) return;
  console.error(`\nFailed: ${title}`);
  process.exitCode = 1;
}

// These load isolated-vm themselves.
const audit = inFolders('guest/recycle');
const major = Number.parseInt(process.versions.node, 10);

pass(
  `Node ${major}`,
  files.filter((file) => !audit.includes(file)),
);

// A warm start leans on how an interpreter starts and ends, so these also run on the oldest Python and the newest.
const PYTHON_SUITES = ['warm', 'stdin', 'output', 'memory', 'io', 'limits', 'collect', 'own-time'];
PYTHON_SUITES.push(...['cells', 'values', 'limits', 'processes'].map((name) => `sessions/${name}`));
const withPython = files.filter((file) => PYTHON_SUITES.some((name) => file === `test/host/programs/${name}.test.js`));
for (const [name, wanted] of withPython.length > 0
  ? Object.entries({ 'python3.9': 'python=3.9', 'python-newest': 'python' })
  : []) {
  const bin = condaEnvironment(name, [wanted], 'python3');
  if (bin) pass(`Programs on ${name}`, withPython, { variables: { GLOVEBOX_TEST_PYTHON: join(bin, 'python3') } });
  else {
    console.log(`\n${name} cannot be had here, so programs were not tested on it.`);
    if (process.env.CI) process.exitCode = 1;
  }
}

if (major < 24) console.log('\nThis Node cannot run the V8 engine, so only the portable engine was tested.');
else {
  const withSnippets = inFolders('guest', 'host/snippets', 'worker/compile').filter((file) => !audit.includes(file));
  if (!process.env.GLOVEBOX_TEST_ENGINE)
    pass('The portable engine', withSnippets, { variables: { GLOVEBOX_TEST_ENGINE: 'quickjs' } });
  // Contexts are recycled only on the V8 of these two Nodes, so both must pass.
  for (const each of audit.length > 0 ? [24, 26] : []) {
    const bin = each === major ? undefined : condaNode(each);
    if (each !== major && !bin) {
      console.log(`\nNode ${each} cannot be had here, so its V8 was not audited.`);
      if (process.env.CI) process.exitCode = 1;
    } else pass(`The audit on Node ${each}`, audit, { node: bin && join(bin, 'node'), flags: ['--no-node-snapshot'] });
  }
}
if (process.exitCode) console.error('\nSome tests failed: see above.');
