// Seeded random programs over the built-ins that the portable engine bridges or patches, against this process's V8.
import { deepStrictEqual, equal, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import * as fc from 'fast-check';
import { makeSandbox, valueFrom } from '../../../support/sandbox.js';

const SEED = 20270102;
const CASES = 3000;

/** For each expression: its value as text, or the name of what it threw. */
const script = (expressions) => `
  const show = (value) => JSON.stringify(value, (_, part) =>
    typeof part === 'number' ? (Object.is(part, -0) ? '-0' : \`\${part}\`) : typeof part === 'bigint' ? \`\${part}n\` : part);
  [${expressions.map((code) => `() => { ${code} }`)}].map((f) => {
    try { return show(f()) ?? 'undefined'; } catch (error) { return 'threw ' + error.name; }
  })`;

async function agree(sandbox, arbitrary, count = CASES) {
  const programs = fc.sample(arbitrary, { seed: SEED, numRuns: count });
  const expected = runInNewContext(script(programs));
  ok(expected.filter((result) => !result.startsWith('threw')).length > count / 2, 'most programs give a value');
  const actual = await valueFrom(sandbox, script(programs), { timeout: 60_000 });
  equal(actual.length, count);
  const differences = programs.flatMap((code, i) =>
    actual[i] === expected[i] ? [] : [`${code} → ${actual[i]}, not ${expected[i]}`],
  );
  deepStrictEqual(differences.sort((a, b) => a.length - b.length).slice(0, 12), []);
}

const pick = (words) => fc.constantFrom(...words.split(' '));
const write = (parts, ...arbitraries) => fc.tuple(...arbitraries).map((values) => String.raw(parts, ...values));
const quoted = (arbitrary) => arbitrary.map((value) => JSON.stringify(value));
const list = (arbitrary, maxLength) => fc.array(arbitrary, { maxLength }).map((items) => items.join(', '));

const odd = pick(
  "NaN undefined null Infinity -Infinity -0 0.5 -1.5 '7' '' 'x' true [] [3] ({}) 1n 2**31 -(2**31) 2**32+1 2**53 1e21 8.64e15 275760",
);
const number = fc.oneof(
  { arbitrary: fc.integer({ min: -70, max: 130 }), weight: 6 },
  { arbitrary: fc.integer({ min: 1800, max: 2200 }), weight: 1 },
  { arbitrary: odd, weight: 3 },
);
const time = fc.oneof(
  { arbitrary: fc.integer({ min: -4e12, max: 4e12 }), weight: 5 },
  pick('NaN 0 -1 8.64e15 -8.64e15 -62198755200001 253402300800000 1805007600000 1825567200000'),
);
const field = pick('FullYear Month Date Hours Minutes Seconds Milliseconds');
const zone = fc.constantFrom('', 'UTC');
const setter = fc.oneof({ arbitrary: write`set${zone}${field}`, weight: 8 }, pick('setTime setYear'));
const getter = fc.oneof(
  write`get${zone}${field}`,
  pick('getDay getUTCDay getYear getTimezoneOffset valueOf toISOString toJSON'),
  pick('toString toDateString toTimeString toUTCString toGMTString'),
);
const dateText = fc
  .array(
    fc.oneof(
      pick('2027 1 02 13 31 59 Jan March Sat T Z GMT PM EST +0530 -02:00 (x) .5'),
      pick('- / : , - :'),
      fc.constant(' '),
    ),
    { maxLength: 9 },
  )
  .map((words) => words.join(''));

const DATES = fc.oneof(
  { arbitrary: write`const d = new Date(${time}); return [d.${setter}(${list(number, 5)}), +d]`, weight: 4 },
  write`return new Date(${time}).${getter}()`,
  write`return +new Date(${number}, ${list(number, 7)})`,
  write`return Date.UTC(${list(number, 8)})`,
  write`const text = ${quoted(dateText)}; return [Date.parse(text), +new Date(text)]`,
  // Which arguments are read, and in what order.
  write`const d = new Date(${time}), seen = [];
    const noisy = (n) => ({ valueOf() { seen.push(n); return n } });
    return [d.${setter}(...[${list(number, 4)}].map(noisy)), +d, seen]`,
);

for (const timezone of ['UTC', 'America/New_York', 'Australia/Lord_Howe']) {
  test(`Date in ${timezone}`, (t) => {
    process.env.TZ = timezone;
    return agree(makeSandbox({ engine: 'quickjs', workers: 1, timezone }, t), DATES);
  });
}

const sandbox = makeSandbox({ engine: 'quickjs', workers: 1 });

const locale = fc.oneof(
  { arbitrary: quoted(pick('en-US de fr-CH tr ja ar-EG hi sv el en-u-nu-thai')), weight: 6 },
  pick("['xx','de'] [] 'en_US' null 5 [5] ({length:1,0:'fr'}) new(Intl.Locale)('pt-BR')"),
);
const options = (choices) =>
  fc
    .record(Object.fromEntries(Object.entries(choices).map(([name, words]) => [name, pick(words)])), {
      requiredKeys: [],
    })
    .chain((all) => fc.subarray(Object.entries(all), { maxLength: Math.min(2, Object.keys(all).length) }))
    .map((entries) => `{ ${entries.map(([name, value]) => `${name}: ${value}`)} }`);
const numberOptions = options({
  style: "'percent' 'decimal' 'currency',currency:'EUR' 'unit',unit:'mile'",
  maximumFractionDigits: "0 2 '3' null undefined [1] -1",
  useGrouping: "false true 0 '' 'min2' null new(Boolean)(false)",
  notation: "'compact' 'scientific' ['compact']",
  signDisplay: "'always' 'exceptZero'",
});
const dateOptions = options({
  dateStyle: "'full' 'short'",
  month: "'long' '2-digit' undefined",
  hour: "'numeric' '2-digit'",
  hour12: "true false 0 '' null [] undefined",
  timeZone: "'Asia/Tokyo' 'utc' 'Nowhere'",
  timeZoneName: "'short' 'longOffset'",
});
const amount = fc.oneof(
  fc.double({ noNaN: true, min: -1e9, max: 1e9 }).map((n) => `(${n})`),
  number.map((n) => `(${n})`),
);
const text = quoted(fc.string({ unit: fc.constantFrom(...'aAbäiIİıßσΣ019 -é', '👍', '\ud800'), maxLength: 5 }));
const textOrOdd = fc.oneof({ arbitrary: text, weight: 5 }, odd);
const date = fc.oneof(write`new Date(${time})`, time, pick("'5' null [] 'x' 1n"));

test('Intl and the toLocale methods', () => {
  process.env.TZ = 'UTC';
  const collation = options({ numeric: 'true false 1 []', sensitivity: "'base' 'accent'", caseFirst: "'upper'" });
  const programs = fc.oneof(
    write`return ${amount}.toLocaleString(${locale}, ${numberOptions})`,
    write`return new Intl.NumberFormat(${locale}, ${numberOptions}).${pick('format formatToParts')}(${amount})`,
    write`return new Date(${time}).toLocale${fc.constantFrom('', 'Date', 'Time')}String(${locale}, ${dateOptions})`,
    write`return new Intl.DateTimeFormat(${locale}, ${dateOptions}).${pick('format formatToParts')}(${date})`,
    write`return new Intl.${pick('NumberFormat DateTimeFormat')}(${locale}).formatRange(${time}, ${amount})`,
    write`return ${text}.localeCompare(${textOrOdd}, ${locale}, ${collation})`,
    write`return new Intl.Collator(${locale}, ${collation}).compare(${textOrOdd}, ${textOrOdd})`,
    write`return ${text}.toLocale${pick('Upper Lower')}Case(${locale})`,
    write`return [${list(amount, 3)}].toLocaleString(${locale}, ${numberOptions})`,
    write`return new Intl.PluralRules(${locale}).select(${amount})`,
    write`return new Intl.RelativeTimeFormat(${locale}).format(${amount}, ${quoted(pick('day hours year x'))})`,
    write`return new Intl.ListFormat(${locale}).format([${list(textOrOdd, 3)}])`,
    write`return [...new Intl.Segmenter(${locale}, { granularity: ${quoted(pick('word grapheme'))} }).segment(${textOrOdd})]`,
  );
  return agree(sandbox, programs);
});

test("RegExp's legacy statics", () => {
  const pattern = write`/${pick(String.raw`a (a)(b)? (\d+)|(ä) (?<n>i)+ $ \b(.) x`)}/${fc.constantFrom('', 'g', 'y', 'i', 'gu')}`;
  const use = fc.oneof(
    write`${pattern}.${pick('test exec')}(${text})`,
    write`${text}.${pick('match search split')}(${pattern})`,
    write`${text}.replace(${pattern}, ${pick("'-' '$1' ()=>1")})`,
  );
  const statics = pick('$1 $2 lastMatch lastParen leftContext rightContext input');
  return agree(sandbox, write`/(z)/.test('z'); return [${use}, ${use}, RegExp.${statics}]`);
});

test('spreading a primitive into an object', () => {
  const source = fc.oneof(textOrOdd, write`${text} + 'x'.repeat(600) + ${text}.repeat(300)`, pick('Symbol()'));
  return agree(sandbox, write`return { 1: 0, a: 1, ...${source}, ...(${source}) }`, 300);
});

test('spreading strings in a loop frees them', async () => {
  const code = "let n = 0; for (let i = 0; i < 3e4; i++) n += Object.keys({ ...('ab' + i) }).length > 2; n";
  equal(await valueFrom(sandbox, code, { memoryLimit: 8, timeout: 60_000 }), 3e4);
});

test('recursion 5,000 deep', async () => {
  for (const code of [
    'const depth = (n) => (n ? 1 + depth(n - 1) : 0); depth(10000) / 2',
    `function walk(node, seen = new Set(), path = []) {
       const { next, id } = node, left = id * 2, right = left + 1;
       seen.add(id);
       return next ? 1 + walk(next, seen, path, left, right) : 1;
     }
     let list; for (let id = 0; id < 5000; id++) list = { id, next: list }; walk(list)`,
    'const depth = (n) => (n ? 1 + [n - 1].map(depth)[0] : 0); depth(2500) * 2',
  ])
    equal(await valueFrom(sandbox, code), 5000, code);
});
