import assert from 'node:assert/strict';
import { join } from 'node:path';
import { afterEach, test } from 'node:test';
import { loadConfig } from '../../dist/service/config.js';
import { configFile, glovebox, killAll, saved, scratch, serve } from './helpers.js';

afterEach(killAll);

const JSON_TEXT = '{\n  "keys": { "café": "0123456789abcdef" },\n  "timeout": 500\n}\n';
const asWindowsSaves = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

test('a config gives the same settings however it was saved', async () => {
  for (const [name, contents] of [
    ['config.json', JSON_TEXT],
    ['my réglages #1.JSON', asWindowsSaves(JSON_TEXT)],
    ['.gloveboxrc', JSON_TEXT],
    ['my réglages #1 100%.mjs', asWindowsSaves(`export default ${JSON_TEXT}`)],
    ['config.js', `#!/usr/bin/env node\nexport default ${JSON_TEXT}`],
    ['CONFIG.MJS', asWindowsSaves(`import 'node:os';\nexport default ${JSON_TEXT}`)],
    ['config.Js', `export default ${JSON_TEXT}`],
    ['CONFIG.CJS', `module.exports = ${JSON_TEXT}`],
    ['config.cjs', asWindowsSaves(`module.exports = ${JSON_TEXT}`)],
  ]) {
    const { keys, sandbox } = await loadConfig(saved(name, contents));
    assert.deepEqual(
      { keys, sandbox },
      { keys: { café: { key: '0123456789abcdef' } }, sandbox: { timeout: 500 } },
      name,
    );
  }
});

test('a config that cannot be used names the file and the cause, and shows no key', async () => {
  for (const [path, cause] of [
    [join(scratch, 'missing.json'), /no such file/],
    [saved('a.json', Buffer.from(`\uFEFF${JSON_TEXT}`, 'utf16le')), /utf-8/i],
    [saved('a.json', Buffer.from(JSON_TEXT, 'latin1')), /utf-8/i],
    [saved('a.json', '{\r\n"timeout": 5,\r\n}'), /line 3, column 1: .*no comma/],
    [saved('a.json', '{\n  // Ours\n}'), /line 2, column 3: JSON has no comments/],
    [saved('a.json', '{ "a": 1 "b": 2 }'), /column 10: comma expected/],
    [saved('a.json', '\n'), /empty/],
    [saved('a é.mjs', 'export default {\n  a: "SHORT",,\n}'), /line 2: Unexpected token/],
    [saved('a é.mjs', '\n\nexport default { a: missing }'), /line 3: missing is not defined/],
    [saved('a.cjs', 'module.exports = {\n  a: "SHORT",,\n}'), /line 2: Unexpected token/],
    [saved('a.MJS', 'export default await {}'), /extension in lower case/],
    [saved('a.TS', 'export default {} as object'), /extension in lower case/],
    [saved('a.json', '{ "keys": { "a": SHORT-0123456789 } }'), /line 1, column 18: .*double quotes/],
    [saved('a.json', '[]'), /must be a JSON object/],
    [saved('a.mjs', 'export const timeout = 5'), /default export/],
    [configFile('export default { keys: { acme: process.env.NOT_SET } }'), /keys\.acme/],
    [configFile({ keys: { acme: 'SHORT' } }), /keys\.acme.*16/],
    [configFile({ keys: { acme: { key: 'SHORT-0123456789', maxRun: 1 } } }), /keys\.acme\.maxRun/],
    [configFile({ preset: 'miniapps', judge0: { callbacks: ['example.com'] } }), /judge0\.callbacks.*preset/],
    [configFile({ keys: {} }), /"keys" is empty/],
    [configFile({ keys: { a: 'SHORT-0123456789', b: 'SHORT-0123456789' } }), /same key twice/],
    [configFile({ snippets: { timout: 5 } }), /snippets\.timout/],
    [configFile({ programs: { timeout: 0 } }), /programs\.timeout/],
  ]) {
    await assert.rejects(loadConfig(path), ({ message }) => {
      assert.match(message, cause);
      assert.doesNotMatch(message, /SHORT/);
      return message.includes(path);
    });
  }
});

test('a mistake in the flags or the config ends the command with one line and code 2', async () => {
  const first = await serve();
  for (const [args, cause] of [
    [['serve', '--port', 'http'], /--port/],
    [['serve', '--prot', '1'], /--prot/],
    [['serve', '--port', new URL(first.url).port], /in use/],
    [['serve', '--port', '0', '--redis', 'user:SECRET@localhost'], /redis:\/\//],
    [['serve', '--config', configFile({ key: {} })], /"key".*keys/],
    [['mcp', '--config', configFile({ allowLanguages: ['pyton'] })], /"pyton".*python3/],
    [['worker'], /--redis/],
    [['worker', '--redis', 'redis://127.0.0.1:1', '--concurrency', '0'], /--concurrency/],
  ]) {
    const command = glovebox(...args);
    assert.equal(await command.exited, 2, args.join(' '));
    assert.match(command.stderr, cause);
    assert.doesNotMatch(command.stderr, /SECRET|\n./);
  }
});

test('it does not listen unless the sandbox passes its checks', async () => {
  const failing = configFile(`
    import { GloveboxError, Sandbox } from ${JSON.stringify(import.meta.resolve('glovebox'))};
    Sandbox.prototype.verify = async () => {
      throw new GloveboxError('GLOVEBOX_VERIFY_FAILED', 'A spinner was not stopped');
    };
    export default {};`);
  const command = glovebox('serve', '--port', '0', '--config', failing);
  assert.equal(await command.exited, 2);
  assert.match(command.stderr, /A spinner was not stopped/);
  assert.equal(command.stdout, '');
});

test('each command has help with an example', async () => {
  for (const name of ['serve', 'mcp', 'worker']) {
    const command = glovebox(name, '--help');
    assert.equal(await command.exited, 0);
    assert.match(command.stdout, new RegExp(`^Usage: glovebox ${name}.*Example`, 's'));
  }
});
