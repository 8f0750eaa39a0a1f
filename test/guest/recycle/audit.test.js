import { deepStrictEqual, equal, ok } from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { Harness } from '../../support/context.js';
import { CHANGES, changing } from '../../support/intrinsics.js';

const harness = new Harness();
const expressions = harness.expressions();

function agrees(code, on = harness) {
  const { fast, change } = on.run(code);
  ok(!fast || change === '', `The fast audit missed a change to ${change}:${code}`);
  return fast;
}

test('ordinary scripts leave a context fit for the next', () => {
  for (const code of [
    'var a = 1; function f() {} x = Symbol(); globalThis[x] = 1; let b; class C {}',
    'var params = 5; console = setTimeout = null; var Buffer = 1',
    'const o = Object.freeze(Object.defineProperty({}, "a", {})); delete o.b; new Proxy({}, {}); ({}).__proto__ = null',
    '/(a)/.exec("a"); new Intl.NumberFormat().format(1); new Error().stack; Math.random()',
    'console.log("x"); clearTimeout(setTimeout(() => {}))',
    'null.x',
  ]) {
    deepStrictEqual(harness.run(code), { fast: true, change: '' }, code);
  }
});

test('a context is retired for each of the changes that are easy to miss', () => {
  for (const code of [
    'Object.getOwnPropertyDescriptor(new Error(), "stack").get.x = 1',
    'Object.getPrototypeOf(Iterator.from({ next() {} })).x = 1',
    'delete Date.now.length',
    'delete Object.prototype.constructor',
    'delete TypeError.prototype.message',
    'Math.__proto__ = {}',
    'new (class extends function () { return Math } { abs = Math.abs })()',
    'const { abs } = Math; delete Math.abs; Math.abs = abs',
    'const n = Error.stackTraceLimit; delete Error.stackTraceLimit; Error.stackTraceLimit = n',
    'Object.defineProperty(globalThis, "x", { value: 1, enumerable: true })',
    'function escape() {}',
    'function print() {}',
    'function params() {}',
    'delete params',
    'Array.prototype.length = 1',
    'new FinalizationRegistry(() => {}).register({})',
    'Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 1)',
  ]) {
    equal(harness.run(code).fast, false, code);
  }
  const withEval = new Harness({ allowEval: true });
  for (const code of ['WebAssembly.x = 1', 'eval("del" + "ete Date.now.length")', 'Function.x = 1', 'eval.x = 1']) {
    equal(withEval.run(code).fast, false, code);
  }
});

for (const change of CHANGES) {
  test(`on the built-ins: ${change}`, () => {
    ok(expressions.length > 800);
    // Most changes retire the context, and a new one takes milliseconds. Without AUDIT_ALL, each change is made only to a
    // share of the built-ins: a smaller one of the plain functions, which are all alike.
    const turn = CHANGES.indexOf(change);
    for (const [index, expression] of expressions.entries()) {
      const stride = process.env.AUDIT_ALL ? 1 : /\.[gs]et$|\["(?!prototype)[a-z]\w*"\]$/.test(expression) ? 29 : 5;
      if (index === 0 || (index + turn) % stride === 0) agrees(changing(expression, change, index + turn));
    }
  });
}

test('whenever the fast audit says clean, the plain audit agrees', () => {
  const step = fc.tuple(fc.constantFrom(...expressions), fc.constantFrom(...CHANGES), fc.nat(60));
  // Changes that often do nothing, so that many runs end clean.
  const harmless = fc.tuple(
    fc.constantFrom('({ a: 1 })', '[1]', '(function () {})', 'params'),
    fc.constantFrom(...CHANGES),
    fc.nat(5),
  );
  const withEval = new Harness({ allowEval: true });
  const verdicts = new Set();
  fc.assert(
    fc.property(
      fc.array(fc.oneof(step, harmless, harmless), { minLength: 1, maxLength: 4 }),
      fc.boolean(),
      (steps, allowEval) => {
        verdicts.add(agrees(steps.map((each) => changing(...each)).join(''), allowEval ? withEval : harness));
      },
    ),
    { seed: 20270102, numRuns: 800 },
  );
  equal(verdicts.size, 2);
});

test('the audit still finds changes once it has been optimised', () => {
  for (const code of [
    'Math.abs = 1',
    'Array.prototype.map = Array.prototype.filter',
    'parseInt = 1',
    'delete Math.abs',
  ]) {
    harness.renew();
    const turn = harness.check;
    harness.check = { applySync: () => '' };
    for (let i = 0; i < 8000; i++) harness.run('1');
    harness.check = turn;
    equal(harness.run(code).fast, false, code);
  }
});
