import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { after, before, test } from 'node:test';
import { boundedLines } from '../../../dist/service/mcp/bounded-lines.js';
import { unfence } from '../../../dist/tools/fence.js';
import { COMMAND, scratch, until } from '../helpers.js';
import { connect, notesOf, PNG } from './client.js';

const config = `
  import { currentRun } from ${JSON.stringify(import.meta.resolve('glovebox'))};
  import { log } from 'node:console';
  import { stdout } from 'node:process';
  console.log('loading');
  const find = (id) => {
    console.log('finding');
    log('by import');
    // With no line end, each of these would spoil the next message.
    process.stdout.write('by write');
    stdout.write('by name');
    return { id, name: 'Ada' };
  };
  find.description = 'Takes an id, and gives { id, name }.';
  const hang = () => new Promise(() => {
    console.log('hanging');
    currentRun().signal.addEventListener('abort', () => console.log('aborted'));
  });
  export default {
    snippets: { timeout: 54_321, cpuTimeout: 1000, memoryLimit: 77 },
    globals: { users: { find }, hang, settings: { token: 'SECRET' } },
    network: { allow: ['api.example.com'], headers: { 'api.example.com': { authorization: 'SECRET' } } },
    instructions: 'Prices are in euros.',
  };`;

let client;
before(async () => {
  client = await connect(config);
});
after(() => client.close());

const call = (input, options) => client.run(input, options);
const textOf = (input) => client.text(input);

test('the tool describes the limits, the network and the host functions, and no secret', async () => {
  const [tool, ...others] = (await client.listTools()).tools;
  assert.deepEqual([tool.name, ...others.map(({ name }) => name)], ['run_code', 'write_file', 'read_file']);
  for (const part of [
    '54321 ms (1000 ms of CPU), 77 MiB',
    'await users.find(...): Takes an id, and gives { id, name }.',
    'settings (data)',
    'api.example.com',
    'Prices are in euros.',
  ]) {
    assert.ok(tool.description.includes(part), part);
  }
  assert.doesNotMatch(JSON.stringify(tool), /SECRET/);
  assert.ok(tool.inputSchema.properties.lang.enum.includes('python3'));
});

test('every module that the description names can be required', async () => {
  const names = /Modules: (.*?)\./.exec((await client.listTools()).tools[0].description)[1].split(', ');
  assert.equal(
    await textOf({ code: 'params.names.every((name) => require(name))', params: { names } }),
    'value:\ntrue',
  );
});

test('a snippet calls a host function, whose printing stays off the protocol', async () => {
  const code = 'console.log("hi"); return (await users.find(params.id)).name';
  assert.equal(await textOf({ code, params: { id: 1 }, stdin: '' }), 'logs:\nhi\n\nvalue:\nAda');
  await until(() =>
    ['loading', 'finding', 'by import', 'by write', 'by name'].every((text) => client.stderr.includes(text)),
  );
  assert.deepEqual(client.protocolErrors, []);
});

test('a Markdown fence is stripped, and its tag names the language', async () => {
  assert.equal(await textOf({ code: '```js\n6 * 7\n```' }), 'value:\n42');
  assert.equal(await textOf({ code: '```python\nprint(input())\n```\n', stdin: 'in' }), 'stdout:\nin');
  assert.equal(await textOf({ code: '```js\nconsole.log(typeof process)\n```', lang: 'node' }), 'stdout:\nobject');
  assert.deepEqual(unfence('\n````Py title="a"\r\nx = """\r\n```\r\n"""\r\n````'), {
    code: 'x = """\r\n```\r\n"""\r\n',
    tag: 'py',
  });
  for (const code of ['"```"', 'const s = `\n```\n`', '```']) assert.equal(unfence(code).code, code);
});

test('a failure is an error result that the model can act on', async () => {
  const { isError, content } = await call({ code: '```js\nconst a = null;\na.b\n```' });
  assert.equal(isError, true);
  assert.match(content[0].text, /^failed \(error\).*snippet\.js:2/s);
  assert.match(await textOf({ code: 'for (;;);' }), /^failed \(timeout\)/);
  assert.match(await textOf({ lang: 'c', code: 'int main() { oops; }' }), /main\.c:1.*oops/);
  for (const input of [
    { code: '1', timeout: 1e6 },
    { code: '1', stdin: 'x' },
    { code: '1', lang: 'cobol' },
  ]) {
    assert.equal((await call(input)).isError, true);
  }
});

