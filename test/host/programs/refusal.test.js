// Bad options, and hosts on which there can be no jail.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { Sandbox } from 'glovebox';
import { fixFor } from '../../../dist/jail/advice.js';
import { scratchFolder } from './support/jail.js';

const BAD_RUNS = [
  ...['/x', 'a/../../x', '', 'a//b', 'a\0', 'x'.repeat(256)].map((name) => [{ files: { [name]: '' } }, 'files']),
  [{ files: { a: '', 'a/b': '' } }, 'files'],
  [{ files: { 'main.sh': '' } }, 'files.main.sh'],
  [{ files: { big: new Uint8Array(2 ** 21) }, diskLimit: 1 }, 'files'],
  [{ collect: ['../*'] }, 'collect[0]'],
  [{ collect: ['/etc/*'] }, 'collect[0]'],
  [{ args: ['a\0b'] }, 'args[0]'],
  [{ args: ['x'.repeat(200_000)] }, 'args'],
  [{ env: { 'A=B': '' } }, 'env'],
  [{ env: { A: 1 } }, 'env.A'],
  [{ cwd: 'relative' }, 'cwd'],
  [{ cwd: '/proc/1' }, 'cwd'],
];

const BAD_SANDBOXES = [
  [{ languages: { awk: { run: ['awk'] } } }, 'languages.awk.file'],
  [{ languages: { python3: { prelaod: [] } } }, 'languages.python3.prelaod'],
  [{ languages: { javascript: { file: 'a', run: ['a'] } } }, 'languages'],
  [{ fs: { roBind: [{ host: '/usr', guest: 'data' }] } }, 'fs.roBind[0].guest'],
  [{ fs: { roBind: [{ host: '/usr', guest: '/proc/../' }] } }, 'fs.roBind[0].guest'],
  [{ fs: { roBind: [{ host: '/no/such/folder', guest: '/data' }] } }, 'fs.roBind[0].host'],
  [
    { fs: { rwBind: [{ host: '/usr/share', guest: '/a' }], roBind: [{ host: '/usr/lib', guest: '/a/b' }] } },
    'fs.roBind[0]',
  ],
];

test('a bad option is refused by name', async () => {
  for (const [sandboxOptions, runOptions, field] of [
    ...BAD_RUNS.map((row) => [{}, ...row]),
    ...BAD_SANDBOXES.map(([options, field]) => [options, {}, field]),
  ]) {
    const attempt = async () => new Sandbox(sandboxOptions).run({ lang: 'sh', code: '', ...runOptions });
    await assert.rejects(attempt, { name: 'GloveboxError', field });
  }
});

/** Tries a program from a host inside bubblewrap, and says whether it ran, what was said, and what probe found. */
function fromInside(t, bwrapArgs, backend, before = '') {
  const proof = `${scratchFolder(t)}/ran`;
  const code = `
    import { Sandbox } from '${import.meta.resolve('glovebox')}';
    ${before}
    const sandbox = new Sandbox({ backend: '${backend}' });
    const { code, message, backend } = await sandbox.run({ lang: 'sh', code: 'touch ${proof}' }).catch((error) => error);
    console.log(JSON.stringify({ code, message, backend, probe: await sandbox.probe() }));
    await sandbox.close();`;
  const command = ['--dev-bind', '/', '/', ...bwrapArgs, process.execPath, '--input-type=module', '-e', code];
  const seen = JSON.parse(execFileSync('bwrap', command, { encoding: 'utf8' }));
  assert.equal(existsSync(proof), false);
  return seen;
}

function assertRefused(seen, pattern) {
  assert.equal(seen.code, 'GLOVEBOX_NO_JAIL');
  assert.match(seen.message, pattern);
  assert.deepEqual([seen.probe.backend, seen.probe.layers.programs], [null, []]);
  assert.ok(seen.probe.lacks.some(({ what, fix }) => seen.message.includes(what) && seen.message.includes(fix)));
}

const hide = (...programs) => programs.flatMap((name) => ['--ro-bind', '/dev/null', `/usr/bin/${name}`]);

test('firejail inside another sandbox is refused, never run bare', (t) => {
  assertRefused(fromInside(t, ['--unshare-pid', '--proc', '/proc'], 'firejail'), /firejail could not make a jail/);
});

test('with no back end installed, the package is named', (t) => {
  assertRefused(fromInside(t, hide('bwrap', 'firejail'), 'auto'), /apt-get install bubblewrap/);
});

test('without user namespaces, a program is refused', (t) => {
  const ordinary = ['--unshare-user', '--uid', '1000', '--disable-userns'];
  assertRefused(fromInside(t, ordinary, 'bwrap'), /bwrap could not make a jail/);
});

test('on another system, a program is refused', (t) => {
  const pretend = `Object.defineProperty(process, 'platform', { value: 'darwin' });`;
  assertRefused(fromInside(t, [], 'auto', pretend), /Programs need Linux/);
});

test("the fix is this host's own", () => {
  const on = (files) => fixFor('Permission denied', (path) => files[path]);
  assert.match(on({ '/proc/sys/kernel/apparmor_restrict_unprivileged_userns': '1' }), /AppArmor.*sysctl -w \S+=0/);
  assert.match(on({ '/proc/sys/user/max_user_namespaces': '0' }), /sysctl -w user.max_user_namespaces/);
  assert.match(on({ '/.dockerenv': '' }), /--security-opt seccomp/);
  assert.match(on({}), /needs Linux/);
});

test("a back end's own complaint gets its own fix, even in a container", () => {
  for (const [said, fix] of [
    ['bwrap: Unknown option --clearenv', /bubblewrap 0.5/],
    ['Error: invalid --deterministic-shutdown command line option', /firejail 0.9.72/],
    ['bwrap: --cap-add in setuid mode can be used only by root', /chmod u-s/],
    ['See "man firejail-users" for more details.', /firejail.users/],
  ]) {
    assert.match(
      fixFor(said, (path) => ({ '/.dockerenv': '' })[path]),
      fix,
    );
  }
});

test('a host that has a capability, as a service on a low port does, has both jails', (t) => {
  const service = ['--unshare-user', '--uid', '1000', '--cap-add', 'CAP_NET_BIND_SERVICE', '--cap-add', 'CAP_SETFCAP'];
  const { backend, probe } = fromInside(t, service, 'bwrap');
  assert.deepEqual([backend, probe.layers.snippets.includes('bwrap')], ['bwrap', true]);
});
