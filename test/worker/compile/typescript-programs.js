// Small TypeScript programs. Each ends in an expression, whose value is compared with that of tsc's output.

/** Each is tried in every one of the PLACES. */
const EXPRESSIONS = [
  '[1, 2].map(n => <any>{ id: n })',
  '[1].map(n => ({ n }) as object)',
  '[1].map(n => <any><unknown>{ n }.n)',
  '(1 + 1 as number) * 2',
  '2 * 3 as number + 1',
  '<number>1 + <number>2 * 3',
  '-<number>(2 ** 2)',
  'null as any ?? "other"',
  '({ a: 1 } satisfies { a: number }).a',
  '[1, "b"] as const',
  '({ f<T>(x: T) { return x } }).f<number>(3)',
  '(<T,>(x: T): T[] => [x])<string>("a")',
  '(<const T extends readonly unknown[]>(x: T) => x.length)([1, 2])',
  '((x?: number, ...rest: string[]): number => x ?? rest.length)()',
  '((x: unknown): x is string => typeof x === "string")("a")',
  '((a: number): {\n  n: number\n} => ({ n: a }))(4)',
  '(function (this: { n: number }, by: number) { return this.n * by }).call({ n: 2 }, 3)',
  '(function <T>(x: T): asserts x {}).length',
  'new Map<string, Array<Set<number>>>([["a", []]]).size',
  '(Array<number>).name',
  'String.raw<unknown>`a${1 as number}b${<any>"c"}`',
  '({ a: { b: 1 } } as any)!.a!?.b!',
  '(null as any)?.a!.b.c',
  'true ? (1 as number) : (2 as number)',
  '(true ? (x: number): number => x : (x: number) => -x)(5)',
  '1 < 2 == 3 > 2',
  '((a: any, b: any, c: any) => [a < b, b > c])(1, 2, 3)',
  '(8 as number) >> 1 >>> (1 as number)',
  '(6 as number) / 2 / (1 as number)',
  '/<T>(x as y)!/.source',
  '({ as: 1, satisfies: 2, type: 3, declare: 4, readonly: 5, enum: 6 })',
  '(({ a = 1, b: [c] }: { a?: number; b: number[] }) => a + c)({ b: [2] })',
  '({ ...new (class<T> { a?: T; b!: number; declare c: 1; d: number = 1; static e?: 2 })() })',
  '({ ...new (class { constructor(public a: number, private readonly b = a + 1, c?: 1) {} d = 3 })(1) })',
  'new (class extends Array<number> implements Iterable<number> { override get [Symbol.toStringTag](): string { return "t" } })(2).length',
  'new (class { accessor n: number = 1; #p: number = 2; sum(): number { return this.n + this.#p } })().sum()',
  'typeof (async <T,>(x: T): Promise<T> => await x)',
  '[...(function* (): Generator<number> { yield <number>1; yield* [2] as number[] })()]',
];

const PLACES = [
  (e) => `;(${e})`,
  (e) => `const value: unknown = ${e}\nvalue`,
  (e) => `function f<T>(): T {\r\n  return ${e}\r\n}\r\nf<never>()`,
  (e) => `enum Unused { A }\nconst f = (): unknown => (${e})\nf()`,
  (e) => `class K { private field: unknown = ${e}\n  public ['get']() { return this.field } }\nnew K().get()`,
  (e) => `namespace N { export const value = [${e}] }\nN.value`,
  (e) => `let value: any\ntype T = 1\n;[value] = [${e}]\ninterface I {}\n({ value })`,
];

const LOGGED = 'const seen: unknown[] = [];';

const SHORT = [
  'const a = E.B; const enum E { A, B } a',
  'function f() { return E.S } const s = f(); const enum E { S = "s", T = `${S}t` } [s, E.T]',
  'enum E { A = 1 } enum E { B = A + 1, C } E',
  'enum E { A = "x".length, B = A << 2, C = ~B, D = 1 / 0, N = NaN } E',
  'declare enum E { A } declare const enum F { B = 7 } [typeof E, F.B]',
  'enum E { "a b" = 1, constructor = 2 } [E["a b"], E[2]]',
  'function f(x: string): string\nfunction f(x: number): number\nfunction f(x: any) { return x }\nf(1)',
  'abstract class A { abstract x: number; abstract f(): void; g() { return "x" in this } } class B extends A {} new B().g()',
  'class A { f(x: 1): void; f(x: 2): void; f(x: any) { return x } [key: string]: any } new A().f(2)',
  'class A { constructor(protected a: number) {} } class B extends A { b = this.a; constructor(public c: number) { super(c * 2) } } ({ ...new B(2) })',
  'class A { static n: number; static { A.n = 1 as number } } A.n',
  'class A { get?: number\n set!: number\n static?: 1\n x = 1 } Object.keys(new A())',
  'let a!: number; (a as number) = 1; a!++; (<number>a) += 2; a',
  'let a: number, b: string; [a, b!] = [1, "b"] as [number, string]; ({ a: a as number } = { a: 2 }); [a, b]',
  'let r; try { throw 1 } catch (e: unknown) { r = e } r',
  'let n = 0; for (const x of [1, 2] as number[]) n += x; for (let i: number = 0; i < 2; i++) n++; n',
  'let n = 0; if (n) type A = 1; n++; n',
  'declare function f(): void; declare class C {} declare let v: 1; [typeof f, typeof C, typeof v]',
  'type F = <T>(x: T) => T extends (infer U extends string)[] ? `${U}!` : { [K in keyof T as K]-?: T[K] }; 1',
  'let type = 1, as = 2, namespace = 3, declare = 4, abstract = 5; type\nas\n;[type, as, namespace, declare, abstract]',
  'const f = (x: number) => x; f<number>\n(2)',
  'const o = { f(this: any) { return this === o } }; [(o.f as any)(), (<any>o.f)(), o.f!(), (o.f satisfies unknown)()]',
  'const f = (() => {}) as unknown as Function, g = <any>function () {}; [typeof f, typeof g]',
  'function d(m: any, c: any) { return (n: number) => m(n) * 2 } class A { @d f(n: number) { return n } } new A().f(2)',
  'const add = (n: number) => (_: any, c: any) => (v: number) => v + n; class A { @add(1) @add(10) x = 0 } new A().x',
  'const tag = (k: any) => class extends k { tag = 1 }; @tag class A { own = 2 } ({ ...new A() })',
  `${LOGGED} const d = (_: any, c: any) => { seen.push(c.kind, c.name, c.static); c.addInitializer(() => seen.push("init")) };
   @d class A { @d static s() {} @d get g() { return 1 } @d accessor a = 1; @d #p() {} } new A(); seen`,
  'const email = "a@b.c", accessor = 1, using = 2; [email, accessor, using]',
];

const LONGER = {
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
    namespace N { export function later() { return [a, b] } }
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

export const PROGRAMS = [
  ...EXPRESSIONS.flatMap((expression) => PLACES.map((place) => place(expression))),
  ...SHORT,
  ...Object.values(LONGER),
];