test('long output is cut in the middle', async () => {
  const text = await textOf({ lang: 'sh', code: 'seq 500000' });
  assert.ok(text.length < 21_000);
  assert.match(text, /^stdout:\n1\n.*characters left out.*\n500000$/s);
});

test('output of any length fails nothing, and the answer says how much was left out', async () => {
  for (const input of [
    { lang: 'python', code: 'print("x" * 70_000_000)\nprint("end")' },
    { lang: 'python', code: 'print("x" * 70_000_000)\nprint("end")', session: 'long' },
    { lang: 'js', code: 'console.log("x".repeat(70e6)); "end"' },
  ]) {
    const { isError, content } = await call(input);
    assert.equal(isError, false);
    assert.ok(content[0].text.length < 21_000);
    assert.match(content[0].text, /characters left out.*end$/s);
  }
  const text = await textOf({ lang: 'sh', code: 'yes | head -c 300000000' });
  assert.match(text, /^stdout:\n(y\n){5000}\n\[299980000 characters left out\](\ny){5000}$/);
});

test('with no lang, Python is refused, and whatever runs says as what', async () => {
  for (const code of [
    'print(1)',
    'x = 7 // 2',
    'x = 7; x //= 2',
    '# let me see\nprint("a => b", 7 // 2)',
    'import math\nmath.pi',
    'for n in [1]:\n    n',
    'len([1])',
    '```text\nprint(1)\n```',
  ]) {
    const { isError, content } = await call({ code });
    assert.equal(isError, true, code);
    assert.match(content[0].text, /^Nothing ran.*lang "python3"/, code);
  }
  for (const [code, value] of [
    ['-7 % 3', -1],
    ['const x = 7 // seven\nx', 7],
    ['// a half\n7 / 2', 3.5],
    ['"http://a/b print(".length', 17],
  ]) {
    const result = await call({ code });
    assert.equal(result.content[0].text, `value:\n${value}`);
    assert.deepEqual(notesOf(result), ['No lang was given, so this ran as javascript.']);
  }
  assert.deepEqual((await call({ code: 'print(1)', lang: 'js' })).content, [{ type: 'text', text: 'logs:\n1' }]);
});

test('Python with no session is a cell too, with params and host functions', async () => {
  const code = 'users.find(params["id"])["name"], 7 // 2';
  assert.equal(await textOf({ lang: 'python', code, params: { id: 1 } }), "value:\n('Ada', 3)");
});

test('the description has the packages, the mounts and the bounds of sessions, and only what is allowed', async (t) => {
  const fs = { roBind: [{ host: scratch, guest: '/data' }] };
  const full = await connect({ fs, sessions: { idleSeconds: 123, max: 7 } });
  t.after(() => full.close());
  const [{ description }] = (await full.listTools()).tools;
  for (const part of [/pandas \d/, /\/data \(read-only\)/, /123 s unused, and 7 may/, /256 MiB of files/]) {
    assert.match(description, part);
  }
  assert.ok(!description.includes(scratch));
  assert.ok(description.length < 2048, `${description.length}`);

  const narrow = await connect({ allowLanguages: ['js'] });
  t.after(() => narrow.close());
  const { tools } = await narrow.listTools();
  assert.equal(tools.length, 1);
  assert.doesNotMatch(tools[0].description, /python|read_file|folder/i);
  assert.match(await narrow.text({ code: 'print(1)' }), /no Python here/);
  assert.match(await narrow.text({ code: 'require("fs")', session: 'a' }), /Cannot find module/);
});

test('collected images are returned as images, and only real ones', async () => {
  const code = `mkdir charts; echo ${PNG} | base64 -d > charts/A.PNG; echo text > fake.png
    head -c 9000000 /dev/zero | cat charts/A.PNG - > huge.png`;
  const { isError, content } = await call({ lang: 'sh', code });
  const [text, ...images] = content;
  assert.equal(isError, false);
  assert.deepEqual(images, [{ type: 'image', mimeType: 'image/png', data: PNG }]);
  assert.match(text.text, /fake\.png: left out, not an image/);
  assert.match(text.text, /huge\.png: left out, too large/);
});

