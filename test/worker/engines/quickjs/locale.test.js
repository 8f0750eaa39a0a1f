// The portable engine's Intl and Date, against those of this process.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { Sandbox } from 'glovebox';

/** Each expression's value as JSON, or the name of what it threw. */
const script = (expressions) =>
  `[${expressions.map((code) => `() => (${code})`)}].map((f) => {
    try { return JSON.stringify(f()) ?? 'undefined'; } catch (error) { return 'threw ' + error.name; }
  })`;

async function agree(sandbox, expressions) {
  const { value, error } = await sandbox.run({ code: script(expressions), timeout: 20_000 });
  assert.equal(error, '');
  const label = (results) => Array.from(results, (result, index) => `${expressions[index]} → ${result}`);
  const expected = runInNewContext(script(expressions));
  // A typo would throw on both sides alike.
  assert.ok(
    expected.some((result) => !result.startsWith('threw ')),
    `Every expression throws in Node: ${expected}`,
  );
  assert.deepEqual(label(value), label(expected));
}

describe('Intl', () => {
  const sandbox = new Sandbox({ engine: 'quickjs', workers: 1 });
  after(() => sandbox.close());
  process.env.TZ = 'UTC';

  test('the toLocale methods', () =>
    agree(sandbox, [
      `(9876.5).toLocaleString('de-DE')`,
      `[NaN, -0, -Infinity, 1e21].map((n) => n.toLocaleString('ar-EG'))`,
      `(10n ** 30n + 1n).toLocaleString('en-IN')`,
      `(5).toLocaleString('ja', { style: 'currency', currency: 'JPY', useGrouping: false })`,
      `(5).toLocaleString('en', { style: 'currency' })`,
      `(5).toLocaleString('not a locale')`,
      `(5).toLocaleString(null)`,
      `Number.prototype.toLocaleString.call('5')`,
      `[1234.5, null, [new Date(0)]].toLocaleString('de')`,
      `Float64Array.of(1234.5, 2).toLocaleString('fr')`,
      `((a) => (a.push(a), a.toLocaleString('de')))([1.5])`,
      `new Date(1e12).toLocaleString('el', { timeZone: 'Europe/Athens', dateStyle: 'full', timeStyle: 'long' })`,
      `[new Date(1e12).toLocaleDateString(['xx', 'ko']), new Date(1e12).toLocaleTimeString('en-GB')]`,
      `new Date(NaN).toLocaleString('de')`,
      `new Date(0).toLocaleDateString('en', { timeStyle: 'long' })`,
      `['İI'.toLocaleLowerCase('tr'), 'iı\\ud800'.toLocaleUpperCase('tr')]`,
      `['z', 'ä', 'a10', 'a9', 'B'].sort((a, b) => a.localeCompare(b, 'sv', { numeric: true }))`,
      `String.prototype.localeCompare.call(null, 'a')`,
    ]));

  test('the services', () =>
    agree(sandbox, [
      `[1.5, '12345678901234567890.5', 7n, new Number(3), undefined].map(new Intl.NumberFormat('de').format)`,
      `Intl.NumberFormat('en', { notation: 'compact' }).formatToParts(1234567)`,
      `new Intl.NumberFormat('en', Object.create({ minimumFractionDigits: 3 })).format(1)`,
      `new Intl.NumberFormat('en').formatRange(3, 5)`,
      `new Intl.NumberFormat('hi').resolvedOptions()`,
      `new Intl.DateTimeFormat('ja', { era: 'long', calendar: 'japanese' }).formatToParts(new Date(0))`,
      `new Intl.DateTimeFormat('en').formatRange(new Date(0), 1e9)`,
      `new Intl.DateTimeFormat('en').format(NaN)`,
      `new Intl.DateTimeFormat('en', { year: 'numeric' }).format()`,
      `new Intl.DateTimeFormat('en', { timeZone: 'Nowhere/Land' })`,
      `['b', 'A', 'a'].sort(new Intl.Collator('en', { caseFirst: 'upper' }).compare)`,
      `[1, 2, 22].map((n) => new Intl.PluralRules('en', { type: 'ordinal' }).select(n))`,
      `new Intl.RelativeTimeFormat('es', { numeric: 'auto' }).format(-1, 'day')`,
      `new Intl.ListFormat('fr').format(new Set(['a', 'b', 'c']))`,
      `new Intl.ListFormat('fr').format([1])`,
      `new Intl.DisplayNames('de', { type: 'region' }).of('GR')`,
      `Intl.DurationFormat && new Intl.DurationFormat('en').format({ hours: 1, minutes: 2 })`,
      `[...new Intl.Segmenter('en', { granularity: 'word' }).segment('Hi, 👩‍👩‍👧 you')]`,
      `[0, 2, 9].map((at) => new Intl.Segmenter('en').segment('a👍🏽b').containing(at))`,
      `((l) => [l.language, l.script, l.numeric, \`\${l}\`, l instanceof Intl.Locale])(new Intl.Locale('zh').maximize())`,
      `(1.5).toLocaleString([new Intl.Locale('en', { numberingSystem: 'arab' })])`,
      `[Intl.getCanonicalLocales(['EN-us']), Intl.Collator.supportedLocalesOf(['de', 'xx'])]`,
      `Intl.supportedValuesOf('calendar')`,
      `Intl.ListFormat('en')`,
      `Intl.PluralRules.prototype.select.call({}, 1)`,
      `new (class extends Intl.NumberFormat { twice(n) { return this.format(2 * n); } })('de').twice(0.75)`,
      `((f) => [f.format === f.format, \`\${f}\`, Object.keys(f)])(new Intl.NumberFormat('en'))`,
      `Object.getOwnPropertyNames(Intl).map((name) => Object.getOwnPropertyNames(Intl[name].prototype ?? {}).sort())`,
    ]));

  test('the default locale is en-US, and Intl can be redeclared or patched for one run', async () => {
    const value = async (code) => (await sandbox.run({ code })).value;
    assert.equal(await value('const Intl = 1; (1234.5).toLocaleString() + Intl'), '1,234.51');
    assert.equal(
      await value('Array.prototype.toJSON = () => 0; (1.5).toLocaleString(["de"], { style: "percent" })'),
      '150\u00a0%',
    );
    assert.equal(await value('Intl.NumberFormat = null; Intl.NumberFormat'), null);
    assert.equal(await value('new Intl.NumberFormat().resolvedOptions().locale'), 'en-US');
  });
});

