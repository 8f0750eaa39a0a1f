// A seeded mix of good and bad guests on one sandbox, while its workers are being killed.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { Sandbox } from 'glovebox';
import { loadCores } from '../support/load.js';
import { descendants, openDescriptors, residentMib, workerPids } from '../support/workers.js';
import { PROGRAMS, SNIPPETS, waker } from './guests.js';
import { Counter } from './sessions.js';

const IN_FLIGHT = 64;
const OFFENDERS = 5;
const SAMPLES = 10;
const CROWD = 100;
const RUNS_BETWEEN_CROWDS = 5000;
const RUNS_BETWEEN_SESSION_RUNS = 50;
const LONGEST_LOAD_SECONDS = 3600;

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

export async function soak({ snippets, programs, sessions, tenants, kills, load, seed, onSample = () => {} }) {
  const random = seeded(seed);
  const sandbox = new Sandbox({ timeout: 60_000 });
  // Loading the jail's code and finding the interpreters is not what is measured.
  await sandbox.run({ lang: 'python3', code: '' });
  const counters = Array.from({ length: sessions }, (_, index) => new Counter(sandbox, index));
  const total = snippets + programs;
  const report = {
    calls: 0,
    results: 0,
    wrong: [],
    crashedByKill: 0,
    crashedOtherwise: 0,
    sessionsLostByKill: 0,
    sessionsLostOtherwise: 0,
    samples: [],
  };
  const delay = monitorEventLoopDelay({ resolution: 1 });
  let started = 0;
  let programsStarted = 0;
  let killed = 0;
  let lastKillAt = Number.NEGATIVE_INFINITY;

  async function check(name, tenant, [options, isRight]) {
    const killsBefore = killed;
    const startedAt = performance.now();
    report.calls++;
    const result = await sandbox.run({ ...options, tenant });
    report.results++;
    if (isRight(result)) return;
    const wasKilled = killed > killsBefore || startedAt - lastKillAt < 100;
    if (result.status === 'crashed') report[wasKilled ? 'crashedByKill' : 'crashedOtherwise']++;
    else report.wrong.push({ name, status: result.status, output: result.output.slice(0, 80), error: result.error });
  }

  // A few tenants are busy and most are not.
  const innocentTenant = () => `tenant-${Math.floor(random() ** 3 * (tenants - OFFENDERS))}`;

  function one(index) {
    const isProgram = programsStarted < (index * programs) / total;
    if (isProgram) programsStarted++;
    const [, name, make, offender] = pick(isProgram ? PROGRAMS : SNIPPETS, random);
    const tenant = offender ? `offender-${index % OFFENDERS}` : innocentTenant();
    return check(name, tenant, make(`${tenant}:${index}`));
  }

  function crowd(index) {
    const alarm = sleep(300);
    const wake = async () => alarm;
    return Promise.all(
      Array.from({ length: CROWD }, (_, each) => check('waker', innocentTenant(), waker(`${index}:${each}`, wake))),
    );
  }

  // No two of the sessions may share a process, so each kill explains the loss of one at most.
  async function count(counter) {
    const killsBefore = counter.killsSeen;
    const killsNow = performance.now() - lastKillAt < 100 ? killed - 1 : killed;
    const found = await counter.step();
    counter.killsSeen = killsNow;
    if (found === 'right') return;
    if (found !== 'lost') report.wrong.push({ name: 'session', ...found });
    else if (killed > killsBefore && report.sessionsLostByKill < killed) report.sessionsLostByKill++;
    else report.sessionsLostOtherwise++;
  }

  async function loop() {
    while (started < total) {
      const index = ++started;
      if (index % Math.floor(total / SAMPLES) === 0) onSample(report.samples[report.samples.push(sample(index)) - 1]);
      if (index % Math.floor(total / (kills + 1)) === 7 && index > 7) {
        const pids = workerPids();
        if (pids.length > 0) process.kill(pids[Math.floor(random() * pids.length)], 'SIGKILL');
        lastKillAt = performance.now();
        killed++;
      }
      if (index % RUNS_BETWEEN_CROWDS === 0) await crowd(index);
      if (index % RUNS_BETWEEN_SESSION_RUNS === 0)
        await count(counters[(index / RUNS_BETWEEN_SESSION_RUNS) % sessions]);
      await one(index);
    }
  }

  const otherProcesses = load ? loadCores(LONGEST_LOAD_SECONDS) : undefined;
  const startedAt = performance.now();
  delay.enable();
  await Promise.all(Array.from({ length: IN_FLIGHT }, loop)).finally(() => otherProcesses?.stop());
  delay.disable();
  const seconds = (performance.now() - startedAt) / 1000;
  await sandbox.close();
  return { ...report, killed, seconds, longestStallMs: delay.max / 1e6, processesLeft: descendants().length };
}
