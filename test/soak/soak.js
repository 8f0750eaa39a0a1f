// A seeded mix of good and bad guests on one sandbox, while its workers are being killed.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { Sandbox } from 'glovebox';
import { descendants, openDescriptors, residentMib, workerPids } from '../support/workers.js';
import { PROGRAMS, SNIPPETS } from './guests.js';

const IN_FLIGHT = 64;
const OFFENDERS = 5;
const SAMPLES = 10;

/** A Lehmer generator: numbers from 0 up to 1. */
function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

function pick(kinds, random) {
  let left = random() * kinds.reduce((sum, [weight]) => sum + weight, 0);
  return kinds.find(([weight]) => {
    left -= weight;
    return left < 0;
  });
}

function sample(done) {
  const processes = descendants();
  const childrenMib = Math.round(processes.reduce((sum, pid) => sum + residentMib(pid), 0));
  return {
    done,
    hostMib: Math.round(residentMib(process.pid)),
    childrenMib,
    descriptors: openDescriptors(),
    processes: processes.length,
  };
}

export async function soak({ snippets, programs, tenants, kills, seed, onSample = () => {} }) {
  const random = seeded(seed);
  const sandbox = new Sandbox({ timeout: 60_000 });
  // Loading the jail's code and finding the interpreters is not what is measured.
  await sandbox.run({ lang: 'python3', code: '' });
  const total = snippets + programs;
  const report = { results: 0, wrong: [], crashedByKill: 0, crashedOtherwise: 0, samples: [] };
  const delay = monitorEventLoopDelay({ resolution: 1 });
  let started = 0;
  let programsStarted = 0;
  let killed = 0;
  let lastKillAt = Number.NEGATIVE_INFINITY;

  async function one(index) {
    const isProgram = programsStarted < (index * programs) / total;
    if (isProgram) programsStarted++;
    const [, name, make, offender] = pick(isProgram ? PROGRAMS : SNIPPETS, random);
    // A few tenants are busy and most are not.
    const tenant = offender
      ? `offender-${index % OFFENDERS}`
      : `tenant-${Math.floor(random() ** 3 * (tenants - OFFENDERS))}`;
    const [options, isRight] = make(`${tenant}:${index}`);
    const killsBefore = killed;
    const startedAt = performance.now();
    const result = await sandbox.run({ ...options, tenant });
    report.results++;
    if (isRight(result)) return;
    const wasKilled = killed > killsBefore || startedAt - lastKillAt < 100;
    if (result.status === 'crashed') report[wasKilled ? 'crashedByKill' : 'crashedOtherwise']++;
    else
      report.wrong.push({
        index,
        name,
        status: result.status,
        output: result.output.slice(0, 80),
        error: result.error,
      });
  }

  async function loop() {
    while (started < total) {
      const index = ++started;
      if (index % Math.floor(total / SAMPLES) === 0) onSample(report.samples[report.samples.push(sample(index)) - 1]);
      if (index % Math.floor(total / (kills + 1)) === 7 && index > 7) {
        const pids = workerPids();
        if (pids.length > 0) process.kill(pids[index % pids.length], 'SIGKILL');
        lastKillAt = performance.now();
        killed++;
      }
      await one(index);
    }
  }

  const startedAt = performance.now();
  delay.enable();
  await Promise.all(Array.from({ length: IN_FLIGHT }, loop));
  delay.disable();
  const seconds = (performance.now() - startedAt) / 1000;
  await sandbox.close();
  return { ...report, total, killed, seconds, longestStallMs: delay.max / 1e6, processesLeft: descendants().length };
}
