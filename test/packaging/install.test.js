// Installs the package as a user does, into empty folders outside the checkout, and uses it there.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { condaNode } from '../../scripts/conda-node.mjs';
import { root } from '../../scripts/shell.mjs';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const scratch = mkdtempSync(join(tmpdir(), 'glovebox packaging '));
after(() => rmSync(scratch, { recursive: true, force: true }));
const repository = mkdtempSync(join(tmpdir(), 'glovebox-repository-'));
after(() => rmSync(repository, { recursive: true, force: true }));
const tarball = join(scratch, `glovebox-${manifest.version}.tgz`);
const tool = (name) => join(root, 'node_modules/.bin', name);

/** Nothing of the checkout's: `npm test` puts its folders on the PATH, and its own settings in the environment. */
const folders = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));
const settings = Object.entries(process.env).filter(
  ([name]) => !/^(NODE_TEST|npm_(package|lifecycle|config_local))/.test(name),
);

async function run(bin, cwd, command, ...args) {
  const env = { ...Object.fromEntries(settings), PATH: [bin, ...folders].filter(Boolean).join(delimiter) };
  try {
    return (await promisify(execFile)(command, args, { cwd, env })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** The folder of a Node of this major version: one that the machine has, or else conda-forge's. */
function findNode(major) {
  const hasIt = (folder) =>
    existsSync(join(folder, 'node')) && `${execFileSync(join(folder, 'node'), ['--version'])}`.startsWith(`v${major}.`);
  return folders.find(hasIt) ?? condaNode(major);
}

async function install(bin, name, ...args) {
  const folder = join(scratch, name);
  cpSync(new URL('consumers', import.meta.url), folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  await run(bin, folder, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...args);
  return folder;
}

before(async () => {
  // The files as they are now, committed or not. Packing builds, so it must not happen under the other tests' feet.
  const listed = await run('', root, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of listed.split('\0').filter((name) => name && existsSync(join(root, name)))) {
    cpSync(join(root, file), join(repository, file));
  }
  const git = (...args) =>
    run('', repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args);
  await git('init');
  await git('add', '--all');
  await git('commit', '--no-gpg-sign', '--message', 'Package');
  symlinkSync(join(root, 'node_modules'), join(repository, 'node_modules'));
  await run('', repository, 'npm', 'pack', '--pack-destination', scratch);
});

async function use(bin, folder, engine) {
  const node = (...args) => run(bin, folder, 'node', ...args);
  for (const consumer of ['esm.mjs', 'commonjs.cjs']) {
    assert.deepEqual(JSON.parse(await node(consumer)), [engine, '1.234,5', '42\n', true, 4], consumer);
  }

  for (const extension of ['mts', 'cts']) cpSync(join(folder, 'typed.ts'), join(folder, `typed.${extension}`));
  const strict = ['--strict', '--exactOptionalPropertyTypes', '--module', 'node16', '--target', 'es2022'];
  await run(bin, folder, tool('tsc'), ...strict, 'typed.mts', 'typed.cts');
  for (const consumer of ['typed.mjs', 'typed.cjs']) assert.deepEqual(JSON.parse(await node(consumer)), [42, 'hi\n']);

  const command = join(folder, 'node_modules/.bin/glovebox');
  const result = JSON.parse(await run(bin, folder, command, 'run', '--json', '-e', '6 * 7'));
  assert.deepEqual([result.value, result.engine], [42, engine]);

  const typed = 'import { z } from "zod"; enum E { A = 7 } z.number().parse(E.A)';
  assert.equal(await run(bin, folder, command, 'run', '--lang', 'ts', '--package', 'zod', '-e', typed), '7\n');

  const installed = readdirSync(join(folder, 'node_modules'), { recursive: true });
  assert.deepEqual(
    installed.filter((file) => /(^|\/)(config\.gypi|binding\.Makefile)$/.test(file)),
    [],
    'node-gyp ran',
  );
}

describe('installing', { concurrency: 3 }, () => {
  for (const [major, engine] of [
    [20, 'quickjs'],
    [24, 'v8'],
    [26, 'v8'],
  ]) {
    const bin = findNode(major);
    const skip = !bin && !process.env.CI && `there is no Node ${major} here, and no conda to get it with`;

    test(`from a git URL on Node ${major}`, { skip }, async () => {
      assert.ok(bin, `Node ${major} cannot be had`);
      await use(bin, await install(bin, `git-${major}`, `git+${pathToFileURL(repository)}`), engine);
    });

    test(`from the tarball, with no scripts, on Node ${major}`, { skip }, async () => {
      assert.ok(bin, `Node ${major} cannot be had`);
      await use(bin, await install(bin, `tarball-${major}`, '--ignore-scripts', tarball), engine);
    });
  }
});

test('glovebox/ai works beside the AI SDK, for both kinds of module and with their types', async () => {
  const folder = await install('', 'with-ai', '--ignore-scripts', tarball, `ai@${manifest.devDependencies.ai}`);
  for (const extension of ['mts', 'cts']) cpSync(join(folder, 'agent.ts'), join(folder, `agent.${extension}`));
  // The SDK's own declarations need packages of types that it does not install.
  const flags = ['--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2022'];
  await run('', folder, tool('tsc'), ...flags, 'agent.mts', 'agent.cts');
  for (const consumer of ['agent.mjs', 'agent.cjs']) {
    assert.deepEqual(JSON.parse(await run('', folder, process.execPath, consumer)), { value: 42 }, consumer);
  }
});

describe('the tarball', () => {
  let folder;
  const installed = (...path) => join(folder, 'node_modules', ...path);
  const evaluate = (code) => run('', folder, process.execPath, '--input-type=module', '--eval', code);
  const whyNotV8 = async () =>
    JSON.parse(
      await evaluate(`
        import { Sandbox } from 'glovebox';
        const auto = new Sandbox();
        const { engine, value } = await auto.run({ code: '6 * 7' });
        const { code, message } = await new Sandbox({ engine: 'v8' }).run({ code: '1' }).catch((error) => error);
        console.log(JSON.stringify({ ran: [engine, value, code], message, lack: (await auto.probe()).lacks[0].what }));
        await auto.close();`),
    );
  before(async () => {
    folder = await install('', 'bare', '--omit=optional', tarball);
  });

  test('publint and arethetypeswrong find nothing', async () => {
    assert.match(await run('', scratch, tool('publint'), 'run', '--strict', tarball), /All good/);
    assert.match(await run('', scratch, tool('attw'), '--no-definitely-typed', tarball), /No problems found/);
  });

  test('bundled libraries keep their licence notices', () => {
    const dist = installed('glovebox/dist');
    const files = readdirSync(dist, { recursive: true });
    const read = (pattern) => files.filter((file) => pattern.test(file)).map((file) => readFileSync(join(dist, file)));
    const notices = `\n${read(/(licenses|NOTICES)\.txt$/).join('\n')}`;
    // esbuild names the source of each part of a bundle that it has not minified.
    const named = [
      ...read(/\.c?js$/)
        .join()
        .matchAll(/^\/\/ .*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm),
    ].map(([, name]) => name);
    for (const name of new Set([
      'acorn',
      'typescript',
      'quickjs-wasi',
      'QuickJS-NG,',
      'fast-xml-parser',
      'codemirror',
      ...named,
    ])) {
      assert.ok(notices.includes(`\n${name} `), `no notice for ${name}`);
    }
  });

  test('without a usable isolated-vm, "auto" runs on QuickJS and says why, and "v8" refuses', async () => {
    const plant = (version) => {
      mkdirSync(installed('isolated-vm'), { recursive: true });
      writeFileSync(installed('isolated-vm/package.json'), JSON.stringify({ name: 'isolated-vm', version }));
      writeFileSync(installed('isolated-vm/index.js'), 'throw new Error("No native build was found")');
    };
    for (const [version, why] of [
      [undefined, /isolated-vm is not installed/],
      ['5.0.4', /needs isolated-vm 7\.0\.2 or later, not 5\.0\.4/],
      ['7.0.1', /needs isolated-vm 7\.0\.2 or later, not 7\.0\.1/],
      ['7.0.10', /does not load: No native build/],
    ]) {
      if (version) plant(version);
      const { ran, message, lack } = await whyNotV8();
      assert.deepEqual(ran, ['quickjs', 42, 'GLOVEBOX_NO_ENGINE']);
      for (const text of [message, lack])
        assert.match(text, Number.parseInt(process.versions.node, 10) < 24 ? /needs Node 24/ : why);
    }
  });

  test("the library runs with none of the service's dependencies there", async () => {
    assert.ok(!existsSync(installed('ai')), 'the optional peer was installed');
    for (const path of ['tools', 'ai.js']) rmSync(installed('glovebox/dist', path), { recursive: true });
    const forTheNetwork = ['ipaddr.js', 'socks'];
    for (const name of Object.keys(manifest.dependencies)) {
      if (!forTheNetwork.includes(name)) rmSync(installed(name), { recursive: true });
    }
    assert.deepEqual(JSON.parse(await run('', folder, process.execPath, 'esm.mjs')).slice(1), [
      '1.234,5',
      '42\n',
      true,
      4,
    ]);
  });
});
