// Compiling and running a submission, against the bare toolchain with one bubblewrap for each step.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { promisify } from 'node:util';
import { Sandbox } from '../dist/index.js';
import { entryArgs, readonly, systemEntries } from '../dist/jail/bwrap.js';
import { figure, latency, median, table } from './measure.js';

const STDIN = '5\n3 1 4 1 5\n';
const PAIRS = Number(process.env.BENCH_ROUNDS ?? 5);

/** Each sorts its input and adds `n` to the largest, so that every `n` makes a new program. */
export const SUBMISSIONS = {
  cpp: {
    file: 'main.cpp',
    compile: 'g++ -std=gnu++20 -O2 -pipe -pthread -o main main.cpp',
    run: './main',
    source: (n) => `#include <bits/stdc++.h>
using namespace std;
int main() {
  int count;
  cin >> count;
  vector<long> all(count);
  for (auto& each : all) cin >> each;
  sort(all.begin(), all.end());
  cout << all.back() + ${n} << "\\n";
}`,
  },
  java: {
    file: 'Main.java',
    compile: 'javac Main.java',
    run: 'java Main',
    source: (n) => `import java.util.*;
public class Main {
  public static void main(String[] args) {
    Scanner in = new Scanner(System.in);
    List<Long> all = new ArrayList<>();
    for (int count = in.nextInt(); count > 0; count--) all.add(in.nextLong());
    Collections.sort(all);
    System.out.println(all.get(all.size() - 1) + ${n});
  }
}`,
  },
  go: {
    file: 'main.go',
    compile: 'go build main.go',
    run: './main',
    source: (n) => `package main
import ("bufio"; "fmt"; "os"; "sort")
func main() {
  in := bufio.NewReader(os.Stdin)
  var count int
  fmt.Fscan(in, &count)
  all := make([]int, count)
  for i := range all { fmt.Fscan(in, &all[i]) }
  sort.Ints(all)
  fmt.Println(all[count-1] + ${n})
}`,
  },
  rust: {
    file: 'main.rs',
    compile: 'rustc --edition=2021 -Copt-level=2 main.rs',
    run: './main',
    source: (n) => `use std::io::Read;
fn main() {
  let mut text = String::new();
  std::io::stdin().read_to_string(&mut text).unwrap();
  let mut all: Vec<i64> = text.split_whitespace().skip(1).map(|word| word.parse().unwrap()).collect();
  all.sort();
  println!("{}", all[all.len() - 1] + ${n});
}`,
  },
};

const ETC = readdirSync('/etc').filter((name) => /^(alternatives|ld\.so\.cache|java-.*)$/.test(name));

/** The folder lasts from step to step, and holds Go's build cache, which is therefore warm. */
export async function inBubblewrap(folder, command, stdin = '') {
  const entries = [...systemEntries(), ...ETC.map((name) => readonly(`/etc/${name}`))];
  const args = ['--unshare-all', '--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp', ...entries.flatMap(entryArgs)];
  const running = promisify(execFile)(
    'bwrap',
    [...args, '--bind', folder, '/work', '--chdir', '/work', ...command.split(' ')],
    {
      env: { PATH: '/usr/local/bin:/usr/bin:/bin', HOME: '/work' },
    },
  );
  running.child.stdin.on('error', () => {}).end(stdin);
  return (await running).stdout;
}

function check(stdout, n) {
  if (stdout !== `${5 + n}\n`) throw new Error(`A wrong answer: ${stdout}`);
}

export default async function compiling() {
  const sandbox = new Sandbox();
  const scratch = mkdtempSync(`${tmpdir()}/glovebox-bench-`);
  const rows = [];
  for (const [lang, { file, compile, run, source }] of Object.entries(SUBMISSIONS)) {
    const folder = `${scratch}/${lang}`;
    mkdirSync(folder);
    const ours = async (n) => {
      const result = await sandbox.run({ lang, code: source(n), stdin: STDIN });
      check(result.stdout || result.error, n);
    };
    const theirs = async (n) => {
      writeFileSync(`${folder}/${file}`, source(n));
      await inBubblewrap(folder, compile);
      check(await inBubblewrap(folder, run, STDIN), n);
    };
    // The first of each fills the caches that last between starts. Then they take turns.
    await Promise.all([ours(0), theirs(0)]);
    const times = [[], []];
    for (let n = 1; n <= PAIRS; n++) {
      for (const [index, work] of [ours, theirs].entries()) times[index].push(await latency(() => work(n), 1));
    }
    const [fresh, bare] = times.map(median);
    const again = await latency(() => ours(1));
    rows.push([`${lang}, a new program`, fresh, bare, `${figure(bare / fresh)}x`]);
    rows.push([`${lang}, the same source again`, again, bare, `${figure(bare / again)}x`]);
  }
  await sandbox.close();
  rmSync(scratch, { recursive: true });
  table('Milliseconds to compile and run one submission', ['work', 'Glovebox', 'bwrap', 'ratio'], rows);
}
