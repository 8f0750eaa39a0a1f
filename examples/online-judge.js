// An online judge: each submission is built once, and then run on every case in a jail of its own.
import { Sandbox } from 'glovebox';

const sum = {
  // Read two numbers and print their sum.
  cpuTimeout: 500,
  memoryLimit: 64,
  stopOnFailure: true,
  cases: [
    { stdin: '1 2\n', expected: '3\n' },
    { stdin: '-5 5\n', expected: '0\n' },
    { stdin: '2000000000 2000000000\n', expected: '4000000000\n' },
  ],
};

const guess = {
  // Find a number from 1 to 1000 in ten guesses. The interactor knows it, and the solution never sees its file.
  cpuTimeout: 500,
  cases: [{ stdin: '1' }, { stdin: '617' }],
  interactor: {
    lang: 'python3',
    code: `import sys
secret = int(open(sys.argv[1]).read())
for _ in range(10):
    guess = int(input())
    print('=' if guess == secret else '<' if secret < guess else '>', flush=True)
    if guess == secret: sys.exit(0)
sys.exit('More than ten guesses')`,
  },
};

const bisect = `low, high = 1, 1000
while True:
    middle = (low + high) // 2
    print(middle, flush=True)
    reply = input()
    if reply == '=': break
    low, high = (low, middle - 1) if reply == '<' else (middle + 1, high)`;

const submissions = [
  [sum, 'right', 'python3', 'print(sum(map(int, input().split())))'],
  [
    sum,
    'also-right',
    'cpp',
    '#include <iostream>\nint main() { long long a, b; std::cin >> a >> b; std::cout << a + b; }',
  ],
  [sum, 'overflow', 'c', '#include <stdio.h>\nint main() { int a, b; scanf("%d %d", &a, &b); printf("%d", a + b); }'],
  [sum, 'typo', 'c', 'int main() { return 0 }'],
  [sum, 'null', 'c', 'int main() { return *(volatile int *)0; }'],
  [sum, 'slow', 'python3', 'while True: pass'],
  [sum, 'greedy', 'python3', 'table = [0] * 50_000_000'],
  [guess, 'bisects', 'python3', bisect],
  [guess, 'counts', 'bash', 'for n in {1..1000}; do echo $n; read reply; [ $reply = = ] && break; done'],
];

const sandbox = new Sandbox();
// With each author as a tenant, nobody's slow submissions hold up anybody else's.
const reports = await Promise.all(
  submissions.map(([problem, tenant, lang, code]) => sandbox.judge({ ...problem, tenant, lang, code })),
);
for (const [index, { verdict, message }] of reports.entries()) {
  const [, author, lang] = submissions[index];
  console.log(`${author.padEnd(11)} ${lang.padEnd(8)} ${verdict.padEnd(14)} ${message}`.trimEnd());
}
await sandbox.close();
