// Packages of every shape, made for the test: how they are found, refused and cached.
import { deepStrictEqual, equal, match, notEqual, ok, rejects, throws } from 'node:assert/strict';
import { execFile } from 'node:child_process';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { Sandbox } from 'glovebox';
import { root } from '../../scripts/shell.mjs';
import { makeSandbox, valueFrom } from '../support/sandbox.js';

const project = mkdtempSync(join(tmpdir(), 'glovebox packages é '));
const cacheHome = join(project, 'cache');
process.chdir(project);
process.env.XDG_CACHE_HOME = cacheHome;
after(() => rmSync(project, { recursive: true }));

function write(folder, files) {
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text);
  }
}

function install(name, files, manifest = {}) {
  write(join(project, 'node_modules', name), { 'package.json': JSON.stringify({ name, ...manifest }), ...files });
  return [name];
}

const sandbox = makeSandbox({ timeout: 30_000 });
const use = (packages, code) => valueFrom(sandbox, code, { packages });
const failure = async (packages, code) => (await sandbox.run({ code, packages })).exception;

test('`exports` decides the subpaths, and all of them share one copy of each file', async () => {
  const packages = install(
    '@scope/es',
    {
      'index.js': 'export { count, bump } from "./state.js"; export default "main"',
      'state.js': 'export let count = 0; export const bump = () => ++count',
      'extra/a.js':
        'import main from "@scope/es"; import b from "./b.js"; import { bump } from "../state.js"; export default () => [main, b, bump()]',
      'extra/b.js': 'import data from "./data.json" with { type: "json" }; export default data.n',
      'extra/data.json': '\uFEFF{ "n": 5 }',
      'extra/private/c.js': '',
    },
    { type: 'module', exports: { '.': { import: './index.js' }, './x/*': './extra/*.js', './x/private/*': null } },
  );
  const code = `import a from '@scope/es/x/a'; import * as all from '@scope/es'; import { count } from '@scope/es';
    [a(), all.count, count, require('@scope/es').default, (await import('@scope/es/x/b')).default]`;
  deepStrictEqual(await use(packages, code), [['main', 5, 1], 1, 1, 'main', 5]);
  for (const name of [
    '@scope/es/state.js',
    '@scope/es/x/private/c',
    '@scope/es/../es',
    '@scope/es/constructor',
    '@scope/es/#x',
  ])
    equal((await failure(packages, `require('${name}')`)).code, 'MODULE_NOT_FOUND', name);
});

test('without `exports`, any file is a subpath, and one that cannot work fails only when it is imported', async () => {
  const packages = install('plain', {
    'index.js': 'const load = require; module.exports = (name) => load("./words/" + name)',
    'words/de.js': '#!/usr/bin/env node\r\nmodule.exports = "Hallo"',
    'folder/index.js': 'module.exports = 1',
    'proxy/package.json': '{ "main": "../words/de.js" }',
    'cli.js': 'require("fs")',
    'view.js': 'module.exports = <div />',
    'needs-view.js': 'require("./view")',
  });
  const code = `[require('plain')('de'), require('plain/words/de.js'), require('plain/folder'), require('plain/proxy'), require('plain/package.json').name]`;
  deepStrictEqual(await use(packages, code), ['Hallo', 'Hallo', 1, 'Hallo', 'plain']);
  match((await failure(packages, 'require("plain/cli")')).message, /Cannot find module 'fs'/);
  match((await failure(packages, 'require("plain/needs-view")')).message, /view\.js:1/);
});

test("a package's own dependencies are its own: not offered, and not replaced by `modules`", async () => {
  install('inner', { 'index.js': 'module.exports = "top"' });
  const packages = install(
    'outer',
    {
      'index.js': 'module.exports = [require("inner"), typeof require("events").once]',
      'node_modules/inner/index.js': 'module.exports = "nested"',
    },
    { dependencies: { inner: '2' } },
  );
  const modules = { events: '{}', inner: '"given"' };
  deepStrictEqual(await valueFrom(sandbox, 'require("outer")', { packages, modules }), ['nested', 'function']);
  equal((await failure(packages, 'require("inner")')).code, 'MODULE_NOT_FOUND');
  deepStrictEqual(await use(['outer', 'inner'], '[require("outer")[0], require("inner")]'), ['nested', 'top']);
});

