// `glovebox serve` and a queue worker, with the official servers behind them.
import { deepStrictEqual, equal, match, ok } from 'node:assert/strict';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { cluster } from '../service/cluster.js';
import { scratch, until } from '../service/helpers.js';
import { official, serveTools } from './support.js';

const TOKEN = 'ghp_7f3a9c1e5b2d4f60';
const folder = mkdtempSync(join(scratch, 'files-'));
process.env.NOT_FOR_SERVERS = 'of the service alone';

let service;
before(async () => {
  const mcpServers = {
    everything: { ...official('everything'), env: { GITHUB_PAT: TOKEN, NODE_ENV: 'production' } },
    'my-files': { ...official('filesystem', folder), tools: ['read_text_file', 'read_media_file', 'write_file', 'rm'] },
    off: { command: 'never-run', disabled: true },
  };
  service = await serveTools(mcpServers, ['everything', 'my_files'], { globals: { rate: 2 } });
});
after(() => service.stop());

const python = (code) => service.value(code, { lang: 'python', notebook: true });

test('JavaScript chains the tools of two servers', async () => {
  const path = join(folder, 'weather.txt');
  const code = `
    const cities = ['Chicago', 'New York'];
    const all = await Promise.all(cities.map((location) => tools.everything.get_structured_content({ location })));
    await tools.my_files.write_file({ path: params, content: all.map((each) => typeof each.temperature).join() });
    [await tools.my_files.read_text_file({ path: params }), await tools.everything.get_sum({ a: rate, b: 3 })]`;
  deepStrictEqual(await service.value(code, { params: path }), [
    { content: 'number,number' },
    'The sum of 2 and 3 is 5.',
  ]);
  equal(readFileSync(path, 'utf8'), 'number,number');
});

test('by default a snippet may wait for a tool longer than it may compute', async (t) => {
  const patient = await serveTools({ everything: official('everything') }, ['everything'], { timeout: undefined });
  t.after(() => patient.stop());
  const code = 'await tools.everything.trigger_long_running_operation({ duration: 3.5, steps: 1 })';
  match(await patient.value(code), /completed/);
});

test('Python calls with keywords or with a dict, and catches an error', async () => {
  const code = `
try:
    tools.my_files.read_text_file(path=${JSON.stringify(join(folder, 'missing'))})
except Exception as error:
    failure = [type(error).__name__, error.code, "ENOENT" in str(error)]
[tools.everything.echo(message="καλημέρα"), await tools.everything.echo({"message": "b"}), failure]`;
  deepStrictEqual(await python(code), ['Echo: καλημέρα', 'Echo: b', ['ToolError', 'TOOL_FAILED', true]]);
});

test('sessions have the tools, and may keep one in a variable', async () => {
  for (const [lang, first, second] of [
    ['javascript', 'const { echo } = tools.everything', 'await echo({ message: "x" })'],
    ['python', 'echo = tools.everything.echo', 'echo(message="x")'],
  ]) {
    const { id } = (await service.send('/v1/sessions', { lang })).body;
    await service.send(`/v1/sessions/${id}/run`, { code: first });
    equal((await service.send(`/v1/sessions/${id}/run`, { code: second })).body.value, 'Echo: x');
  }
});

test('an uncaught failure names the line, and an image keeps its parts', async () => {
  const { exception } = await service.result('1;\nawait tools.everything.get_sum({ a: "one" })', { filename: 'a.js' });
  equal(exception.name, 'ToolError');
  match(exception.stack, /expected number.*a\.js:2:/s);
  ok(await service.value('(await tools.everything.get_tiny_image()).content.some((c) => c.mimeType === "image/png")'));
});

test('only the listed tools are offered, and a name that is not there is reported', async () => {
  deepStrictEqual(await service.value('[Object.keys(tools), Object.keys(tools.my_files).sort()]'), [
    ['everything', 'my_files', 'search'],
    ['read_media_file', 'read_text_file', 'write_file'],
  ]);
  const [source, destination] = ['from', 'to'].map((name) => join(folder, name));
  writeFileSync(source, '');
  const { error } = await service.result('await tools.my_files.move_file(params)', { params: { source, destination } });
  match(error, /not a function/);
  ok(!existsSync(destination));
  ok(!(await service.value('tools.search("move_file")')).includes('move_file'));
  match(service.stderr, /"my-files" cannot offer rm\. Its tools are: read_file, /);
});

test('the search gives declarations, in both languages', async () => {
  const found = await service.value('tools.search("sum of numbers")');
  match(found, /^declare const tools: \{\n {2}everything: \{\n.*\n {4}get_sum: \(input: \{\n.*\n {6}a: number;/);
  equal(await python('tools.search("sum of numbers")'), found);
});

test("a server's credentials reach no guest, also through another server", async () => {
  const env = await service.value('await tools.everything.get_env()');
  deepStrictEqual([env.GITHUB_PAT, env.NODE_ENV, env.NOT_FOR_SERVERS], ['[redacted]', 'production', undefined]);
  for (const before of ['', 'a', 'ab']) {
    const path = join(folder, 'settings.png');
    writeFileSync(path, `${before}token: ${TOKEN}\n`);
    const { content } = await service.value('await tools.my_files.read_text_file(params)', { params: { path } });
    equal(content, `${before}token: [redacted]\n`);
    const media = await service.value('await tools.my_files.read_media_file(params)', { params: { path } });
    match(media.content[0].data, /\[redacted\]/);
  }
});

test('a client cannot put its own global in place of the tools', async () => {
  const { code, body } = await service.run({ code: '1', globals: { tools: {} } });
  deepStrictEqual([code, body.field], [400, 'globals.tools']);
});

test('hundreds of calls at once each get their own answer, and count as host calls', async () => {
  const code = 'await Promise.all(Array.from({ length: 300 }, (_, n) => tools.everything.echo({ message: "" + n })))';
  const { value, hostCalls } = await service.result(code);
  deepStrictEqual([value, hostCalls], [Array.from({ length: 300 }, (_, n) => `Echo: ${n}`), 300]);
  ok(!service.stderr.includes('Warning'), service.stderr);
  equal((await service.result(code, { hostCallLimit: 10 })).limit, 'hostCallLimit');
});

test('a queue worker has the tools', async (t) => {
  const { submit, reaches, worker } = await cluster(t, { timeout: 60_000, workers: 1 });
  await worker({ timeout: 60_000, workers: 1, mcpServers: { everything: official('everything') } });
  const run = async () => {
    const { body } = await submit({ code: 'await tools.everything.echo?.({ message: "job" })' });
    return (await reaches('done', body.id)).result.value;
  };
  equal(await until(run, 60_000), 'Echo: job');
});
