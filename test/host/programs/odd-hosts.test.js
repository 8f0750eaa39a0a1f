// Faults of the set-up and of the host. None of them is the author's error, and none is for good.
import assert from 'node:assert/strict';
import { chmodSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { launcherSyscalls } from '../../../dist/jail/backends.js';
import { openFor, printedByHost, scratchFolder } from './support/jail.js';

test('a command that cannot be executed is refused as a broken row', async (t) => {
  const folder = scratchFolder(t);
  chmodSync(folder, 0o755);
  writeFileSync(`${folder}/tool`, '#!/no/such/interpreter\n', { mode: 0o755 });
  const languages = {
    gone: { file: 'a', binary: 'sh', run: ['/no/such/program', '{file}'] },
    headless: { file: 'a', run: [`${folder}/tool`, '{file}'] },
    unbuilt: { file: 'a', binary: 'sh', compile: ['/no/such/compiler'], run: ['{out}'] },
  };
  const { run } = openFor(t, { languages });
  for (const lang of Object.keys(languages)) {
    await assert.rejects(run(lang, ''), { code: 'GLOVEBOX_NO_LANGUAGE', message: /No such file/ }, lang);
  }
});

test('a host that already has a seccomp listener runs programs', async () => {
  const withListener = `
import ctypes, os, struct, sys
libc = ctypes.CDLL(None)
allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
libc.prctl(38, 1, 0, 0, 0)
listener = libc.syscall(${launcherSyscalls().seccomp}, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow)))
assert listener > 0
if os.fork() == 0: os.execv(sys.argv[1], sys.argv[1:])
sys.exit(os.wait()[1] != 0)`;
  const code = `
    const sandbox = new Sandbox({ backend: 'bwrap' });
    const run = (size) => sandbox.run({ lang: 'python3', code: 'import mmap; mmap.mmap(-1, ' + size + ')' });
    console.log(JSON.stringify([(await run(4096)).status, (await run(2 ** 30)).error]));`;
  // A large shared mapping could not be counted there, so it is refused.
  assert.deepEqual(await printedByHost(code, ['/usr/bin/python3', '-c', withListener]), [
    'ok',
    'OSError: [Errno 12] Cannot allocate memory',
  ]);
});

test('a Node that passes sockets in another form runs programs cold, and refuses them a network', async () => {
  const code = `
    import childProcess from 'node:child_process';
    import { syncBuiltinESMExports } from 'node:module';
    const { spawn } = childProcess;
    childProcess.spawn = (...args) => {
      const child = spawn(...args);
      const { send } = child;
      if (send) child.send = (message, ...rest) => send.call(child, { wrapped: message }, ...rest);
      return child;
    };
    syncBuiltinESMExports();
    const sandbox = new Sandbox({ backend: 'bwrap' });
    const code = 'import sys; print(input(), "fractions" in sys.modules); sys.exit(3)';
    const results = await Promise.all(['a', 'b', 'c'].map((stdin) => sandbox.run({ lang: 'python3', code, stdin })));
    const online = await sandbox.run({ lang: 'sh', code: '', network: { allow: ['example.com'] } }).catch((error) => error);
    await sandbox.close();
    console.log(JSON.stringify([...results.map(({ stdout, exitCode }) => stdout + exitCode), online.message]));`;
  const [a, b, c, refusal] = await printedByHost(code);
  assert.deepEqual([a, b, c], ['a False\n3', 'b False\n3', 'c False\n3']);
  assert.match(refusal, /passes sockets.*cannot have a network/);
});

test('a sandbox works, warm, after its first programs found no descriptors', async () => {
  const code = `
    import { closeSync, openSync } from 'node:fs';
    const seen = new Set();
    for (const spare of [0, 1, 2, 3, 5, 8, 12, 16, 20, 24, 28, 50, 0, 2, 4, 8, 12, 16, 20, 24]) {
      const sandbox = new Sandbox();
      const run = () => sandbox.run({ lang: 'python3', code: 'import sys; print("fractions" in sys.modules)' });
      const taken = [];
      try {
        while (taken.length < 1000) taken.push(openSync('/dev/null'));
      } catch {}
      for (const descriptor of taken.splice(0, spare)) closeSync(descriptor);
      const first = await run().catch(() => ({}));
      for (const descriptor of taken) closeSync(descriptor);
      const { stdout, backend } = await run();
      seen.add([first.status === 'error', stdout, backend].join());
      await sandbox.close();
    }
    console.log(JSON.stringify([...seen]));`;
  assert.deepEqual(await printedByHost(code, ['sh', '-c', 'ulimit -n 256; exec "$@"', 'sh']), ['false,True\n,bwrap']);
});
