export interface Example {
  title: string;
  code: string;
  /** Params as JSON for a snippet, or stdin for a program. */
  input?: string;
}

/** By language. The first of each is what the editor starts with. */
export const EXAMPLES: Record<string, Example[]> = {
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
  python3: [
    {
      title: 'Count words',
      code: `import sys
from collections import Counter

words = Counter(sys.stdin.read().lower().split())
for word, count in words.most_common(3):
    print(f"{count:3} {word}")
`,
      input: 'the hand in the glove\nthe glove in the box\n',
    },
    {
      title: 'Draw a picture',
      code: `# Images saved in the working folder are shown with the output.
from math import cos, pi, sin

def curve(n):
    for step in range(181):
        a = step * pi / 90
        yield f"{n * 9 * sin(a):.1f},{n * 5 * cos(3 * a + n / 9):.1f}"

with open("curves.svg", "w") as svg:
    svg.write('<svg xmlns="http://www.w3.org/2000/svg" width="460" ')
    svg.write('viewBox="-230 -135 460 270" fill="none">')
    for n in range(1, 25):
        points, colour = " ".join(curve(n)), f"hsl({160 + n * 5} 70% 42%)"
        svg.write(f'<polyline points="{points}" stroke="{colour}"/>')
    svg.write("</svg>")
print(f"Drew {n} curves")
`,
    },
    {
      title: 'Plot (needs matplotlib)',
      code: `import matplotlib.pyplot as plt
import numpy as np

t = np.linspace(0, 10, 400)
plt.figure(figsize=(5, 3), layout="constrained")
for damping in (0.2, 0.5, 1.0):
    plt.plot(t, np.exp(-damping * t) * np.cos(3 * t), label=f"damping {damping}")
plt.legend()
plt.savefig("springs.png")
print("Saved springs.png")
`,
    },
    {
      title: 'A mistake',
      code: `def mean(numbers):
    return sum(numbers) / len(numbers)

print(mean([1, 2, 3]))
print(mean([]))
`,
    },
  ],
  node: [
    {
      title: 'Number the lines',
      code: `const { createInterface } = require('node:readline');

let number = 0;
createInterface({ input: process.stdin })
  .on('line', (line) => console.log(++number, line))
  .on('close', () => console.log(\`Read by Node \${process.version}\`));
`,
      input: 'first\nsecond\nthird\n',
    },
  ],
  bash: [
    {
      title: 'Look around the jail',
      code: `echo "Host name: $(uname -n)"
echo "Folder: $PWD"
echo "Processes:" /proc/[0-9]*
echo "Network:" $(tail -n +3 /proc/net/dev | cut -d: -f1)
touch /usr/hello 2>&1 || true
`,
    },
  ],
  sh: [{ title: 'Sort lines', code: 'sort | uniq -c | sort -rn\n', input: 'pear\napple\npear\nfig\npear\napple\n' }],
  c: [
    {
      title: 'Add numbers',
      code: `#include <stdio.h>

int main(void) {
  long number, sum = 0;
  while (scanf("%ld", &number) == 1) sum += number;
  printf("%ld\\n", sum);
}
`,
      input: '12 18 12\n',
    },
  ],
  cpp: [
    {
      title: 'Sort words',
      code: `#include <iostream>
#include <set>
#include <string>

int main() {
  std::set<std::string> words;
  for (std::string word; std::cin >> word;) words.insert(word);
  for (const auto& word : words) std::cout << word << '\\n';
}
`,
      input: 'pear apple fig apple\n',
    },
  ],
};
