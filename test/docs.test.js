import { deepStrictEqual, ok } from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';

const root = new URL('..', import.meta.url);
const read = (path) => readFileSync(new URL(path, root), 'utf8');

test('each promise of the threat model names a test that exists', () => {
  const rows = [...read('docs/threat-model.md').matchAll(/\| `(\S+\.js)` \| (.+) \|$/gm)];
  ok(rows.length > 30);
  deepStrictEqual(
    rows.filter(([, file, name]) => !read(`test/${file}`).includes(name)).map(([row]) => row),
    [],
  );
});

test('each error code has its entry', () => {
  const codes = read('src/protocol/errors.ts').match(/GLOVEBOX_\w+/g);
  deepStrictEqual(
    codes.filter((code) => !read('docs/errors.md').includes(`\`${code}\``)),
    [],
  );
});

test('each link leads to a file and a heading', () => {
  const anchors = (url) =>
    [...read(url).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [];
  for (const page of [
    'README.md',
    ...readdirSync(new URL('docs', root))
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ]) {
    for (const [link, path, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)) {
      const target = new URL(path, new URL(page, root));
      if (!existsSync(target) || (anchor && !anchors(target).includes(anchor))) broken.push(`${page}: ${link}`);
    }
  }
  deepStrictEqual(broken, []);
});
