// `glovebox/ai`, through the AI SDK's `generateText` and its mock model.
import { deepStrictEqual, equal, match, ok, rejects, throws } from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { generateText, isStepCount, jsonSchema, tool } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { codeTool } from 'glovebox/ai';
import * as z from 'zod';
import * as z3 from 'zod/v3';
import { gate, makeSandbox } from '../support/sandbox.js';

const sandbox = makeSandbox({ timeout: 60_000 });

const reply = (content, unified) => ({
  content,
  finishReason: { unified },
  usage: { inputTokens: {}, outputTokens: {} },
  warnings: [],
});

/** Each turn is the code of one call, or a list for calls in parallel. Gives what the model was sent. */
async function converse(code, turns, options = {}) {
  const callsOf = (turn, step) =>
    [turn].flat().map((text, at) => ({
      type: 'tool-call',
      toolCallId: `call${step}${at}`,
      toolName: 'code',
      input: JSON.stringify({ code: text }),
    }));
  const replies = turns.map((turn, step) => reply(callsOf(turn, step), 'tool-calls'));
  const model = new MockLanguageModelV4({ doGenerate: [...replies, reply([{ type: 'text', text: 'Done' }], 'stop')] });
  await generateText({ model, tools: { code }, prompt: 'Go', stopWhen: isStepCount(99), ...options });
  const { prompt, tools } = model.doGenerateCalls.at(-1);
  const parts = prompt.flatMap(({ role, content }) => (role === 'tool' ? content : []));
  return { description: tools[0].description, outputs: parts.map(({ output }) => output.value) };
}

const outputsOf = async (options, ...turns) => (await converse(codeTool({ sandbox, ...options }), turns)).outputs;

const find = tool({
  description: 'Finds a user.',
  inputSchema: z.object({ id: z.int().min(1), greeting: z.string().default('Hi') }),
  outputSchema: z.object({ text: z.string() }),
  execute: async ({ id, greeting }) => ({ text: `${greeting} ${id}` }),
});
const callId = tool({ inputSchema: z.object({}), execute: (_, { toolCallId }) => toolCallId });