for (const timezone of ['UTC', 'America/New_York', 'Australia/Lord_Howe', 'Europe/Athens']) {
  test(`dates in ${timezone}`, async (context) => {
    const sandbox = new Sandbox({ engine: 'quickjs', workers: 1, timezone });
    context.after(() => sandbox.close());
    process.env.TZ = timezone;
    // Every hour of the days on which these zones change their offset.
    const hours = `['2,14', '2,28', '3,4', '9,3', '9,31', '10,7'].flatMap((day) =>
      Array.from({ length: 24 }, (_, hour) => new Date(2027, ...day.split(','), hour, 15)))`;
    await agree(sandbox, [
      `${hours}.map((date) => [+date, date.getHours(), date.getDay(), date.getTimezoneOffset()])`,
      `${hours}.map((date) => [date.setHours(2, 30), date.setMonth(6), date.setDate(0), +date])`,
      `[new Date(1890, 0), new Date(1e12), new Date(NaN)].map((d) => [\`\${d}\`, d.toDateString(), d.toTimeString(), d.getSeconds()])`,
      `['1/5/2027, 10:00:00 PM', 'January 5, 2027 10:00\\u202fPM', '2027-03-14T02:30', '2027-03-14', '31/12/2026', '5', 'x 1',
        '2027-02-31', 'Sat, 02 Jan 2027 09:00:00 EST'].map((text) => [Date.parse(text), +new Date(text)])`,
      `[new Date(new Date(5)), new Date(null), new Date(undefined), new Date(['2027/1/2']), new Date({ valueOf: () => 7 })]`,
      `[new Date(NaN).setFullYear(2027), new Date(0).setMinutes(), new Date(0).setYear(99)]`,
      `new Date(1n)`,
      `Date.prototype.getHours.call({})`,
      `[typeof Date(), Date.length, Date.name, new Date().constructor === Date, new (class extends Date {})(0).getTime()]`,
      `new Intl.DateTimeFormat('en').resolvedOptions().timeZone`,
    ]);
  });
}
