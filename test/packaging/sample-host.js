// A host as a user would write it. Its guests try the controls that a renamed option silently drops in node:vm.
import { runSandboxed, Sandbox } from 'glovebox';

export async function tryControls() {
  const sandbox = new Sandbox({ workers: 1, timeout: 100, allowEval: true });
  try {
    const spinner = await sandbox.run({ code: 'for (;;);' });
    const evaluated = await sandbox.run({ code: 'eval("1")', allowEval: false });
    const callback = await sandbox.run({ code: 'Promise.resolve().then(() => { for (;;); }); 1', timeout: 50 });
    const thrown = await sandbox.run({ code: '\nnull.x', tenant: 'acme', filename: 'rule.js', timeout: 3000 });
    const doubled = await runSandboxed((input) => input.amount * 2, { params: { amount: 21 } });
    return [
      // Far below the default limit.
      spinner.durationMs < 1500 && spinner.status,
      evaluated.exception?.name,
      callback.durationMs < 1500 && callback.status,
      /at (.*:\d+):\d+/.exec(thrown.exception.stack)[1],
      doubled.value,
    ];
  } finally {
    await sandbox.close();
  }
}