test('the model is shown the declarations, chains calls, and reads only the answer', async () => {
  const code = `
    const ids: number[] = [1, 2, 3];
    const users = await Promise.all(ids.map((id) => tools.find_user({ id })));
    console.log(users.length, 'users');
    return users.at(-1);`;
  const { description, outputs } = await converse(codeTool({ sandbox, tools: { 'find-user': find } }), [code]);
  match(
    description,
    /\/\*\* Finds a user\. \*\/\n {2}find_user: \(input: \{.*id: number;.*Promise<\{\n {4}text: string;/s,
  );
  deepStrictEqual(outputs, [{ value: { text: 'Hi 3' }, logs: '3 users' }]);
});

test('Python calls the same tools', async () => {
  const code = codeTool({ sandbox, tools: { find }, lang: 'python' });
  const turns = [
    'print("a")\n[tools.find(id=n)["text"] for n in (1, 2)]',
    'print("b")\ntools.find(id=0)',
    'range(3)',
    'print(1)',
  ];
  const { description, outputs } = await converse(code, turns);
  match(description, /^Runs Python.*`tools\.TOOL\(name=value\)`/s);
  deepStrictEqual(outputs[0], { value: ['Hi 1', 'Hi 2'], logs: 'a' });
  equal(outputs[1].logs, 'b');
  match(outputs[1].error, /line 2.*ToolError: Invalid input for find: id: Too small/s);
  deepStrictEqual(outputs[3], { logs: '1' });
  match(JSON.stringify(outputs[2]), /range\(0, 3\)/);
});

test("each input is checked with its tool's own schema, of any kind, before the tool runs", async () => {
  const json = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
  const isNumber = (value) => typeof value.n === 'number';
  const standard = {
    version: 1,
    vendor: 'other',
    validate: async (value) => (isNumber(value) ? { value } : { issues: [{ message: 'no', path: [{ key: 'n' }] }] }),
    jsonSchema: { input: () => structuredClone(json) },
  };
  const validate = (value) => (isNumber(value) ? { success: true, value } : { success: false, error: new Error('n?') });
  for (const inputSchema of [
    z.object({ n: z.number() }),
    z3.object({ n: z3.number() }),
    z.object({ n: z.any() }).refine(async (value) => isNumber(value), 'n is no number'),
    jsonSchema(Object.freeze(json)),
    jsonSchema(Promise.resolve(json)),
    jsonSchema(json, { validate }),
    () => jsonSchema(json, { validate }),
    { '~standard': standard },
  ]) {
    const seen = [];
    const tools = { take: tool({ inputSchema, execute: (input) => seen.push(input) }) };
    const turns = ['await tools.take({ n: "1" }).catch((e) => [e.code, e.message])', 'await tools.take({ n: 1 })'];
    const [refused, taken] = await outputsOf({ tools }, ...turns);
    equal(refused.value[0], 'TOOL_INVALID_INPUT');
    match(refused.value[1], /^Invalid input for take: .*\bn\b/);
    deepStrictEqual([taken, seen], [{ value: 1 }, [{ n: 1 }]]);
  }
});

test('a failure or a limit goes to the model with the logs, and the conversation goes on', async () => {
  const fail = tool({ inputSchema: z.object({}), execute: () => Promise.reject(new RangeError('Out of stock')) });
  const turns = [
    'console.warn("first");\nawait tools.fail()',
    'for (;;) await tools.find({ id: 1 })',
    'let = = 1',
    '1',
  ];
  const [thrown, limited, broken, last] = await outputsOf({ tools: { fail, find }, hostCallLimit: 3 }, ...turns);
  equal(thrown.logs, '[warn] first');
  match(thrown.error, /^RangeError: Out of stock\n.*:2:\d+\)?$/);
  match(limited.error, /host.* limit|limit.* host/i);
  match(broken.error, /^SyntaxError/);
  deepStrictEqual(last, { value: 1 });
});

test('code runs as models wrap it, and its output is JSON of a bounded size', async () => {
  const wrapped = [
    '```ts\nawait tools.find({ id: 1 })\n```',
    'async () => {\n  return await tools.find({ id: 1 });\n}',
    '// Finds it\r\n/* now */ async () => tools.find({ id: 1 }); // done',
  ];
  for (const output of await outputsOf({ tools: { find } }, ...wrapped))
    deepStrictEqual(output, { value: { text: 'Hi 1' } });
  const turns = ['({ big: 2n ** 70n })', 'new Map([["a", new Set([1])]])', 'let a = {}; a.a = a; a', 'let x', 'null'];
  const [big, map, cycle, nothing, empty] = await outputsOf({ tools: {} }, ...turns);
  match(big.value, /1180591620717411303424/);
  deepStrictEqual([map, typeof cycle.value, nothing, empty], [{ value: { a: [1] } }, 'string', {}, { value: null }]);
  const [long] = await outputsOf({ tools: {} }, 'console.log("x".repeat(1e6)); Array(1e5).fill(12345)');
  for (const text of [long.value, long.logs]) ok(text.length < 21_000 && text.includes('characters left out'));
});

test('printing fails no run, and the model is told how much was left out', async () => {
  const [lines] = await outputsOf({ tools: {} }, 'for (let i = 0; i < 1000; i++) console.log("x".repeat(9992)); 1');
  const line = 'x'.repeat(9992);
  deepStrictEqual(lines, { value: 1, logs: `${line}\n[998 lines left out]\n${line}` });
  const end = 'x'.repeat(10_000);
  for (const session of [false, true]) {
    const [cell] = await outputsOf({ tools: {}, lang: 'python', session }, 'print("x" * 10**7, end="")\n1');
    deepStrictEqual(cell, { value: 1, logs: `${end}\n[9980000 characters left out]\n${end}` });
  }
});

test('a snippet may wait for a slow tool, unless a timeout is set, and gets no more CPU time for that', async (t) => {
  const tools = { slow: tool({ inputSchema: z.object({}), execute: () => sleep(4500, 'done') }) };
  const [plain, strict, preset] = [{}, { timeout: 1000 }, { preset: 'miniapps' }].map((given) => makeSandbox(given, t));
  const callSlow = async (options) => (await outputsOf({ tools, ...options }, 'return await tools.slow()'))[0];
  const [fresh, kept, ...stopped] = await Promise.all([
    callSlow({ sandbox: plain }),
    callSlow({ sandbox: plain, session: true }),
    callSlow({ sandbox: plain, timeout: 1000 }),
    callSlow({ sandbox: plain, session: await plain.session({ timeout: 1000 }) }),
    callSlow({ sandbox: strict }),
    callSlow({ sandbox: preset }),
  ]);
  deepStrictEqual([fresh, kept], [{ value: 'done' }, { value: 'done' }]);
  for (const { error } of stopped) match(error, /^Timed out/);
  const spin = 'for (const end = Date.now() + 28_000; Date.now() < end; );';
  match((await outputsOf({ sandbox: plain, tools }, spin))[0].error, /^Timed out/);
});

test('aborting the generation aborts the tool', async () => {
  const { pass, reached } = gate();
  let signal;
  const execute = (_, { abortSignal }) => {
    signal = abortSignal;
    return pass();
  };
  const stop = new AbortController();
  const code = codeTool({ sandbox, tools: { slow: tool({ inputSchema: z.object({}), execute }) } });
  const talk = converse(code, ['await tools.slow()'], { abortSignal: stop.signal });
  await reached;
  const aborted = once(signal, 'abort');
  stop.abort();
  await rejects(talk, { name: 'AbortError' });
  await aborted;
});

test('a tool gets an id, the messages and the context, and a stream gives its last result', async () => {
  const who = tool({
    description: ({ context }) => `Acts for ${context.user}.`,
    inputSchema: z.object({}),
    contextSchema: z.object({ user: z.string() }),
    async *execute(_, { toolCallId, messages, context }) {
      yield 'working';
      yield [toolCallId, messages[0].content, context.user];
    },
  });
  const code = codeTool({ sandbox, tools: { who } });
  const as = (user) => converse(code, ['await tools.who(); await tools.who()'], { toolsContext: { code: { user } } });
  const [ada, bob, nobody] = await Promise.all([as('ada'), as('bob'), as(7)]);
  match(ada.description, /Acts for ada/);
  deepStrictEqual([ada.outputs, bob.outputs[0].value[2]], [[{ value: ['call00-2', 'Go', 'ada'] }], 'bob']);
  match(nobody.outputs[0].error, /does not fit the "contextSchema" of who/);
});

test('code cannot get round an approval', async () => {
  const paid = [];
  const pay = { inputSchema: z.object({ sum: z.number() }), execute: ({ sum }) => paid.push(sum) };
  throws(() => codeTool({ sandbox, tools: { pay: { ...pay, needsApproval: true } } }), { field: 'tools.pay' });
  const tools = { pay: tool({ ...pay, needsApproval: async ({ sum }) => sum > 100 }) };
  const [output] = await outputsOf({ tools }, 'await tools.pay({ sum: 5 }); await tools.pay({ sum: 500 })');
  match(output.error, /needs approval/);
  deepStrictEqual(paid, [5]);
});

for (const [lang, keep, use, kill] of [
  ['typescript', 'const kept = tools.callId', 'await kept()', 'for (const a = []; ; ) a.push(Array(1e5).fill(1))'],
  ['python', 'kept = tools.callId', 'kept()', 'import os; os._exit(1)'],
]) {
  test(`${lang}: a session keeps variables, serves each call as its own, and starts again after a loss`, async () => {
    const code = codeTool({ sandbox, tools: { callId }, lang, session: true, memoryLimit: 64 });
    const { description, outputs } = await converse(code, [keep, [use, use], kill, use, keep, use]);
    match(description, /Variables are kept/);
    deepStrictEqual(outputs.slice(0, 3), [{}, { value: 'call10-1' }, { value: 'call11-1' }]);
    match(outputs[3].note, /variables of earlier calls are gone/);
    match(outputs[4].error, /kept'? is not defined/);
    deepStrictEqual([outputs[4].note, outputs[6]], [undefined, { value: 'call50-1' }]);
    await code.close();
    await rejects(code.execute({ code: '1' }, {}), { code: 'GLOVEBOX_CLOSED' });

    match((await outputsOf({ tools: { callId }, lang }, keep, use))[1].error, /kept'? is not defined/);
  });
}

test("the caller's own session is used as it is, and decides the language", async () => {
  const python = await sandbox.session({ lang: 'python' });
  await python.files.write('id.txt', '4');
  await outputsOf({ tools: { find }, session: python }, 'user = tools.find(id=int(open("id.txt").read()))');
  deepStrictEqual((await python.run({ code: 'user' })).value, { text: 'Hi 4' });
  const snippets = await sandbox.session({ globals: { id: 5 } });
  deepStrictEqual(
    await outputsOf({ tools: { find }, session: snippets }, 'let u = await tools.find({ id })', 'u.text'),
    [{}, { value: 'Hi 5' }],
  );
  throws(() => codeTool({ sandbox, tools: {}, session: snippets, lang: 'python' }), { field: 'lang' });
});

test('past the limit the model is shown names, and searches; a tool named "search" keeps its name', async () => {
  const search = tool({ inputSchema: z.object({}), execute: () => 'mine' });
  const code = codeTool({ sandbox, tools: { find, search }, declarationLimit: 50 });
  const { description, outputs } = await converse(code, ['tools.search_2("users")', 'await tools.search()']);
  match(description, /`tools\.search_2\(text\)`.*\ntools: find, search$/);
  match(outputs[0].value, /find: \(input: \{/);
  equal(outputs[1].value, 'mine');
});

test('a mistake in the options is refused at once, by name', () => {
  for (const [field, options] of [
    ['sandbox', { sandbox: undefined }],
    ['tools', { tools: [find] }],
    ['tools.ask', { tools: { ask: tool({ inputSchema: z.object({}) }) } }],
    ['lang', { lang: 'bash' }],
    ['session', { session: sandbox.session() }],
    ['sesion', { sesion: true }],
  ]) {
    throws(() => codeTool({ sandbox, tools: {}, ...options }), { field });
  }
});
