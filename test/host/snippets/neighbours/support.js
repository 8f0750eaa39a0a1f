import { valueFrom } from '../../../support/sandbox.js';

export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

/** How many results have each status. */
export function tally(results) {
  const counts = {};
  for (const { status } of results) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

const loop = (turns) => `(() => { let x = 1; for (let i = 0; i < ${turns}; i++) x = (x * 31 + i) | 0; return x })();`;

/** Code that needs about `ms` of a core on this machine and engine. It counts turns, so a busy machine cannot shorten it. */
export async function computing(sandbox, ms) {
  // QuickJS gets several times quicker as V8 optimises it, so only a run that follows some work counts.
  for (let turns = 1e5, spentMs = 0; ; ) {
    const { cpuMs } = await sandbox.run({ code: loop(turns), timeout: 60_000, tenant: 'calibration' });
    spentMs += cpuMs;
    if (cpuMs <= 30 && turns <= 1e9) turns *= 4;
    else if (spentMs > 600 || turns > 1e9) return loop(Math.ceil((turns * ms) / cpuMs));
  }
}

/** Sessions that each remember their own number. */
export const openSessions = (sandbox, count, optionsFor = (index) => ({ tenant: `keeper-${index}` })) =>
  times(count, async (index) => {
    const session = await sandbox.session(optionsFor(index));
    await valueFrom(session, `let mine = ${index}`);
    return session;
  });

/** The numbers of the sessions that no longer have theirs. */
export async function lostSessions(sessions) {
  const results = await Promise.all(sessions.map((session) => session.run({ code: 'mine' })));
  return [...results.keys()].filter((index) => results[index].value !== index);
}

/** Guests that V8 cannot stop cleanly, or that take memory where its own limit does not look. */
export const OFFENCES = [
  'const m = new Map(); for (let i = 0; ; i++) m.set(i, i)',
  '"x".repeat(5e7).split("")',
  'new Array(6e8).fill(1.5)',
  'const k = []; for (let i = 0; i < 200; i++) k.push(new Uint8Array(new ArrayBuffer(4e6, { maxByteLength: 5e6 })).fill(1))',
];
