// npm run soak [-- --snippets N --programs N --sessions N --tenants N --kills N --load 0|1 --seed N]
import { parseArgs } from 'node:util';
import { soak } from './soak.js';

const DEFAULTS = { snippets: 1_000_000, programs: 10_000, sessions: 20, tenants: 200, kills: 20, load: 1, seed: 1 };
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
const faults = report.wrong.length + report.processesLeft + report.crashedOtherwise + report.sessionsLostOtherwise;
// With other processes on every core, a stall of the host says little about Glovebox.
const isResponsive = size.load || report.longestStallMs < 50;
process.exitCode = faults === 0 && isResponsive && report.results === report.calls ? 0 : 1;