test('a package may be TypeScript', async () => {
  const files = {
    'a.ts': 'export enum Size { Large = 2 }',
    'b.ts': 'import { Size } from "./a"; export default Size.Large as 2',
  };
  const packages = install('typed', files, { exports: { '.': './a.ts', './b': './b.ts' } });
  deepStrictEqual(await use(packages, 'import { Size } from "typed"; import b from "typed/b"; [Size[2], b]'), [
    'Large',
    2,
  ]);
});

test('a plugin extends the copy that the snippet has', async () => {
  install('core', { 'index.js': 'export default { plugins: [] }' }, { type: 'module' });
  const manifest = { peerDependencies: { core: '*' } };
  install(
    'es-plugin',
    { 'index.mjs': 'import core from "core"; core.plugins.push("es")' },
    { ...manifest, main: 'index.mjs' },
  );
  install('cjs-plugin', { 'index.js': 'require("core").default.plugins.push("cjs")' }, manifest);
  const code = 'import "es-plugin"; import "cjs-plugin"; import core from "core"; core.plugins';
  deepStrictEqual(await use(['es-plugin', 'cjs-plugin', 'core'], code), ['es', 'cjs']);
});

test("a package has a `process` with nothing of the host's, and the snippet has none", async () => {
  const packages = install('nodeish', {
    'index.js': `exports.env = Object.keys(process.env); exports.host = new URL('http://a/').host;
      exports.tick = () => new Promise(globalThis.process.nextTick);
      exports.Named = class Failure extends Error { static make() { return new Failure() } name = this.constructor.name }`,
  });
  const code = `var URL = 'mine'; const { env, host, tick, Named } = require('nodeish'); await tick();
    [env, host, typeof globalThis.process, Named.make().name]`;
  deepStrictEqual(await use(packages, code), [[], 'a', 'undefined', 'Failure']);
});

test("Node's build is preferred, and the browser's is used where only that works", async () => {
  const files = { 'browser.js': 'module.exports = "browser"' };
  const optional = 'try { require("fs"); require("absent") } catch {} module.exports = "node"; () => require("http")';
  install('either', { ...files, 'index.js': optional }, { browser: 'browser.js' });
  install('web', { ...files, 'index.js': 'require("http")' }, { browser: 'browser.js' });
  install('stubbed', { 'index.js': 'module.exports = require("fs")' }, { browser: { fs: false } });
  const packages = ['either', 'web', 'stubbed'];
  deepStrictEqual(await use(packages, `${JSON.stringify(packages)}.map((name) => require(name))`), [
    'node',
    'browser',
    {},
  ]);
});

test('a package that can do without `fs` is told that it runs on Node, and any package can import `process`', async () => {
  const files = {
    'index.js': 'require("fs"); exports.bytes = () => process.versions.node ? Buffer.of(1) : Uint8Array.of(1)',
    'extra.js': 'module.exports = [require("node:fs"), process.version]',
    'browser.js': '',
  };
  install('universal', files, { browser: { fs: false, './index.js': './browser.js' } });
  install('imports-process', { 'index.js': 'module.exports = [require("node:process") === process, process.version]' });
  const code = `[require('universal').bytes(), require('universal/extra'), require('imports-process')]`;
  deepStrictEqual(await use(['universal', 'imports-process'], code), [Buffer.of(1), [{}, 'v24.0.0'], [true, '']]);
  equal((await failure(['imports-process'], 'require("process")')).code, 'MODULE_NOT_FOUND');
});

test('an abort ends `compile` while its packages are being prepared', async () => {
  // Its trial load never ends, so only the abort can.
  const own = new Sandbox({ packages: install('endless', { 'index.js': 'for (;;);' }) });
  for (const signal of [AbortSignal.abort(), AbortSignal.timeout(20)])
    await rejects(own.compile({ code: '1', signal }), { code: 'GLOVEBOX_COMPILE_INTERRUPTED', message: /abort/i });
  await own.close();
});

