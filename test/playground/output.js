import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect, stripVTControlCharacters } from 'node:util';
import { downloaded, isInView, open, run } from './page.js';

const lineOf = async (page) => /^Line (\d+): /.exec(await page.textContent('#message'))?.[1];

test('the failing line is marked, in each language, until the next edit', async (t) => {
  const page = await open(t);
  for (const [lang, code] of [
    ['javascript', 'const a = null;\nconst f = () => a.bad;\nf()'],
    ['javascript', 'let a = 1;\nlet bad = = 2;\na'],
    ['javascript', 'if (!params) throw "other";\nthrow "bad"'],
    ['javascript', '1;\nthrow new Error("bad at playground:1")'],
    ['typescript', 'enum A { B }\nconst n: number = bad;\nn'],
    ['python3', 'def f():\n    return bad\nf()'],
    ['python3', 'pass\nbad = = 1'],
    ['node', 'console.error(new Error("logged"));\nbad();\n3'],
    ['node', '1;\nthrow "bad"'],
    ['node', '1;\nrequire("fs").readFileSync("bad")'],
    ['bash', 'first\nbad'],
    ['sh', ':\nbad'],
    ['c', 'int main() { 1 / 0;\nreturn bad;\n}'],
    ['java', 'public class Mine {\nint a = bad; }'],
    ['java', 'public class Mine { public static void main(String[] a) {\nInteger.parseInt("bad"); } }'],
    ['go', 'package main\nfunc main() { bad() }'],
    ['go', 'package main\nfunc main() { panic("bad") }'],
    ['rust', 'fn main() {\nbad(); }'],
    ['rust', 'fn main() { let unused = 1;\npanic!("bad"); }'],
    ['ruby', 'def f\nbad\nend\nf'],
    ['php', '<?php echo $unset;\nbad();'],
    ['perl', 'warn "first";\ndie "bad";'],
    ['lua', 'local a\nbad()'],
  ]) {
    assert.equal(await run(page, lang, code), 'Error', code);
    assert.equal(await lineOf(page), '2', code);
    assert.match(await page.textContent('.cm-line.failing'), /bad/);
  }
  await page.keyboard.type(' ');
  assert.equal(await page.$('.cm-line.failing'), null);
});

test('a warning is not taken for the line that failed', async (t) => {
  const page = await open(t);
  for (const [lang, code] of [
    ['python3', 'import sys, warnings\nwarnings.warn("careful")\n\nsys.exit(1)'],
    ['node', 'console.error(new Error("logged"));\nprocess.exit(1)'],
    ['bash', 'missing\nexit 1'],
    ['ruby', 'A = 1; A = 2\nexit 1'],
    ['php', '<?php echo $unset;\nexit(1);'],
    ['perl', 'warn "careful";\nexit 1;'],
    ['javascript', 'if (!params) throw "x";\nthrow "x"'],
  ]) {
    assert.equal(await run(page, lang, code), 'Error');
    assert.deepEqual([await lineOf(page), await page.$('.cm-line.failing')], [undefined, null], code);
  }
});

test("values are shown as Node's console shows them", async (t) => {
  const page = await open(t);
  for (const code of [
    '"42"',
    '42',
    '""',
    'null',
    'Uint8Array.of(1, 2, 3)',
    '[Buffer.from("hi"), Buffer.alloc(0), Buffer.alloc(52, 7)]',
    '[Float64Array.of(0.5), new ArrayBuffer(2), -0]',
    '[1n, -(2n ** 64n), NaN, undefined, new Set(["s"])]',
    '[new Date(0), new Date(NaN), /a\\/b/gi]',
    '(() => { const a = new Map(); return a.set({ k: 1 }, [a]) })()',
    'JSON.parse(`{ "$glovebox": "bytes", "__proto__": 1 }`)',
  ]) {
    await run(page, 'javascript', `return ${code}`);
    const value = new Function(`return ${code}`)();
    assert.equal(
      await page.textContent('#value'),
      stripVTControlCharacters(inspect(value, { colors: true, breakLength: 80, depth: 10 })),
    );
  }
  await run(page, 'javascript', 'return Object.assign(new RangeError("far"), { code: 7 })');
  assert.match(await page.textContent('#value'), /^RangeError: far\n +at .*code: 7/s);
});

test('of a flood, the start and the end are shown, with the exception, and all of it can be had', async (t) => {
  const page = await open(t);
  await run(page, 'python3', 'for i in range(20000): print("line", i)\nraise ValueError("the end")');
  const text = await page.textContent('#output');
  assert.match(text, /^line 0\n.*\n[\d,]+ lines left out\n.*line 19999\n/s);
  assert.match(text, /ValueError: the end\n/);
  assert.equal(await page.textContent('#message'), 'Line 2: ValueError: the end');
  const [, whole] = await downloaded(page, 'Download all output');
  assert.ok(whole.includes('line 10000\n'));

  await run(
    page,
    'javascript',
    'for (let i = 0; i < 9000; i++) console[i === 8000 ? "error" : "log"](i, "x".repeat(99))',
  );
  assert.match(await page.textContent('#output .error'), /^8000 x/);
  await run(page, 'python3', 'print("a" + "x" * 4_000_000 + "z")');
  const line = await page.textContent('#output');
  assert.match(line, /^ax+[\d,]+ characters left out\nx+z\n$/);
  assert.ok(line.length < 120_000);
  await run(page, 'javascript', 'for (let i = 0; i < 500; i++) console.log(i); return "last"');
  assert.ok(await isInView(page, '#value'));
});

test('streams keep to their own lines, and terminal codes are followed or removed', async (t) => {
  const page = await open(t);
  const shown = async (lang, code) => (await run(page, lang, code)) && page.textContent('#output');
  assert.equal(await shown('javascript', 'console.error(1); console.log(2); console.warn(3)'), '1\n2\n3\n');
  assert.deepEqual((await shown('sh', 'printf err >&2; printf out')).split('\n').sort(), ['err', 'out']);
  assert.equal(await shown('bash', String.raw`printf '10%%\r50%%\r100%%\ndos\r\nab\bc\n\n'`), '100%\ndos\nac\n\n');
  // The pause lets the first half of a sequence arrive alone.
  const codes = String.raw`printf '\e]0;title\a\e[2K\e[1;3'; sleep 0.05; printf '1mred\nstill\e(B\e[m \e[38;5;27mblue\a'`;
  assert.equal(await shown('bash', codes), 'red\nstill blue');
  const looks = await page.$$eval('#output span', (all) => all.map((span) => [span.textContent, span.className]));
  assert.deepEqual(looks[0], ['red\nstill', 'stdout bold']);
  const colours = await page.$$eval('#output span', (all) => all.map((span) => getComputedStyle(span).color));
  assert.equal(new Set(colours).size, 3);
});

test('params that are not JSON are refused', async (t) => {
  const page = await open(t);
  await page.fill('#input', '{ oops');
  assert.equal(await run(page), 'Not run');
  assert.match(await page.textContent('#message'), /Params are not JSON/);
});
