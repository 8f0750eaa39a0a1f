// Servers that die, hang, refuse and restart, behind `glovebox serve`.
import { deepStrictEqual, equal, match, notEqual, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../service/helpers.js';
import { fixture, httpFixture, isAlive, serveTools } from './support.js';

const TOKEN = 'sk-live-4eC39HqLyjWDarjt';

async function started(t, ...options) {
  const service = await serveTools(...options);
  t.after(() => service.stop());
  return service;
}

/** Starts a call of `wait`, and hangs up once the server has it. */
async function checkCancelling(service, name, server, options = {}) {
  const [waits, cancels] = [server.count('wait'), server.count('cancelled')];
  const hangUp = new AbortController();
  const sent = service.run({ code: `await tools.${name}.wait()`, ...options }, { signal: hangUp.signal });
  await until(() => server.count('wait') > waits);
  equal(server.count('cancelled'), cancels);
  hangUp.abort();
  await sent.catch(() => {});
  await until(() => server.count('cancelled') > cancels);
}

test('cancelling reaches a command, by either revision of the protocol and from either language', async (t) => {
  const [legacy, modern] = [fixture(), fixture('modern')];
  const service = await started(t, { legacy: legacy.config, modern: modern.config });
  await checkCancelling(service, 'legacy', legacy);
  await checkCancelling(service, 'legacy', legacy, { lang: 'python', notebook: true });
  await checkCancelling(service, 'modern', modern);
  equal((await service.result('await tools.legacy.wait()', { timeout: 1000 })).status, 'timeout');
  await until(() => legacy.count('cancelled') === legacy.count('wait'));
  equal(legacy.count('start'), 1, 'a server that still answers is left running');
});

test('a command that dies fails its own calls, runs none of them twice, and is started again', async (t) => {
  const [a, b] = [fixture(), fixture()];
  const service = await started(t, { a: a.config, b: b.config });
  const code = `
    const settled = await Promise.allSettled([tools.a.wait(), tools.b.pid(), tools.a.die()]);
    [settled.map((each) => each.value ?? each.reason.code), await tools.a.pid()]`;
  deepStrictEqual(await service.value(code), [['TOOL_UNAVAILABLE', b.pids()[0], 'TOOL_UNAVAILABLE'], a.pids()[1]]);
  equal(a.count('die'), 1);
  await until(() => /"a" is down: the connection closed\n.*"a" is up\n/s.test(service.stderr));

  a.set('crash');
  await service.failure('tools.a.die()');
  const failure = ['ToolError', 'TOOL_UNAVAILABLE', 'The server "a" is not available'];
  deepStrictEqual(await service.failure('tools.a.pid()'), failure);
  a.unset('crash');
  equal(await service.value('await tools.a.pid()'), a.pids().at(-1));
});

test('a command that hangs fails its own calls, and is replaced', async (t) => {
  const [a, b] = [fixture(), fixture()];
  const service = await started(t, { a: { ...a.config, timeout: 1500 }, b: b.config });
  const failure = ['ToolError', 'TOOL_TIMEOUT', 'The server "a" did not answer in 1500 ms'];
  deepStrictEqual(await service.failure('tools.a.freeze()'), failure);
  equal(await service.value('await tools.b.pid()'), b.pids()[0]);
  notEqual(await until(() => service.value('await tools.a.pid().catch(() => 0)'), 60_000), a.pids()[0]);
  await until(() => !isAlive(a.pids()[0]));
});

test('the service starts without servers that crash, hang or do not exist, and takes them up later', async (t) => {
  const [crashing, hanging, stuck, good] = [fixture(), fixture(), fixture(), fixture()];
  crashing.set('crash');
  hanging.set('hang');
  stuck.set('hang');
  const servers = {
    crashing: crashing.config,
    hanging: { ...hanging.config, startTimeout: 10_000 },
    stuck: stuck.config,
    absent: { command: 'no-such-command-here', tools: ['get-it'] },
    good: good.config,
  };
  const service = await started(t, servers, ['good']);
  equal(await service.value('await tools.good.pid()'), good.pids()[0]);
  match(service.stderr, /"absent" is down: spawn no-such-command-here ENOENT/);
  match(service.stderr, /"stuck" is still starting/);
  equal((await service.failure('tools.absent.get_it()'))[2], 'The server "absent" is not available');
  const sessions = [];
  for (const lang of ['javascript', 'python']) sessions.push((await service.send('/v1/sessions', { lang })).body.id);

  await until(() => hanging.count('start') > 0);
  crashing.unset('crash');
  hanging.unset('hang');
  await service.has('crashing');
  await service.has('hanging');
  for (const id of sessions) {
    const { body } = await service.send(`/v1/sessions/${id}/run`, { code: 'await tools.hanging.pid()' });
    equal(body.value, hanging.pids().at(-1), 'a session that was opened earlier has the new tools');
  }
  equal((await service.send(`/v1/sessions/${sessions[1]}/run`, { lang: 'sh', code: 'echo hi' })).body.stdout, 'hi\n');

  equal(await service.stop(), 0);
  await until(() => ![crashing, hanging, stuck, good].flatMap(({ pids }) => pids()).some(isAlive));
});

test('a tool that a server adds is offered', async (t) => {
  const service = await started(t, { a: fixture().config });
  await service.value('await tools.a.grow()');
  equal(await until(() => service.value('await tools.a.grown?.()')), 'new');
});

for (const mode of ['http', 'sessions', 'sse']) {
  test(`a URL (${mode}): it starts late, cancels, dies in a call, restarts and refuses`, async (t) => {
    const server = await httpFixture(t, mode);
    const config = { url: `${server.config.url}?key=in-the-query-1234`, headers: { Authorization: `Bearer ${TOKEN}` } };
    if (mode === 'sse') config.type = 'sse';
    const service = await started(t, { web: config }, []);
    await server.start();
    await service.has('web');
    deepStrictEqual(await service.value('await tools.web.tell()'), { said: 'key=[redacted];', '[redacted]': 1 });
    await checkCancelling(service, 'web', server);

    const waits = server.count('wait');
    const inFlight = service.failure('tools.web.wait()');
    await until(() => server.count('wait') > waits);
    await server.kill();
    equal((await inFlight)[1], 'TOOL_UNAVAILABLE');
    equal((await service.failure('tools.web.pid()'))[1], 'TOOL_UNAVAILABLE');
    await server.start();
    equal(await until(() => service.value('await tools.web.pid().catch(() => 0)')), server.pids()[1]);

    server.set('refuse');
    const [, code, message] = await service.failure('tools.web.pid()');
    equal(code, 'TOOL_UNAVAILABLE');
    await until(() => /is down: .*(Bad key|HTTP 401)/.test(service.stderr));
    ok(!/127\.0|Bad key/.test(message), message);
    for (const secret of [TOKEN, 'in-the-query']) ok(!service.stderr.includes(secret), service.stderr);

    server.unset('refuse');
    await service.value('await tools.web.pid()');
    await service.stop();
    equal(server.count('session ended'), mode === 'sessions' ? 1 : 0);
  });
}

test('a call to a session that the server has forgotten is sent again in a new one', async (t) => {
  const server = await httpFixture(t, 'sessions');
  await server.start();
  const service = await started(t, { web: server.config });
  await service.value('await tools.web.forget()');
  equal(await service.value('await tools.web.pid()'), server.pids()[0]);
  await until(() => service.stderr.includes('"web" is up'));
});

test("a credential is taken out of a command's results, errors and descriptions", async (t) => {
  const service = await started(t, { a: { ...fixture().config, env: { API_TOKEN: 'pa"ss\\wörd+1' } } });
  deepStrictEqual(await service.value('await tools.a.tell()'), { said: 'key=[redacted];', '[redacted]': 1 });
  equal((await service.failure('tools.a.complain()'))[2], 'The key [redacted] has expired');
  match(await service.value('tools.search("tell")'), /Uses \[redacted\]/);
});

test('results are unwrapped, and input that JSON cannot hold is refused', async (t) => {
  const service = await started(t, { a: fixture().config });
  const texts = (...all) => ({ content: all.map((text) => ({ type: 'text', text })) });
  const image = { type: 'image', mimeType: 'image/png', data: 'AAAA' };
  for (const [result, value] of [
    [{ ...texts('ignored'), structuredContent: { a: 1 } }, { a: 1 }],
    [texts(' [1, {"b": null}]\n'), [1, { b: null }]],
    [{ ...texts('Order 1234567890123456789'), structuredContent: { a: 1 } }, { a: 1 }],
    [{ ...texts('{"id": 9007199254740993}'), structuredContent: { id: 2 ** 53 } }, { id: '9007199254740993' }],
    [
      { ...texts('9007199254740993', '7'), structuredContent: { result: [2 ** 53, 7] } },
      { result: ['9007199254740993', 7] },
    ],
    [texts('42'), 42],
    [texts('1.10'), '1.10'],
    [texts('12345678901234567890'), '12345678901234567890'],
    [
      texts('{"id": 1234567890123456789, "text": "a \\" 1234567890123456789", "n": 0.1234567890123456}'),
      { id: '1234567890123456789', text: 'a " 1234567890123456789', n: 0.1234567890123456 },
    ],
    [texts('{ not JSON', 'second'), '{ not JSON\nsecond'],
    [texts(), null],
    [{ content: [image] }, { content: [image] }],
  ]) {
    deepStrictEqual(await service.value('await tools.a.reply(params)', { params: { result } }), value);
  }
  const echo = (value) => `tools.a.reply({ result: { content: [], structuredContent: { value: ${value} } } })`;
  deepStrictEqual(await service.value(`await ${echo('[new Set([1]), new Map([["k", 2]]), new Date(0)]')}`), {
    value: [[1], { k: 2 }, '1970-01-01T00:00:00.000Z'],
  });
  const calls = ['1n', 'NaN', 'Buffer.from("a")', '/a/', 'JSON.parse(\'{"__proto__": 1}\')'].map(echo);
  for (const call of [...calls, 'tools.a.reply("text")', 'tools.a.reply({}, { result: 1 })']) {
    equal((await service.failure(call))[1], 'TOOL_INVALID_INPUT', call);
  }
});