test('a package that cannot work is refused before any code runs, with the reason', async () => {
  let runs = 0;
  const options = { code: 'ran()', globals: { ran: () => runs++ } };
  for (const [packages, reason] of [
    [['absent'], /"absent" is not installed/],
    [
      install('files', { 'index.js': 'export * from "node:fs/promises"' }, { type: 'module' }),
      /has no node:fs\/promises/,
    ],
    [install('addon', { 'index.js': 'exports.f = () => require("./a.node")', 'a.node': '\0' }), /native addon/],
    [install('gyp', { 'index.js': '', 'binding.gyp': '{}' }), /native addon/],
    [install('dom', { 'index.js': 'document.title' }), /document is not defined/],
    [install('incomplete', { 'index.js': 'require("its-peer")' }), /Cannot find module 'its-peer'/],
    [install('waits', { 'index.js': 'await 1; export {}' }, { type: 'module' }), /await.*index\.js:1/],
    [install('types', { 'index.d.ts': '' }), /no JavaScript/],
    [install('garbled', { 'package.json': '{' }), /package\.json/],
  ]) {
    const refusal = { code: 'GLOVEBOX_BAD_PACKAGE', field: 'packages', message: reason };
    await rejects(sandbox.run({ ...options, packages }), refusal);
    await rejects(sandbox.compile({ ...options, packages }), refusal);
    await rejects(sandbox.session({ packages }), refusal);
  }
  equal(runs, 0);
  for (const name of ['../x', '/etc', 'a/b', 'zod@4', '', '.bin', 'a,b', 1])
    throws(() => new Sandbox({ packages: [name] }), { code: 'GLOVEBOX_INVALID_OPTION', field: 'packages[0]' });
});

test('closing a sandbox stops its bundling', async () => {
  const own = new Sandbox({ packages: install('unfinished', { 'index.js': '' }) });
  const run = own.run({ code: '1' });
  await own.close();
  equal((await run).status, 'aborted');
});

/** Runs `require(name)` in a new host process. */
async function inNewHost(name, env = {}) {
  const args = [
    join(root, 'dist/cli/main.js'),
    'run',
    '--timeout',
    '30000',
    '--package',
    name,
    '-e',
    `require("${name}")`,
  ];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: { ...process.env, ...env } });
  return stdout.trim();
}

const cached = join(cacheHome, 'glovebox/packages');
const entriesWith = (text) =>
  readdirSync(cached)
    .map((name) => join(cached, name))
    .filter((path) => readFileSync(path, 'utf8').includes(text));

test('a bundle is kept on disk until one of its files changes', async () => {
  const linked = join(project, 'workspace/linked');
  write(linked, { 'package.json': '{}', 'index.js': 'module.exports = "kept " + require("version")' });
  symlinkSync(linked, join(project, 'node_modules/linked'));
  install('version', { 'index.js': 'module.exports = 1' });
  // Three hosts race to write it.
  deepStrictEqual(await Promise.all([1, 2, 3].map(() => inNewHost('linked'))), Array(3).fill('kept 1'));
  const [entry, ...others] = entriesWith('"kept "');
  deepStrictEqual(others, []);

  const { ino } = statSync(entry);
  equal(await inNewHost('linked'), 'kept 1');
  equal(statSync(entry).ino, ino);

  install('version', { 'index.js': 'module.exports = 2' });
  equal(await inNewHost('linked'), 'kept 2');
  notEqual(statSync(entry).ino, ino);

  writeFileSync(entry, readFileSync(entry, 'utf8').replace('"kept "', '"torn "'));
  equal(await inNewHost('linked'), 'kept 2');
  ok(readFileSync(entry, 'utf8').includes('"kept "'));
});

test('a cache that cannot be written costs only time', async () => {
  install('uncached', { 'index.js': 'module.exports = "works"' });
  write(project, { 'blocked/glovebox/packages': 'a file in the way' });
  equal(await inNewHost('uncached', { XDG_CACHE_HOME: join(project, 'blocked') }), 'works');
});
