// The official client in front of `glovebox mcp`, and the official servers behind it.
import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { fixture, isAlive, official } from '../../tools/support.js';
import { scratch, until } from '../helpers.js';
import { connect } from './client.js';

const TOKEN = 'ghp_4b1d8e2a7c9f3a05';
const folder = mkdtempSync(join(scratch, 'files-'));
const transcript = join(scratch, 'sent-to-everything');

/** The messages that `server-everything` has been sent. */
const sent = () =>
  (existsSync(transcript) ? readFileSync(transcript, 'utf8').split('\n') : [])
    .slice(0, -1)
    .map((line) => JSON.parse(line));

const describe = async (own) => (await own.listTools(undefined, { cacheMode: 'bypass' })).tools[0].description;

/** On a loaded machine a server may come up after the command has. */
async function connectWith(config, options) {
  const own = await connect(config, options);
  await until(async () => !(await describe(own)).includes('Not available'), 60_000);
  return own;
}

let client;
before(async () => {
  const { command, args } = official('everything');
  const everything = {
    command: 'sh',
    args: ['-c', 'tee -a "$0" | "$@"', transcript, command, ...args],
    env: { TOKEN },
  };
  client = await connectWith({ mcpServers: { everything, 'my-files': official('filesystem', folder) } });
});
after(() => client.close());

test('the description declares the tools, and the tool is marked as reaching out', async () => {
  const [tool] = (await client.listTools()).tools;
  for (const part of [/In JavaScript:.*In Python:/, /get_sum: .*a: number/s, /my_files.*read_text_file/s]) {
    assert.match(tool.description, part);
  }
  assert.deepEqual(tool.annotations, { readOnlyHint: false, openWorldHint: true });
  assert.ok(!JSON.stringify(tool).includes(TOKEN));
});

test('JavaScript chains two servers, and the model reads only the answer', async () => {
  const code = `async () => {
    const { temperature } = await tools.everything.get_structured_content({ location: 'Chicago' });
    await tools.my_files.write_file({ path: ${JSON.stringify(join(folder, 'a.txt'))}, content: typeof temperature });
    return tools.everything.get_sum({ a: 2, b: 3 });
  }`;
  for (const session of [undefined, 'chain']) {
    assert.equal(await client.text({ lang: 'js', code, session }), 'value:\nThe sum of 2 and 3 is 5.');
  }
  assert.equal(readFileSync(join(folder, 'a.txt'), 'utf8'), 'number');
});

test("Python calls them with and without a session, and a tool's error is an exception", async () => {
  for (const session of [undefined, 'python']) {
    const run = (code) => client.text({ lang: 'python', code, session });
    assert.equal(await run('print(tools.everything.echo(message="hi"))'), 'stdout:\nEcho: hi');
    assert.match(await run('tools.my_files.read_text_file(path="/etc/hostname")'), /^failed.*ToolError.*denied/s);
    const environment = await run('tools.everything.get_env()');
    assert.match(environment, /TOKEN/);
    assert.ok(!environment.includes(TOKEN));
  }
});

test('a tool may take longer than a snippet is given elsewhere, and computing may not', async () => {
  const code = 'await tools.everything.trigger_long_running_operation({ duration: 3.5, steps: 1 })';
  assert.match(await client.text({ lang: 'js', code }), /^value:.*completed/s);
  assert.match(await describe(client), /30000 ms \(3000 ms of CPU\)/);
});

test('cancelling from the client reaches the server behind, and the session keeps its variables', async () => {
  for (const [lang, session, duration] of [
    ['js', undefined, 21],
    ['js', 'cancel', 22],
    ['python', undefined, 23],
    ['python', 'cancel', 24],
  ]) {
    const controller = new AbortController();
    const code = `n = ${duration}\nawait tools.everything.trigger_long_running_operation({ "duration": n, "steps": 1 })`;
    const pending = client.run({ lang, session, code }, { signal: controller.signal });
    const { id } = await until(() => sent().find(({ params }) => params?.arguments?.duration === duration));
    const isCancelled = () =>
      sent().some(({ method, params }) => method === 'notifications/cancelled' && params.requestId === id);
    assert.equal(isCancelled(), false);
    controller.abort();
    await assert.rejects(pending);
    await until(isCancelled, 15_000);
    if (session) assert.equal(await client.text({ lang, session, code: 'n' }), `value:\n${duration}`);
  }
});

for (const [revision, options] of [
  ['2025', {}],
  ['2026', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
]) {
  test(`past the limit there are names and a search, and a ${revision} client hears of a new tool`, async (t) => {
    const server = fixture();
    let heard = '';
    const onChanged = (_, tools) => {
      heard = tools?.[0].description ?? '';
    };
    const config = { mcpServers: { a: server.config }, toolDeclarationLimit: 150 };
    const own = await connectWith(config, { ...options, listChanged: { tools: { onChanged } } });
    t.after(() => own.close());
    assert.match(await describe(own), /tools\.search.*\ntools\.a: pid, reply/);
    const run = (code) => own.text({ lang: 'js', session: 's', code });
    assert.match(await run('tools.search("reply")'), /reply: .*result/s);
    await run('await tools.a.grow()');
    await until(() => heard.includes('grown'));
    assert.equal(await run('await tools.a.grown()'), 'value:\nnew');
    await own.close();
    await until(() => !server.pids().some(isAlive));
  });
}
