// Code mode with the AI SDK: the model gets one tool, writes TypeScript that calls the others, and reads only the result.
import { generateText, isStepCount, tool } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { Sandbox } from 'glovebox';
import { codeTool } from 'glovebox/ai';
import * as z from 'zod';

const tickets = [
  { id: 1, title: 'Refund not received', priority: 2, open: true },
  { id: 2, title: 'Checkout is down', priority: 5, open: true },
  { id: 3, title: 'Typo on the home page', priority: 1, open: false },
];

const tools = {
  listTickets: tool({
    description: 'The ids of all tickets.',
    inputSchema: z.object({}),
    outputSchema: z.array(z.number()),
    execute: async () => tickets.map(({ id }) => id),
  }),
  getTicket: tool({
    inputSchema: z.object({ id: z.number() }),
    outputSchema: z.object({ id: z.number(), title: z.string(), priority: z.number(), open: z.boolean() }),
    execute: async ({ id }) => tickets.find((ticket) => ticket.id === id),
  }),
  assign: tool({
    description: 'Gives a ticket to a team.',
    inputSchema: z.object({ id: z.number(), team: z.enum(['payments', 'web']) }),
    execute: async ({ id, team }) => `Ticket ${id} is with ${team}`,
  }),
};

// A scripted model, so that this runs with no API key. Put a real one in its place.
const turns = [
  `const ids: number[] = await tools.listTickets();
   const all = await Promise.all(ids.map((id) => tools.getTicket({ id })));
   const urgent = all.filter((ticket) => ticket.open).sort((a, b) => b.priority - a.priority)[0];
   console.log(all.length, 'tickets');
   urgent`,
  'await tools.assign({ id: urgent.id, team: "billing" })',
  'await tools.assign({ id: urgent.id, team: "payments" })',
];
const model = new MockLanguageModelV4({
  doGenerate: turns.map((code, turn) => ({
    content: [{ type: 'tool-call', toolCallId: `call-${turn}`, toolName: 'code', input: JSON.stringify({ code }) }],
    finishReason: { unified: 'tool-calls' },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  })),
});

const sandbox = new Sandbox();
// The session keeps `urgent` from one turn to the next.
const code = codeTool({ sandbox, tools, session: true });
console.log(code.description);

const { steps } = await generateText({
  model,
  tools: { code },
  prompt: 'Give the most urgent open ticket to the right team.',
  stopWhen: isStepCount(turns.length),
});
for (const { output } of steps.flatMap((step) => step.toolResults)) console.log(JSON.stringify(output));

await sandbox.close();
