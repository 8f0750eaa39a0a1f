// A cycle of imports, even of types alone, makes its files one module in disguise.
import { deepStrictEqual, ok } from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/shell.mjs';

const importsOf = (file) =>
  [...readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']*)\.js'/g)]
    .map(([, path]) => join(dirname(file), `${path}.ts`))
    .filter(existsSync);

function cyclesFrom(files, next) {
  const cycles = [];
  const visited = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file]);
    if (visited.has(file)) return;
    visited.add(file);
    for (const imported of next(file)) visit(imported, [...path, file]);
  };
  for (const file of files) visit(file, []);
  return cycles;
}

test('the search finds a cycle', () => {
  const graph = { a: ['b'], b: ['c', 'd'], c: [], d: ['b'] };
  deepStrictEqual(
    cyclesFrom(['a'], (name) => graph[name]),
    [['b', 'd', 'b']],
  );
});

for (const part of ['host', 'worker']) {
  test(`src/${part} has no import cycle`, () => {
    const folder = join(root, 'src', part);
    const files = readdirSync(folder, { recursive: true })
      .filter((name) => name.endsWith('.ts'))
      .map((name) => join(folder, name));
    ok(files.flatMap(importsOf).length > files.length);
    const inPart = (file) => importsOf(file).filter((imported) => imported.startsWith(folder));
    const cycles = cyclesFrom(files, inPart).map((cycle) => cycle.map((file) => relative(folder, file)).join(' → '));
    deepStrictEqual(cycles, []);
  });
}
