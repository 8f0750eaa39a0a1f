// Run by root, this repeats the jail's tests as an ordinary user. Run by such a user, the others have already done so.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { chownSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { reachOf } from '../../../dist/jail/as-root.js';
import { launcherSyscalls } from '../../../dist/jail/backends.js';
import { LAUNCHER_ON_HOST } from '../../../dist/jail/view.js';
import { scratchFolder } from './support/jail.js';

const USER = 54321;
const root = resolve(import.meta.dirname, '../../..');
const files = ['test/host/programs', 'test/jail']
  .flatMap((folder) => readdirSync(join(root, folder)).map((name) => join(root, folder, name)))
  .filter((file) => file.endsWith('.test.js') && file !== import.meta.filename);

describe('as an ordinary user', { concurrency: 2 }, () => {
  for (const file of process.getuid() === 0 ? files : []) {
    test(file.slice(root.length + 1), async (t) => {
      // firejail wants an account. Like a service's, it has no shell. It exists only in a mount namespace of this
      // test's, where the checkout is in reach.
      const home = scratchFolder(t);
      chownSync(home, USER, USER);
      writeFileSync(`${home}/passwd`, `${readFileSync('/etc/passwd')}tester:x:${USER}:${USER}::${home}:/bin/false\n`);
      const reach = reachOf([root, dirname(dirname(process.execPath))].map((host) => ({ host, writable: false })));
      const plan = JSON.stringify({ ...reach, user: USER, syscalls: launcherSyscalls() });
      const command = [
        ...['--mount', 'sh', '-c', 'mount --bind "$0" /etc/passwd && exec "$@"', `${home}/passwd`],
        ...['/usr/bin/python3', '-B', `${LAUNCHER_ON_HOST}/as_root.py`, plan, '--'],
        ...[process.execPath, '--test-reporter=spec', file],
      ];
      const env = { PATH: '/usr/bin:/bin', HOME: home };
      const { code, stdout, stderr } = await promisify(execFile)('unshare', command, {
        cwd: '/',
        env,
        timeout: 500_000,
      }).catch((error) => error);
      assert.equal(code, undefined, stdout + stderr);
      assert.match(stdout, /pass [1-9]/);
    });
  }
});
