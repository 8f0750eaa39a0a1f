// The linters on all code, and the strict type checkers on the source.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './shell.mjs';

const source = readdirSync('src', { recursive: true }).map((file) => join('src', file));

run('biome', ['check', '--error-on-warnings', '.']);
for (const project of ['tsconfig.json', ...source.filter((file) => file.endsWith('tsconfig.json'))]) {
  run('tsc', ['-p', project]);
}
const python = source.filter((file) => file.endsWith('.py'));
if (python.length > 0) {
  run('flake8', ['--max-line-length=120', ...python]);
  run('mypy', ['--strict', ...python]);
}
