// Runtimes that collect garbage or guard their stack are sized from the run's limits, not from the machine.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { Sandbox } from 'glovebox';
import { has } from '../support/jail.js';

const sandbox = new Sandbox({ workers: 2 });
after(() => sandbox.close());

/** Each keeps ARG MiB alive while it makes most of a gibibyte of garbage, or recurses ARG deep (without end, if negative). */
const SOURCES = {
  node: `
    const n = Number(process.argv[3]);
    const depth = (n) => (n === 0 ? 0 : 1 + depth(n - 1));
    if (process.argv[2] === 'recurse') try { console.log(depth(n)) } catch { console.log('caught') }
    else {
      const live = [];
      for (let i = 0; i < 12288; i++) live[i % (n * 16)] = new Array(8192).fill(0.5);
      console.log(n);
    }`,
  java: `public class Main {
    static int depth(int n) { return n == 0 ? 0 : 1 + depth(n - 1); }
    public static void main(String[] args) {
      int n = Integer.parseInt(args[1]);
      if (args[0].equals("recurse")) try { n = depth(n); } catch (StackOverflowError error) { System.out.println("caught"); return; }
      else if (args[0].equals("array")) n = new byte[n << 20].length >> 20;
      else { long[][] live = new long[n * 16][]; for (int i = 0; i < 16384; i++) live[i % live.length] = new long[8192]; }
      System.out.println(n);
    } }`,
  go: `package main
    import ("bytes"; "fmt"; "os"; "strconv")
    func main() {
      n, _ := strconv.Atoi(os.Args[2])
      live := make([][]byte, n*16)
      for i := 0; i < 16384; i++ { live[i%len(live)] = bytes.Repeat([]byte{1}, 65536) }
      fmt.Println(len(live) / 16)
    }`,
  ruby: `
    def depth(n) = n.zero? ? 0 : 1 + depth(n - 1)
    begin; puts depth(ARGV[1].to_i); rescue SystemStackError; puts 'caught'; end`,
};

const run = (lang, what, n, options) => sandbox.run({ lang, code: SOURCES[lang], args: [what, `${n}`], ...options });

describe('garbage is not an overrun, and live data past the limit is', () => {
  for (const [lang, live, memoryLimit] of [
    ['node', 32, 128],
    ['node', 300, 512],
    ['java', 10, 256],
    ['java', 140, 256],
    ['java', 4, 64],
    ['go', 80, 128],
  ]) {
    test(`${lang}, with ${live} MiB live in ${memoryLimit}`, async () => {
      has(await run(lang, 'keep', live, { memoryLimit }), { status: 'ok', stdout: `${live}\n`, stderr: '' });
    });
  }
  for (const lang of ['node', 'java', 'go']) {
    test(`${lang}, with too much`, async () => {
      has(await run(lang, 'keep', 200, { memoryLimit: 128 }), { status: 'memory', limit: 'memoryLimit' });
    });
  }
  test('a Java thread that fills the heap ends the run', async () => {
    const code =
      'class A { public static void main(String[] a) { new Thread(() -> { long[] all = new long[1 << 28]; }).start(); } }';
    has(await sandbox.run({ lang: 'java', code }), { status: 'memory', stdout: '' });
  });
  test('one Java array may take most of the limit', async () => {
    has(await run('java', 'array', 160, { memoryLimit: 256 }), { status: 'ok' });
    has(await run('java', 'array', 1000, { memoryLimit: 256 }), { status: 'memory' });
  });
});

for (const lang of ['node', 'java', 'ruby']) {
  test(`${lang} recurses deep, catches endless recursion, and keeps to stackLimit`, async () => {
    const printed = async (n, options) => {
      const result = await run(lang, 'recurse', n, { memoryLimit: 256, ...options });
      return result.success ? result.stdout : result.error;
    };
    assert.equal(await printed(200_000), '200000\n');
    for (const memoryLimit of [64, 256]) assert.equal(await printed(-1, { memoryLimit }), 'caught\n');
    assert.equal(await printed(10, { memoryLimit: 65_536 }), '10\n');
    assert.equal(await printed(200_000, { stackLimit: 1 }), 'caught\n');
  });
}
