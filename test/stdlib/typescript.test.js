// What of TypeScript is more than taking out types, against what esbuild makes of them.
import { deepStrictEqual, equal } from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { transformSync } from 'esbuild';
import { patientSandbox, run as valueFrom } from './support/compare.js';

const sandbox = patientSandbox();
const lang = 'typescript';
const run = (where, code) => valueFrom(where, code, { lang });

const SOURCES = {
  'an enum has a member of its own name': 'enum B { A, B, C, D = B + C } B',
  'an enum belongs to its block': `
    enum L { a }
    const seen: unknown[] = [{ enum: 1 }]
    { enum L { b } enum L { c = 1 } seen.push(L) }
    for (const n of [2, 3]) { const enum M { n = 4 } seen.push(M.n) }
    function f() { enum L { d } return L }
    [L, seen, typeof M, f()]`,
  'a cast of several lines stays with its return': `
    function f() { return <{
      a: number
    }>{ a: 1 } }
    const o = { return<
      T
    >(x: T) { return x } }
    class K { throw<
      T
    >(x: T) { return x } }
    [f(), o.return<
      number
    >(2), new K().throw(3)]`,
  'an enum maps only its numbers back': `
    enum P { a = 'x' }
    enum E { A = 'A', B = A, 'c-d' = P.a, T = \`t\`, N = -1, 'o-p' = 1 << 2, Q, public = (7 as number) }
    E`,
  'with no semicolons, statements and members stay apart': `
    const seen: unknown[] = [], id = <T,>(x: T) => x
    const a = 1 as number
    (() => seen.push(a))()
    const b = seen satisfies object
    [2].forEach((n) => seen.push(n))
    let c = 3
    import type { X } from 'x'
    [c] = [4]
    c = id(c)!
    type Y = 1
    ;[c] = [c + 1]
    c++
    declare const d: 1 // a comment
    -c
    const sum = c as number
      + id<number>
      (1)
    function f(this: void, [n]: number[]) { return n }
    class K {
      x = 1
      private ['y'] = 2
      public *g() { yield 3 }
      static readonly ['z'] = 4
    }
    [seen, c, sum, f([6]), { ...new K() }, [...new K().g()], K.z]`,
  'every kind of member': `
    namespace N {
      const hidden: number = 1
      export const a = hidden + 1, { b, c: [d = a] } = { b: 3, c: [] }
      export let unset: string
      export function f<T>(x: T): T[] { return [x] }
      export async function* g() {}
      export abstract class K { static n = a }
      export enum E { X = 4, Y }
      export const enum F { Z = 'z' }
      export interface I { n: number }
      export type T = string
      export declare const ambient: number
      export const all = { a, e: E.Y, k: K.n, f: f(b) }
    }
    [N.all, N.d, 'hidden' in N, 'unset' in N, N.f.name, N.g.name, N.E, N.F.Z]`,
  'an exported variable is one variable, inside and out': `
    namespace Counter { export let n = 0; export const next = () => ++n; export const hide = (n: number) => n }
    Counter.next(); Counter.n += 10; [Counter.next(), Counter.n, Counter.hide(5)]`,
  'blocks merge': `
    const a = 'outer', b = 'outer'
    namespace N { export const a = 1; const b = 2; export function early() { return later() } }
    module N { export function later() { return [a, b] } }
    N.early()`,
  'nested and dotted names': `
    namespace A.B.C { export const c = 1; export const viaB = () => [B.C.c, C.c, A.B.C.c, b, a] }
    namespace A {
      export const a = 2, f = 'outer'
      export namespace B { export const b = a + C.c; export function f() {} export const own = [typeof f, B.b] }
      namespace Private { export const p = 5 }
      namespace Private { export const q = p + Private.p }
      export const q = Private.q
      export import Short = B.C
    }
    import Alias = A.B
    ;[A.B.C.viaB(), A.B.own, A.q, Object.keys(A).sort(), A.Short.c, Alias.b]`,
  'merging with a class, a function and an enum': `
    class K { static a = 1 } namespace K { export const b = K.a + 1 }
    function f() { return f.n } namespace f { export const n = 3 }
    enum E { X } namespace E { export const parse = (name: string) => E[name] }
    namespace Outer {
      export class In {} export namespace In { export const n = 4 }
      export enum M { Y = 5 } export namespace M { export const n = M.Y }
    }
    [K.b, f(), E.parse('X'), Outer.In.n, Outer.M.n]`,
  'one with only types, or declared, is nothing': `
    namespace T { export type A = 1; export namespace U { export interface B {} } }
    const T = 5
    declare namespace D { const x: number; namespace E { const y: \`a\${string}\` } }
    declare module 'm' { namespace F { const z: 1 } }
    declare global { namespace G { const w: 1 } }
    namespace Last { export const n = 1 }
    [T, typeof D, typeof E, typeof F, typeof G, Last.n]`,
  'the words elsewhere, and a member with the name of its namespace': `
    const namespace = 1, module = { namespace }, text = \`
    namespace X { }\`
    // namespace Y {
    namespace Été { export const Été = 1, n_1 = 2; export const get = () => Été + n_1 }
    [module, text, Été.get()]`,
};

for (const [name, code] of Object.entries(SOURCES)) {
  test(name, async () => {
    const expected = structuredClone(runInNewContext(transformSync(code, { loader: 'ts' }).code));
    deepStrictEqual(await run(sandbox, code), expected);
    deepStrictEqual(await run(sandbox, `await 0;${code.replaceAll('\n', '\r\n')}`), expected);
  });
}

test("failures in a namespace are at the author's line and column", async () => {
  const place = async (code) => /:(\d+:\d+)\)?$/m.exec((await sandbox.run({ code, lang })).exception.stack)[1];
  const head = 'namespace A.B { export let n: number = 1; n += n; ';
  for (const rest of ['throw new Error()', 'let a, a', 'let b = ;'])
    equal(await place(`${head}${rest} }`), await place(' '.repeat(head.length) + rest), rest);
});

test("a session's later run adds to a namespace", async () => {
  const session = await sandbox.session();
  await run(session, 'export namespace N { export const a = 1 }');
  deepStrictEqual(await run(session, 'namespace N { export const b = N.a + 1 } N'), { a: 1, b: 2 });
  await session.close();
});
