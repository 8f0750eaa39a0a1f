// `glovebox run` gives the right answer for a contest solution in each language, as an editor on Windows saves it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { scratchFolder } from '../support/jail.js';

const COMMAND = fileURLToPath(new URL('../../../../dist/cli/main.js', import.meta.url));

/** The largest sum of neighbouring numbers. */
const [INPUT, ANSWER] = ['9\n-2 1 -3 4 -1 2 1 -5 4\n', '6\n'];
const SOLUTIONS = {
  'a.C': `#include <stdio.h>
int main(void) {
  long best = 0, sum = 0, n;
  for (scanf("%*d"); scanf("%ld", &n) == 1;) if ((sum = (sum > 0 ? sum : 0) + n) > best) best = sum;
  printf("%ld\\n", best);
}`,
  'a.CPP': `#include <bits/stdc++.h>
#define int long long
signed main() {
  int best = 0, sum = 0, n;
  for (std::cin >> n; std::cin >> n;) best = std::max(best, sum = std::max(sum, 0LL) + n);
  std::cout << best << "\\n";
}`,
  'my solution (1).JAVA': `package round1;
public class Solution {
  public static void main(String[] args) {
    java.util.Scanner in = new java.util.Scanner(System.in);
    long best = 0, sum = 0;
    for (int count = in.nextInt(); count > 0; count--) best = Math.max(best, sum = Math.max(sum, 0) + in.nextLong());
    System.out.println(best);
  }
}`,
  'a_test.GO': `package main
import "fmt"
func main() {
  var count, n, sum, best int
  for fmt.Scan(&count); count > 0; count-- {
    fmt.Scan(&n)
    if sum += n; sum < 0 { sum = 0 } else if sum > best { best = sum }
  }
  fmt.Println(best)
}`,
  'a-b.RS': `fn main() {
  let line = std::io::stdin().lines().nth(1).unwrap().unwrap();
  let sums = line.split_whitespace().scan(0, |sum, n| { *sum = n.parse::<i64>().unwrap() + 0.max(*sum); Some(*sum) });
  println!("{}", sums.max().unwrap());
}`,
  'a.RB': `#!/usr/bin/env ruby
gets
sum = 0
puts gets.split.map { |n| sum = [sum, 0].max + n.to_i }.max`,
  'a.PHP': `<?php
fgets(STDIN);
$best = $sum = 0;
foreach (explode(' ', trim(fgets(STDIN))) as $n) $best = max($best, $sum = max($sum, 0) + $n);
echo $best, PHP_EOL;
?>`,
  'a.PL': `#!/usr/bin/perl -w
use List::Util 'max';
<STDIN>;
my $sum = 0;
print max(map { $sum = max($sum, 0) + $_; 0 + $sum } split ' ', <STDIN>), "\\n";`,
  'no-extension': `#!/usr/bin/env lua5.4
local best, sum = 0, 0
for _ = 1, io.read('n') do
  sum = math.max(sum, 0) + io.read('n')
  best = math.max(best, sum)
end
print(best)`,
};

async function glovebox(t, files, ...args) {
  const cwd = scratchFolder(t);
  for (const [name, text] of Object.entries({ ...files, input: INPUT })) {
    writeFileSync(`${cwd}/${name}`, `\ufeff${text}\n`.slice(name === 'input' ? 1 : 0).replaceAll('\n', '\r\n'));
  }
  const running = promisify(execFile)(process.execPath, [COMMAND, 'run', ...args, '--stdin', 'input'], { cwd });
  const { stdout, stderr, code = 0 } = await running.catch((error) => error);
  return { stdout, stderr, code };
}

describe('a contest solution', { concurrency: 2 }, () => {
  for (const [name, code] of Object.entries(SOLUTIONS)) {
    test(name, async (t) => {
      const { stderr, ...result } = await glovebox(t, { [name]: code }, name, '--memory-limit', '256');
      assert.deepEqual(result, { stdout: ANSWER, code: 0 }, stderr);
      assert.equal(stderr, '');
    });
  }
});

test('a source that does not compile shows why, once, and exits with 1', async (t) => {
  const { code, stderr } = await glovebox(t, { 'a.go': 'package main\nfunc main() { x() }' }, 'a.go');
  assert.deepEqual([code, stderr.match(/undefined: x/g).length], [1, 1]);
});

test('other sources, a name and words for the compiler can be given', async (t) => {
  const files = {
    'a.c': '#include <stdio.h>\n#include "lib/n.h"\nint main() { printf("%s %d", __FILE__, n()); }',
    'b.c': 'int n() { return N; }',
    'b.h': 'int n();',
  };
  const flags = ['--file', 'b.c', '--file', 'lib/n.h=b.h', '--compile-arg=-DN=7', '--filename', 'sol.c'];
  assert.deepEqual(await glovebox(t, files, 'a.c', ...flags), { stdout: '/tmp/sol.c 7', stderr: '', code: 0 });
});
