// A first check for contributors: the quick test files of each layer, on this Node alone. scripts/test.mjs runs them all.
import { spawnSync } from 'node:child_process';

const QUICK = [
  'docs',
  'protocol/**/*',
  'worker/policies',
  'worker/compile/language',
  'guest/{containment,errors,exports,prelude,recycling,semantics,values}',
  'guest/lib/{console,globals}',
  'host/{import-cycles,memory-budget,options,policies,run-scope}',
  'host/snippets/{host-functions,limits,sessions}',
  'host/programs/{io,isolation}',
  'host/programs/sessions/cells',
  'host/gateway/policy',
  'host/judge/compare',
  'jail/*',
  'service/{config,run}',
  'tools/{ai,catalog}',
];

const patterns = QUICK.map((name) => `test/${name}.test.js`);
const runner = ['--test', '--test-concurrency=1', '--test-reporter=dot'];
process.exitCode = spawnSync(process.execPath, [...runner, ...patterns], { stdio: 'inherit' }).status ?? 1;
