// How every suite measures and prints.

const SECONDS = Number(process.env.BENCH_SECONDS ?? 1);
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** Calls a second, with `inFlight` calls of `work(i)` kept going for `seconds`. */
export async function rate(work, { inFlight = 1, seconds = SECONDS } = {}) {
  const start = performance.now();
  const end = start + seconds * 1000;
  let started = 0;
  const loop = async () => {
    do await work(started++);
    while (performance.now() < end);
  };
  await Promise.all(Array.from({ length: inFlight }, loop));
  return started / ((performance.now() - start) / 1000);
}

/** The median milliseconds of `count` calls, made one at a time. */
export async function latency(work, count = 9) {
  const times = [];
  for (let i = 0; i < count; i++) {
    const start = performance.now();
    await work(i);
    times.push(performance.now() - start);
  }
  return median(times);
}

/**
 * The rates of several contenders, by name. Each warms up, then they take turns for a few rounds, so that a change in
 * the machine's speed falls on all alike. A contender's rate is the median of its rounds.
 */
export async function compare(contenders, options = {}) {
  const entries = Object.entries(contenders);
  const rounds = entries.map(() => []);
  for (const [, work] of entries) await rate(work, options);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, [, work]] of entries.entries()) rounds[index].push(await rate(work, options));
  }
  return Object.fromEntries(entries.map(([name], index) => [name, median(rounds[index])]));
}

export const figure = (number) => number.toLocaleString('en-US', { maximumSignificantDigits: 3 });

/** Prints a Markdown table. Numbers get three significant digits. */
export function table(title, header, rows) {
  const line = (cells) => `| ${cells.map((cell) => (typeof cell === 'number' ? figure(cell) : cell)).join(' | ')} |`;
  console.log([`\n### ${title}\n`, line(header), line(header.map(() => '---')), ...rows.map(line)].join('\n'));
}

/** The value of a run. A failure is an error, so that none is ever timed as a success. */
export async function runValue(sandbox, options) {
  const result = await sandbox.run(options);
  if (!result.success) throw new Error(`${result.status}: ${result.error}`);
  return result.value;
}
