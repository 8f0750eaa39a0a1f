// Hosts that have been through esbuild or terser. A control stays in force, or the host fails before any guest runs.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build, transform } from 'esbuild';
import { minify } from 'terser';
import { root } from '../../scripts/shell.mjs';

const samplePath = fileURLToPath(new URL('sample-host.js', import.meta.url));
const SAMPLE = readFileSync(samplePath, 'utf8');
const HELD = ['timeout', 'EvalError', 'timeout', 'acme/rule.js:2', 42];

/** Each minifies a module, and renames the properties that match `names`, if given. Quoted names stay. */
const MINIFIERS = {
  esbuild: async (code, names) => (await transform(code, { format: 'esm', minify: true, mangleProps: names })).code,
  async terser(code, names) {
    const properties = names ? { regex: names, builtins: true, keep_quoted: 'strict' } : false;
    return (await minify(code, { module: true, mangle: { properties } })).code;
  },
};

/** Every option, outer and nested, where it is given. */
const mount = `[{ host: '/usr', guest: '/mnt/usr' }]`;
const SETTINGS = `{
  workers: 1, maxQueue: 9, timezone: 'UTC', engine: 'auto', backend: 'auto',
  fs: { roBind: ${mount}, rwBind: [] }, tor: { host: '127.0.0.1', port: 9, verify: true },
  languages: { sh: {
    binary: '/bin/sh', file: 'a.sh', run: ['sh'], compile: ['sh'], check: ['sh'], extensions: ['.sh'], env: {},
    mounts: [], unixLines: true, warm: false, preload: [], compileLimits: { timeout: 50, memoryLimit: 8 },
  } },
}`;
const COMMON = `timeout: 50, cpuTimeout: 50, memoryLimit: 16, outputLimit: 9, tenant: 'a', signal: AbortSignal.abort()`;
const SNIPPET = `{
  code: '1', lang: 'javascript', ${COMMON}, params: 1, globals: {}, modules: {}, packages: [], entry: 'a', filename: 'a', lineOffset: 1,
  columnOffset: 1, allowEval: false, preset: 'miniapps', ocpvars: 1, onLog() {},
  network: { allow: [], headers: {}, maxRequests: 1, maxConnections: 1, maxBytes: 1 },
}`;
const PROGRAM = `{
  code: ':', lang: 'sh', ${COMMON}, stdin: '', args: [], env: {}, cwd: '/tmp', files: {}, collect: [],
  processLimit: 9, diskLimit: 9, onStdout() {}, onStderr() {},
}`;
const namesIn = (text) => [...new Set([...text.matchAll(/[{,]\s+(\w+)[:(]/g)].map(([, name]) => name))];

const scratch = mkdtempSync(join(tmpdir(), 'glovebox-minified-'));
after(() => rmSync(scratch, { recursive: true, force: true }));
let projects = 0;

/** A folder in which "glovebox" is the built package, or a copy of it with its host code put through `change`. */
async function project(change) {
  const folder = join(scratch, `${++projects}`);
  const installed = join(folder, 'node_modules/glovebox');
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  if (!change) {
    symlinkSync(root, installed);
    return folder;
  }
  cpSync(join(root, 'package.json'), join(installed, 'package.json'));
  symlinkSync(join(root, 'node_modules'), join(installed, 'node_modules'));
  mkdirSync(join(installed, 'dist'));
  for (const name of readdirSync(join(root, 'dist'))) {
    const [from, to] = [root, installed].map((base) => join(base, 'dist', name));
    if (['host', 'protocol', 'jail', 'index.js'].includes(name)) cpSync(from, to, { recursive: true });
    else symlinkSync(from, to);
  }
  for (const part of ['host', 'protocol', 'jail']) {
    for (const file of readdirSync(join(installed, 'dist', part), { recursive: true })) {
      const path = join(installed, 'dist', part, file);
      if (file.endsWith('.js')) writeFileSync(path, await change(readFileSync(path, 'utf8')));
    }
  }
  return folder;
}

let hosts = 0;
function load(folder, code) {
  const file = join(folder, `host-${++hosts}.mjs`);
  writeFileSync(file, code);
  return import(pathToFileURL(file));
}

for (const [minifier, shrink] of Object.entries(MINIFIERS)) {
  describe(minifier, () => {
    test('plain minifying of the host changes nothing', async () => {
      const host = await load(await project(), await shrink(SAMPLE));
      assert.deepEqual(await host.tryControls(), HELD);
    });

    test("plain minifying of Glovebox's own host code changes nothing, and verify() passes", async () => {
      const folder = await project((code) => shrink(code));
      assert.deepEqual(await (await load(folder, await shrink(SAMPLE))).tryControls(), HELD);
      const sandbox = new (await load(folder, 'export * from "glovebox"')).Sandbox({ workers: 1 });
      assert.ok((await sandbox.verify().finally(() => sandbox.close())).includes('a spinner is stopped'));
    });

    test('a host whose controls are renamed fails loudly, and its guests never run', async () => {
      const folder = await project();
      for (const name of ['timeout', 'allowEval', 'tenant', 'filename']) {
        const host = await load(folder, await shrink(SAMPLE, new RegExp(`^${name}$`)));
        await assert.rejects(host.tryControls(), { code: 'GLOVEBOX_UNKNOWN_OPTION', message: /minifier/ }, name);
      }
    });

    test('each option name, outer and nested, is refused once it is renamed in the host', async () => {
      const folder = await project();
      const { Sandbox } = await load(folder, 'export * from "glovebox"');
      const sandbox = new Sandbox();
      const uses = [
        [SETTINGS, async (options) => new Sandbox(options).close()],
        [SNIPPET, (options) => sandbox.run(options)],
        [SNIPPET, (options) => sandbox.compile(options)],
        [PROGRAM, (options) => sandbox.run(options)],
      ];
      for (const [text, use] of uses) {
        const source = `export default ${text}`;
        await use((await load(folder, source)).default).catch(({ code }) =>
          assert.equal(code, 'GLOVEBOX_COMPILE_INTERRUPTED'),
        );
        // A row's name is the user's own word, and not an option.
        for (const name of namesIn(text).filter((each) => each !== 'sh')) {
          const options = (await load(folder, await shrink(source, new RegExp(`^${name}$`)))).default;
          await assert.rejects(use(options), { code: /^GLOVEBOX_(UNKNOWN|INVALID)_OPTION$/ }, name);
        }
      }
      await sandbox.close();
    });

    test("each option name is refused once it is renamed in Glovebox's own code, though the caller's is kept", async () => {
      for (const name of namesIn(SETTINGS + SNIPPET + PROGRAM).filter((each) => each !== 'sh')) {
        // Both minifiers are tried on every file for the controls. For the rest, one file stands for all.
        const everywhere = ['timeout', 'memoryLimit', 'allowEval', 'filename', 'allow'].includes(name);
        const isChosen = (code) => code.includes(name) && (everywhere || code.includes('GLOVEBOX_BAD_BUILD'));
        const folder = await project((code) => (isChosen(code) ? shrink(code, new RegExp(`^${name}$`)) : code));
        const host = await load(folder, SAMPLE);
        await assert.rejects(host.tryControls(), { code: 'GLOVEBOX_BAD_BUILD', message: new RegExp(`"${name}"`) });
      }
    });
  });
}

describe('bundling', () => {
  async function bundle(format, external) {
    const outfile = join(await project(), format === 'esm' ? 'host.mjs' : 'host.cjs');
    // Node's own modules are required, by Glovebox's dependencies, so an ES bundle needs a `require`.
    const banner = { js: format === 'esm' ? 'const require = process.getBuiltinModule;' : '' };
    const options = { bundle: true, minify: true, platform: 'node', logLevel: 'error' };
    await build({ entryPoints: [samplePath], outfile, format, external, banner, ...options });
    return format === 'esm' ? import(pathToFileURL(outfile)) : createRequire(import.meta.url)(outfile);
  }

  for (const format of ['esm', 'cjs']) {
    test(`${format}: with "glovebox" external, the host finds its worker`, async () => {
      assert.deepEqual(await (await bundle(format, ['glovebox'])).tryControls(), HELD);
    });

    test(`${format}: with Glovebox inside the bundle, the host says what to mark as external`, async () => {
      const host = await bundle(format, []);
      await assert.rejects(host.tryControls(), { code: 'GLOVEBOX_BAD_BUILD', message: /Mark "glovebox" as external/ });
    });
  }
});
