// What the back ends do to mounts unless they are told otherwise.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { descendants, eachBackend, scratchFolder } from './support/jail.js';

function folderIn(t, parent) {
  const folder = mkdtempSync(`${parent}/glovebox-test-`);
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(`${folder}/given`, 'given');
  return folder;
}

eachBackend('mounts', ({ backend, open }) => {
  // firejail does not start in a user namespace, so only root can give it a mount namespace to try this in.
  if (backend === 'bwrap' || process.getuid() === 0) {
    test('what the host later mounts below a read-only mount cannot be written to', (t) => {
      const folder = scratchFolder(t);
      chmodSync(folder, 0o755);
      mkdirSync(`${folder}/late`);
      const host = `
        import { execSync } from 'node:child_process';
        import { readdirSync } from 'node:fs';
        import { Sandbox } from '${import.meta.resolve('glovebox')}';
        const sandbox = new Sandbox({ backend: '${backend}', fs: { roBind: [{ host: '${folder}', guest: '/data' }] } });
        const onStdout = () => execSync('mount -t tmpfs late ${folder}/late; touch ${folder}/mounted');
        const code = 'echo; until [ -e /data/mounted ]; do sleep 0.01; done; touch /data/late/during';
        const results = [await sandbox.run({ lang: 'sh', code, onStdout })];
        results.push(await sandbox.run({ lang: 'sh', code: 'touch /data/late/after', diskLimit: 7 }));
        console.log(JSON.stringify([readdirSync('${folder}/late'), ...results.map(({ stderr }) => stderr)]));
        await sandbox.close();`;
      // The mounts are cut off from the machine's first, and then shared as systemd shares them.
      const asUser = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
      const command = ['--mount', 'sh', '-c', 'mount --make-rshared / && exec "$@"', 'sh', process.execPath];
      const seen = execFileSync('unshare', [...asUser, ...command, '--input-type=module', '-e', host]);
      const [written, ...errors] = JSON.parse(seen);
      assert.deepEqual(written, []);
      for (const error of errors) assert.match(error, /Read-only file system/);
    });
  }

  if (backend === 'bwrap') {
    test('the launcher keeps no capability once it has closed its mounts', async () => {
      await open().out('sh', '');
      const statuses = descendants(process.pid, 2).map((pid) => readFileSync(`/proc/${pid}/status`, 'utf8'));
      assert.match(statuses.join(''), /^Name:\spython/m);
      assert.doesNotMatch(statuses.join(''), /^Cap(Prm|Eff|Amb):\s0*[^0\n]/m);
    });
  }

  test('a folder in /var can be read and written', async (t) => {
    const host = folderIn(t, '/var/tmp');
    const { out } = open({ fs: { rwBind: [{ host, guest: '/data' }] } });
    assert.equal(await out('sh', 'cat /data/given; touch /data/made'), 'given');
    assert.ok(existsSync(`${host}/made`));
  });

  test('a folder that the back end covers is shown as it is, or refused', async (t) => {
    const name = folderIn(t, '/var/lock').split('/').at(-1);
    const { out } = open({ fs: { roBind: [{ host: '/var/lock', guest: '/data' }] } });
    const shown = out('sh', `test -d /data/${name} && echo shown`);
    if (backend === 'bwrap') assert.equal(await shown, 'shown\n');
    else await assert.rejects(shown, { code: 'GLOVEBOX_NO_JAIL', message: /lock is hidden.*Use bubblewrap/ });
  });

  test('many mounts with long names work', async (t) => {
    const folder = scratchFolder(t);
    const roBind = Array.from({ length: 40 }, (_, n) => ({
      host: `${folder}/${n} it's "$é" ${'x'.repeat(200)}`,
      guest: `/data/${n}`,
    }));
    for (const { host } of roBind) writeFileSync(host, '.');
    assert.equal(await open({ fs: { roBind } }).out('sh', 'cat /data/*'), '.'.repeat(40));
  });

  test('a mount with no place in a read-only folder says so', async (t) => {
    const { run } = open({ fs: { roBind: [{ host: scratchFolder(t), guest: '/usr/no-such-folder' }] } });
    await assert.rejects(run('sh', ''), { message: /no-such-folder.*must already exist/ });
  });
});
