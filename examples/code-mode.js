// An agent's "code mode": the model writes TypeScript that calls tools, and reads back only the result.
import { Sandbox } from 'glovebox';

const tickets = [
  { id: 1, title: 'Refund not received', priority: 2, open: true },
  { id: 2, title: 'Checkout is down', priority: 5, open: true },
  { id: 3, title: 'Typo on the home page', priority: 1, open: false },
];

const tools = {
  listTickets: async () => tickets.map(({ id }) => id),
  getTicket: async (id) => tickets.find((ticket) => ticket.id === id),
  async assign(id, team) {
    if (team !== 'payments') throw Object.assign(new Error(`There is no team "${team}"`), { code: 'NO_TEAM' });
    return `Ticket ${id} is with ${team}`;
  },
};

// In an agent these come from the model, one for each of its turns.
const turns = [
  `const all: { id: number; priority: number; open: boolean }[] =
     await Promise.all((await tools.listTickets()).map(tools.getTicket));
   const urgent = all.filter((ticket) => ticket.open).sort((a, b) => b.priority - a.priority)[0];
   console.log(all.length, 'tickets');
   urgent`,
  'await tools.assign(urgent.id, "billing")',
  'await tools.assign(urgent.id, "payments")',
];

const sandbox = new Sandbox({ outputLimit: 16 * 1024 });
// A session keeps `urgent` from one turn to the next.
const session = await sandbox.session({ globals: { tools }, timeout: 10_000 });

for (const code of turns) {
  const { success, output, error, logs } = await session.run({ lang: 'typescript', code });
  console.log([...logs.map(({ text }) => text), success ? output : `Failed: ${error}`].join('\n'));
}

await sandbox.close();
