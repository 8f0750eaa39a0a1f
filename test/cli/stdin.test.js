// The command's own standard input, as a program's.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const command = (code) => [MAIN, 'run', '--lang', 'python3', '-e', code];

test('a program talks with its caller, and ends while its input is still open', { timeout: 60_000 }, async (t) => {
  const child = spawn(process.execPath, command('print("name?"); print("hi", input()); exit(3)'));
  t.after(() => child.kill());
  let heard = '';
  child.stdout.on('data', (data) => {
    heard += data;
    if (heard === 'name?\n') child.stdin.write('Ada\n');
  });
  assert.deepEqual([(await once(child, 'close'))[0], heard], [3, 'name?\nhi Ada\n']);
});

test('a redirected file is a file, a pipe is a pipe, and /dev/null is empty', () => {
  const code = 'import sys; print(sys.stdin.seekable(), len(sys.stdin.read()) > 0)';
  const through = (shell) =>
    spawnSync('sh', ['-c', shell, MAIN, process.execPath, ...command(code)], { encoding: 'utf8' }).stdout;
  assert.deepEqual(['"$@" <"$0"', 'cat "$0" | "$@"', '"$@" </dev/null'].map(through), [
    'True True\n',
    'False True\n',
    'False False\n',
  ]);
});
