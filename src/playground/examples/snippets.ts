import type { Example } from './index.js';

export const SNIPPETS: Record<string, Example[]> = {
  javascript: [
    {
      title: 'Total an order',
      code: `// The input is \`params\`.
// The result is what you return, or the last expression.
const money = new Intl.NumberFormat('en-US', {
  style: 'currency',
  currency: 'EUR',
});

let total = 0;
for (const { name, count, price } of params.items) {
  console.log(\`\${count} × \${name}: \${money.format(count * price)}\`);
  total += count * price;
}

return { customer: params.customer, total: money.format(total) };
`,
      input: `{ "customer": "Ada", "items": [
  { "name": "Gloves", "count": 2, "price": 12.5 },
  { "name": "Goggles", "count": 1, "price": 31 }
] }`,
    },
    {
      title: 'Live output',
      code: `const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

for (let count = 5; count > 0; count--) {
  console.log(count);
  await sleep(300);
}
return 'Lift-off';
`,
    },
    {
      title: 'Fill a template and sign it',
      code: `const { createHmac } = require('crypto');
const Handlebars = require('handlebars');

const template = 'Hello {{name}}, you have {{count}} new messages.';
const text = Handlebars.compile(template)(params);
const hmac = createHmac('sha256', 'secret').update(text);

return { text, signature: hmac.digest('base64url') };
`,
      input: '{ "name": "Ada", "count": 3 }',
    },
    {
      title: 'Keep a count',
      keepsState: true,
      code: `// With "Keep state" on, globals last from one run to the next.
// Run this a few times.
globalThis.visits ??= new Map();
visits.set(params.page, (visits.get(params.page) ?? 0) + 1);

return visits;
`,
      input: '{ "page": "/home" }',
    },
    {
      title: 'A mistake',
      code: `function city(user) {
  return user.address.city;
}

console.log(city(params.users[0]));
console.log(city(params.users[1]));
`,
      input: '{ "users": [{ "address": { "city": "London" } }, {}] }',
    },
    {
      title: 'Look for a way out',
      code: `const ways = {
  'process': () => process.env,
  'the file system': () => require('fs'),
  'a constructor': () => params.constructor.constructor('return process')(),
};

for (const [name, attempt] of Object.entries(ways)) {
  try {
    console.error(name, 'gave', attempt());
  } catch (error) {
    console.log(\`\${name}: \${error.message}\`);
  }
}
`,
    },
    {
      title: 'Loop for ever',
      code: `console.log('This line is kept, though the run is stopped.');
while (true) {}
`,
    },
    {
      title: 'Use all the memory',
      code: `const hoard = [];
while (true) hoard.push(new Float64Array(1e6).fill(1));
`,
    },
  ],
  typescript: [
    {
      title: 'Types and enums',
      code: `enum Level { Low, High }

interface Reading {
  sensor: string;
  value: number;
}

function level({ value }: Reading): Level {
  return value > 50 ? Level.High : Level.Low;
}

export default ({ readings }: { readings: Reading[] }) =>
  readings.map((each) => \`\${each.sensor}: \${Level[level(each)]}\`);
`,
      input: '{ "readings": [{ "sensor": "oxygen", "value": 12 }, { "sensor": "argon", "value": 88 }] }',
    },
  ],
};
