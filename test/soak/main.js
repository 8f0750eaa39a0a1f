// npm run soak [-- --snippets N --programs N --tenants N --kills N --seed N]
import { parseArgs } from 'node:util';
import { soak } from './soak.js';

const DEFAULTS = { snippets: 1_000_000, programs: 10_000, tenants: 200, kills: 20, seed: 1 };
const options = Object.fromEntries(
  Object.entries(DEFAULTS).map(([name, value]) => [name, { type: 'string', default: `${value}` }]),
);
const size = Object.fromEntries(
  Object.entries(parseArgs({ options }).values).map(([name, value]) => [name, Number(value)]),
);

const { samples: _shown, ...report } = await soak({
  ...size,
  onSample: (sample) => console.log(JSON.stringify(sample)),
});
console.log({ ...report, wrong: report.wrong.length, firstWrong: report.wrong.slice(0, 10) });
const holds = report.wrong.length + report.processesLeft + report.crashedOtherwise === 0 && report.longestStallMs < 50;
process.exitCode = holds && report.results === report.total ? 0 : 1;
