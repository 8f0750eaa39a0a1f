import { deepStrictEqual, equal, match } from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const node = (...args) => execFileSync(process.execPath, args, { cwd: root, encoding: 'utf8', timeout: 60_000 });

const EXAMPLES = {
  'analyst.js':
    /\{'north': 4400, 'south': 2450\}.*KeyError: 'profit'.*Timed out.*<Figure.*Team Polaris.*totals\.xlsx\n\nSaved/s,
  'api-tests.js': /^pass the status is 200\nfail the order is paid: .*checks\.js:4:\d+\)?\n1 host call\n$/,
  'code-mode.js':
    /assign: \(input.*\n\{"value":\{"id":2,.*"3 tickets"\}\n\{"error":".*team: Invalid option.*\n.*with payments"\}\n$/s,
  'hello.js': /^Hi Ada.*\n.* 42\n.*timeout: Timed out\n.*Cannot find module 'fs'.*\n.*allowEval/,
  'online-judge.js': /accepted/i,
  'own-package.js': /^\{"GR":2,"DE":1\}\n$/,
  'plugin-host.js':
    /^hooli: not saved.*hooli\/pricing\.js:1:\d+\)\nacme: charge 180\nglobex: .*globex\/pricing\.js:2:\d+\ninitech: charge 200\. Timed out/,
};

for (const [name, output] of Object.entries(EXAMPLES)) test(name, () => match(node(`examples/${name}`), output));

test('every example is run here', () => deepStrictEqual(readdirSync(`${root}examples`).sort(), Object.keys(EXAMPLES)));

test("the README's code prints what its comments say", () => {
  const blocks = [...readFileSync(`${root}README.md`, 'utf8').matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code);
  equal(blocks.length > 0, true);
  for (const code of blocks) {
    const expected = [...code.matchAll(/^console\.log.*\/\/ (.*)$/gm)].map(([, line]) => `${line}\n`);
    equal(node('--input-type=module', '-e', code), expected.join(''));
  }
});
