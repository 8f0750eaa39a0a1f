// Which files `collect` brings back.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { plainGlobs } from '../../../dist/host/programs/globs.js';
import { has, openFor, scratchFolder } from './support/jail.js';

const names = ({ status, error, files }) => {
  assert.equal(status, 'ok', error);
  return Object.keys(files).sort();
};

test('a wildcard leaves out inputs that are unchanged, and a name does not', async (t) => {
  const { run } = openFor(t);
  const files = { 'big.csv': Buffer.alloc(9e6), 'in/same': 'a', 'in/changed': 'a', named: 'a', mapped: 'a' };
  const code = `
import mmap, os
open("in/changed", "w").write("b")
open("new", "w")
mapping = mmap.mmap(os.open("mapped", os.O_RDWR), 0)
mapping[0] += 1`;
  const result = await run('python3', code, { files, collect: ['**', 'named'] });
  assert.deepEqual(names(result), ['in/changed', 'mapped', 'named', 'new']);
});

test('a wildcard does not lead into a mount, and a name does', async (t) => {
  const host = scratchFolder(t);
  writeFileSync(`${host}/data`, 'x');
  const roBind = [
    { host, guest: '/tmp/lib/mounted' },
    { host: `${host}/data`, guest: '/tmp/one' },
  ];
  const { run } = openFor(t, { fs: { roBind } });
  const collected = async (...collect) => names(await run('sh', 'touch lib/own', { collect }));
  assert.deepEqual(await collected('**/*', '*/*/data'), ['lib/own']);
  assert.deepEqual(await collected('lib/mounted/*', 'one'), ['lib/mounted/data', 'one']);
});

test('braces list alternatives', async (t) => {
  const result = await openFor(t).run('sh', 'mkdir d; touch a.png b.csv c.txt d/e.png "[x]"', {
    collect: ['{,d/}*.{png,csv}', '[[]x]'],
  });
  assert.deepEqual(names(result), ['[x]', 'a.png', 'b.csv', 'd/e.png']);
  assert.deepEqual(plainGlobs('./a{b,c{d,e}}[^{,]').sort(), ['ab[!{,]', 'acd[!{,]', 'ace[!{,]']);
});

test('a pattern that is not understood is refused', async (t) => {
  const { run } = openFor(t);
  const tooMany = '{a,b}'.repeat(40);
  for (const glob of [
    '*.{png',
    'a}',
    '{a}',
    '{1..3}',
    '[ab',
    '!a',
    '*.@(a|b)',
    'a\\*',
    '[[:digit:]]',
    '{..,a}/b',
    tooMany,
  ]) {
    await assert.rejects(run('sh', '', { collect: [glob] }), { name: 'GloveboxError', field: 'collect[0]' }, glob);
  }
});

test('with collectLimit, a file that does not fit is named, and fails nothing', async (t) => {
  const code = 'echo 1 >a; head -c 5000 /dev/zero >b; echo 3 >c';
  const result = await openFor(t).run('sh', code, { collect: ['*'], collectLimit: 100, outputLimit: 0 });
  assert.deepEqual(names(result), ['a', 'c']);
  has(result, { filesLeftOut: ['b'] });
});