test('null stands for a field that is not given', async () => {
  assert.equal(await textOf({ code: '1', lang: null, session: null, params: null, stdin: null }), 'value:\n1');
  const { type, required, additionalProperties } = (await client.listTools()).tools[0].inputSchema;
  assert.deepEqual([type, required, additionalProperties], ['object', ['code'], false]);
});

test('a language may be named by an alias, in any letter case', async () => {
  for (const lang of ['python', 'Python3', 'PY']) {
    assert.equal((await call({ lang, code: 'print(7 // 2)' })).content[0].text, 'stdout:\n3');
  }
});

test('cancelling a call aborts its run', async () => {
  const controller = new AbortController();
  const pending = call({ code: 'await hang()' }, { signal: controller.signal });
  await until(() => client.stderr.includes('hanging'));
  controller.abort();
  await assert.rejects(pending);
  await until(() => client.stderr.includes('aborted'));
});

test('a client of the newest protocol revision works too', async (t) => {
  const modern = await connect(config, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
  t.after(() => modern.close());
  assert.equal(
    (await modern.callTool({ name: 'run_code', arguments: { code: '1 + 1' } })).content[0].text,
    'value:\n2',
  );
});

test('it exits when its input closes', async () => {
  const child = spawn(process.execPath, [COMMAND, 'mcp'], { stdio: ['pipe', 'ignore', 'inherit'] });
  child.stdin.end();
  assert.deepEqual(await once(child, 'exit'), [0, null]);
});

test('the tool is marked as harmless only where a run can change nothing outside', async () => {
  assert.deepEqual(client.getServerCapabilities().tools, { listChanged: false });
  for (const [own, readOnlyHint, openWorldHint] of [
    [{}, true, false],
    [{ fs: { rwBind: [{ host: scratch, guest: '/data' }] } }, false, false],
    [{ network: { allow: ['api.example.com'] } }, false, true],
    ['export default { globals: { save() {} } }', false, true],
  ]) {
    const other = await connect(own);
    const { tools } = await other.listTools().finally(() => other.close());
    assert.deepEqual(tools[0].annotations, { readOnlyHint, openWorldHint });
  }
});

test('params arrive with every key, and must be an object', async () => {
  const params = JSON.parse('{"__proto__": 1, "a": 2}');
  assert.equal(await textOf({ code: 'Object.keys(params).join()', params }), 'value:\n__proto__,a');
  assert.match(await textOf({ code: '1', params: '{}' }), /params.*expected an object/);
  assert.equal((await client.listTools()).tools[0].inputSchema.properties.params.type, 'object');
});

test('a message may be as large as requestLimit, and a larger one fails alone', async (t) => {
  assert.equal(await textOf({ code: 'params.text.length', params: { text: 'x'.repeat(12e6) } }), 'value:\n12000000');
  const small = await connect({ requestLimit: 2000 });
  t.after(() => small.close());
  await small.run({ lang: 'js', session: 'a', code: 'let kept = 7' });
  for (const length of [3000, 1e6]) {
    const tooLong = small.write({ session: 'a', path: 'a.txt', content: '"id":0}'.repeat(length) });
    await assert.rejects(tooLong, /"requestLimit" of 2000 bytes/);
  }
  assert.equal(await small.text({ lang: 'js', session: 'a', code: 'kept' }), 'value:\n7');
});

test('the id of a message that is too long is found at either end, however the bytes arrive', async () => {
  const params = { id: 99, text: 'x'.repeat(2000) };
  const messages = [{ jsonrpc: '2.0', id: 'a', params }, { id: 1 }, { params, id: 2, jsonrpc: '2.0' }, { params }];
  const bytes = Buffer.from(messages.map((message) => `${JSON.stringify(message)}\n`).join(''));
  for (const size of [1, 7, 1000, bytes.length]) {
    const chunks = Array.from({ length: bytes.length / size + 1 }, (_, i) => bytes.subarray(i * size, (i + 1) * size));
    const seen = [];
    for await (const line of boundedLines(chunks, 1000, (id) => seen.push(id))) seen.push(`${line}`);
    assert.deepEqual(seen, ['a', '{"id":1}\n', 2, undefined]);
  }
});
