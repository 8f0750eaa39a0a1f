// A model's code that makes ten tool calls, through `codeTool` and through the AI SDK's own code mode.
import { deepStrictEqual } from 'node:assert';
import { experimental_runCodeMode as runCodeMode } from '@ai-sdk/code-mode';
import { tool } from 'ai';
import { z } from 'zod';
import { codeTool } from '../dist/ai.js';
import { Sandbox } from '../dist/index.js';
import { compare, figure, table } from './measure.js';

const tools = {
  getOrder: tool({
    description: 'Finds an order.',
    inputSchema: z.object({ id: z.number() }),
    execute: async ({ id }) => ({ id, customer: `Customer ${id}`, total: 10 * id, items: ['pen', 'ink'] }),
  }),
};

// A model never sends the same code twice, so each run's text differs, and no cache of compiled code helps.
const inTurn = (first, type = '') => `
  let total${type} = 0;
  for (let id = ${first}; id < ${first + 10}; id++) total += (await tools.getOrder({ id })).total;
  return { total };`;
const inParallel = (first) => `
  const orders = await Promise.all(Array.from({ length: 10 }, (_, n) => tools.getOrder({ id: ${first} + n })));
  return { total: orders.reduce((sum, order) => sum + order.total, 0) };`;

const ROWS = [
  ['in turn', inTurn, 1, {}],
  ['in turn, with type annotations and a `tenant`', (first) => inTurn(first, ': number'), 1, { tenant: 'acme' }],
  ["in turn, with a `tenant` and `lang: 'js'`", inTurn, 1, { tenant: 'acme', lang: 'js' }],
  ['in parallel', inParallel, 1, {}],
  ["in parallel, with a `tenant` and `lang: 'js'`", inParallel, 1, { tenant: 'acme', lang: 'js' }],
  ['in turn, with a `tenant`, 16 runs in flight', inTurn, 16, { tenant: 'acme' }],
];

export default async function codeMode() {
  const sandbox = new Sandbox();
  let runs = 0;
  const rows = [];
  for (const [name, source, inFlight, options] of ROWS) {
    const code = codeTool({ sandbox, tools, ...options });
    const checked = (run) => async () => {
      const first = runs++;
      deepStrictEqual(await run(source(first)), { total: 100 * first + 450 });
    };
    const contenders = {
      ours: checked(async (text) => (await code.execute({ code: text }, { toolCallId: 'call', messages: [] })).value),
      theirs: checked((js) => runCodeMode({ js, tools })),
    };
    const { ours, theirs } = await compare(contenders, { inFlight });
    rows.push([name, ours, theirs, `${figure(ours / theirs)}x`, '10x']);
  }
  await sandbox.close();
  table('Code mode: runs a second', ['ten tool calls', 'Glovebox', '@ai-sdk/code-mode', 'ratio', 'target'], rows);
}
