// An online judge: each submission is built once, and then run on every test in a jail of its own.
import { Sandbox } from 'glovebox';

const problem = {
  // Read two numbers and print their sum.
  limits: { cpuTimeout: 500, timeout: 5000, memoryLimit: 64, outputLimit: 65_536, processLimit: 16 },
  tests: [
    { input: '1 2\n', answer: '3' },
    { input: '-5 5\n', answer: '0' },
    { input: '2000000000 2000000000\n', answer: '4000000000' },
  ],
};

const submissions = [
  { author: 'right', lang: 'python3', code: 'print(sum(map(int, input().split())))' },
  {
    author: 'also-right',
    lang: 'cpp',
    code: '#include <iostream>\nint main() { long long a, b; std::cin >> a >> b; std::cout << a + b; }',
  },
  {
    author: 'overflow',
    lang: 'c',
    code: '#include <stdio.h>\nint main() { int a, b; scanf("%d %d", &a, &b); printf("%d", a + b); }',
  },
  { author: 'typo', lang: 'c', code: 'int main() { return 0 }' },
  { author: 'null', lang: 'c', code: 'int main() { return *(volatile int *)0; }' },
  { author: 'slow', lang: 'python3', code: 'while True: pass' },
  { author: 'greedy', lang: 'python3', code: 'table = [0] * 50_000_000' },
];

function verdictOf(result, answer) {
  switch (result.status) {
    case 'ok':
      return result.stdout.trim() === answer ? undefined : 'Wrong answer';
    case 'error':
      return `Runtime error (${result.error})`;
    case 'timeout':
      return 'Time limit exceeded';
    case 'memory':
      return 'Memory limit exceeded';
    case 'output':
      return 'Output limit exceeded';
    default:
      // Not the author's fault, so it must not count against them.
      throw new Error(`The judge failed: ${result.error}`);
  }
}

async function judge(sandbox, { author, lang, code }) {
  let program;
  try {
    // With each author as a tenant, nobody's slow submissions hold up anybody else's.
    program = await sandbox.compile({ lang, code, tenant: author, ...problem.limits });
  } catch (error) {
    if (error.code !== 'GLOVEBOX_COMPILE_FAILED') throw error;
    return `Compile error (${error.result.error})`;
  }
  for (const [index, { input, answer }] of problem.tests.entries()) {
    const verdict = verdictOf(await program.run({ stdin: input }), answer);
    if (verdict) return `${verdict} on test ${index + 1}`;
  }
  return 'Accepted';
}

const sandbox = new Sandbox();
const verdicts = await Promise.all(submissions.map((submission) => judge(sandbox, submission)));
for (const [index, { author, lang }] of submissions.entries()) {
  console.log(`${author.padEnd(11)} ${lang.padEnd(8)} ${verdicts[index]}`);
}
await sandbox.close();
