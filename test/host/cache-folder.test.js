import { match, ok, strictEqual } from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';

const module = new URL('../../dist/host/cache-folder.js', import.meta.url);

/** The folder that a new process picks, after `prepare` has had its way with the user's cache and the temporary one. */
function picked(t, prepare) {
  const base = mkdtempSync(join(tmpdir(), 'glovebox-test-'));
  t.after(() => rmSync(base, { recursive: true }));
  prepare(join(base, 'glovebox'), join(base, `glovebox-cache-${process.getuid()}`));
  const code = `import('${module}').then(async (m) => process.stdout.write(await m.cacheFolder('kind')))`;
  const env = { XDG_CACHE_HOME: base, TMPDIR: base };
  const folder = execFileSync(process.execPath, ['-e', code], { env, encoding: 'utf8' });
  return { name: folder.slice(base.length + 1), lasts: existsSync(folder) };
}

test("the cache is in the user's cache folder, and lasts", (t) => {
  const { name, lasts } = picked(t, () => {});
  strictEqual(name, 'glovebox/kind');
  ok(lasts);
});

test('where that cannot be made, the cache is in the temporary folder', (t) => {
  strictEqual(picked(t, (user) => writeFileSync(user, '')).name, `glovebox-cache-${process.getuid()}/kind`);
});

test('a folder that another user could change is never used', (t) => {
  const { name, lasts } = picked(t, (user, temporary) => {
    mkdirSync(user);
    chmodSync(user, 0o777);
    symlinkSync(user, temporary);
  });
  match(name, /^glovebox-cache-\w{6}\/kind$/);
  ok(!lasts);
});
