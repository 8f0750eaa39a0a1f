// Toolchains that are not the system's: conda-forge's, and ones behind a version manager.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { Sandbox } from 'glovebox';
import { reachOf } from '../../../../dist/jail/as-root.js';
import { LAUNCHER_ON_HOST } from '../../../../dist/jail/view.js';
import { condaEnvironment } from '../../../../scripts/conda.mjs';
import { has, runnersOf, scratchFolder } from '../support/jail.js';
import { compareWithBare } from './support/compare.js';

function open(t, languages) {
  const sandbox = new Sandbox({ workers: 2, languages });
  t.after(() => sandbox.close());
  return { sandbox, ...runnersOf(sandbox) };
}

const PROGRAMS = { java: 'javac', go: 'go', rust: 'rustc', ruby: 'ruby', php: 'php', perl: 'perl', lua: 'lua' };
const bin = condaEnvironment('languages', ['openjdk', 'go-nocgo', 'rust', 'ruby', 'php', 'perl', 'lua'], 'rustc');
const skip = !bin && !process.env.CI && 'conda-forge cannot be had here';

for (const [lang, program] of Object.entries(PROGRAMS)) {
  test(`conda-forge's ${lang} gives what it gives bare`, { skip }, (t) =>
    compareWithBare(t, open(t, { [lang]: { binary: `${bin}/${program}` } }).sandbox, lang, [bin]),
  );
}

test("a conda environment's fonts are found without complaint", { skip }, async (t) => {
  const { run } = open(t, { java: { binary: `${bin}/javac` } });
  const result = await run('sh', `${bin}/fc-match sans`);
  has(result, { status: 'ok', stderr: '' });
  assert.match(result.stdout, /\.ttf/);
});

test("rustup's stand-in leads to its toolchain, and the rest of its folder stays hidden", async (t) => {
  const home = scratchFolder(t);
  const toolchain = `${home}/toolchains/stable`;
  for (const folder of [`${home}/bin`, `${toolchain}/bin`, `${toolchain}/lib/rustlib`])
    mkdirSync(folder, { recursive: true });
  writeFileSync(`${home}/bin/rustup`, `#!/bin/sh\n[ "$*" = "--print sysroot" ] && echo ${toolchain}`, { mode: 0o755 });
  symlinkSync('rustup', `${home}/bin/rustc`);
  writeFileSync(`${home}/credentials.toml`, '');
  writeFileSync(`${toolchain}/lib/real`, realpathSync('/usr/bin/rustc'));
  writeFileSync(`${toolchain}/bin/rustc`, `#!/bin/sh\nexec $(cat ${toolchain}/lib/real) "$@"`, { mode: 0o755 });
  const { out } = open(t, { rust: { binary: `${home}/bin/rustc` } });
  assert.equal(await out('rust', 'fn main() { print!("1") }'), '1');
  assert.equal(await out('sh', `ls ${home}`), 'toolchains\n');
});

test("a shell's python and python3 are the row's", async (t) => {
  const project = scratchFolder(t);
  execFileSync('/usr/bin/python3', ['-m', 'venv', '--without-pip', project]);
  const { out } = open(t, { python3: { binary: `${project}/bin/python` } });
  const code = 'for name in python python3; do $name -c "import sys; print(sys.prefix)"; done';
  assert.equal(await out('bash', code), `${project}\n${project}\n`);
});

test('a toolchain that root cannot lend to the jail costs only its own language', async (t) => {
  const closed = scratchFolder(t);
  chmodSync(closed, 0o700);
  writeFileSync(`${closed}/lua`, '#!/bin/sh\necho ran', { mode: 0o755 });
  const code = `
    import { Sandbox } from '${import.meta.resolve('glovebox')}';
    const sandbox = new Sandbox({ languages: { lua: { binary: '${closed}/lua' } } });
    const said = (lang) => sandbox.run({ lang, code: 'echo ran' }).then(({ stdout }) => stdout, ({ message }) => message);
    console.log(await said('sh'), await said('lua'));
    await sandbox.close();`;
  // An ordinary user's jails reach the folder. Root keeps the capability if Node or Glovebox itself needs it.
  const own = [process.execPath, LAUNCHER_ON_HOST].map((host) => ({ host, writable: false }));
  const cannotLend = process.getuid() === 0 && reachOf(own).paths.length === 0;
  const [program, ...args] = [...(cannotLend ? ['setpriv', '--bounding-set=-sys_admin'] : []), process.execPath];
  const { stdout } = await promisify(execFile)(program, [...args, '--input-type=module', '-e', code]);
  assert.match(stdout, cannotLend ? /^ran\n .*only root can enter/ : /^ran\n ran/);
});

test("a program that cannot load its libraries is the set-up's fault, and a guest cannot pretend so", async (t) => {
  const folder = scratchFolder(t);
  const build =
    'gcc -shared -o libown.so -xc /dev/null && echo "int main() {}" | gcc -o tool -xc - -xnone -Wl,--no-as-needed $PWD/libown.so';
  execFileSync('sh', ['-c', build], { cwd: folder });
  const row = { file: 'a', run: [`${folder}/tool`] };
  const { sandbox, run } = open(t, { tool: row });
  await assert.rejects(run('tool', ''), {
    code: 'GLOVEBOX_NO_LANGUAGE',
    message: /libown\.so.*languages\.tool\.mounts/,
  });
  assert.equal((await sandbox.probe()).languages.at(-1).available, false);
  has(await run('sh', 'echo "sh: error while loading shared libraries" >&2; exit 127'), { exitCode: 127 });
  has(await open(t, { tool: { ...row, mounts: [folder] } }).run('tool', ''), { status: 'ok' });
});
