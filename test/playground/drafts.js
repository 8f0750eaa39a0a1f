import assert from 'node:assert/strict';
import { test } from 'node:test';
import { codeOf, connected, downloaded, enterKey, KEY, keyed, open, profile, run, server, type } from './page.js';

const DRAFTS = '#example optgroup[label="Your drafts"] option';
const titles = async (page) =>
  (await page.locator(DRAFTS).allTextContents()).map((text) => text.split(' · ')[0]).sort();
const listed = (page, start) => page.waitForSelector(`${DRAFTS}:has-text("${start}")`, { state: 'attached' });
const choose = async (page, start) => page.selectOption('#example', await listed(page, start));

test('code, input, language and theme outlast a reload, the API link and the tab', async (t) => {
  const newTab = await profile(t, server, { colorScheme: 'dark' });
  const page = await newTab();
  const shown = async (tab) => [
    await tab.inputValue('#language'),
    await codeOf(tab),
    await tab.inputValue('#input'),
    await tab.evaluate(() => getComputedStyle(document.body).backgroundColor),
  ];
  assert.equal((await shown(page))[3], 'rgb(14, 19, 22)');
  await type(page, 'python3', 'print("é 🧤")\n\tx = 1');
  await page.fill('#input', 'my input');
  await page.getByRole('button', { name: 'Light theme' }).click();
  const expected = ['python3', 'print("é 🧤")\n\tx = 1', 'my input', 'rgb(242, 244, 245)'];
  await page.reload();
  assert.deepEqual(await shown(page), expected);
  await page.getByRole('link', { name: 'API' }).click();
  await page.waitForURL(/openapi\.json$/);
  await page.goBack();
  assert.deepEqual(await shown(page), expected);
  await page.close();
  assert.deepEqual(await shown(await newTab()), expected);
});

test('a draft can be had back after an example or another language, until it is deleted', async (t) => {
  const page = await open(t);
  await type(page, 'javascript', 'first');
  await page.fill('#input', '[1]');
  await page.selectOption('#example', 'Live output');
  assert.match(await codeOf(page), /Lift-off/);
  await type(page, 'javascript', 'second');
  await type(page, 'sh', 'third');
  await page.reload();
  await page.selectOption('#language', 'javascript');
  assert.deepEqual([await codeOf(page), await titles(page)], ['second', ['first', 'second']]);
  await choose(page, 'first');
  assert.deepEqual([await codeOf(page), await page.inputValue('#input')], ['first', '[1]']);

  for (const [answer, left] of [
    ['dismiss', ['first', 'second']],
    ['accept', ['second']],
  ]) {
    page.once('dialog', (dialog) => dialog[answer]());
    await page.getByRole('button', { name: 'Delete this draft' }).click();
    assert.deepEqual(await titles(page), left);
  }
  assert.equal(await codeOf(page), 'second');
});

test('code that is typed before the key stays, also in a language that the service lacks', async (t) => {
  const page = await open(t, keyed);
  await type(page, 'python3', 'print(6 * 7)');
  await type(page, 'rust', 'fn mine() {}');
  await enterKey(page, KEY);
  await connected(page);
  assert.equal(await codeOf(page), 'fn mine() {}');
  assert.equal(await run(page), 'Not run');
  assert.equal(await page.textContent('#message'), 'This service cannot run Rust');
  await page.selectOption('#language', 'python3');
  assert.deepEqual([await run(page), await page.textContent('#output')], ['OK', '42\n']);
  const languages = await page.locator('#language option:enabled').allTextContents();
  assert.deepEqual(languages, ['JavaScript', 'Python', 'Rust (not on this service)']);
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage])), new RegExp(KEY));
});

test('two tabs that start from one draft each keep their own text', async (t) => {
  const newTab = await profile(t);
  const one = await newTab();
  await type(one, 'javascript', 'shared');
  const two = await newTab();
  assert.equal(await codeOf(two), 'shared');
  await type(two, 'javascript', 'from two');
  await listed(two, 'shared');
  await type(one, 'javascript', 'from one');
  await listed(two, 'from one');
  await Promise.all([one.reload(), two.reload()]);
  assert.deepEqual([await codeOf(one), await codeOf(two)], ['from one', 'from two']);

  // A tab that is on another page hears nothing of what happens to its draft.
  await one.goto(`${server.url}/openapi.json`);
  await choose(two, 'from one');
  await type(two, 'javascript', 'written over');
  await one.goBack();
  assert.equal(await codeOf(one), 'from one');
  await listed(two, 'from one');
  await Promise.all([one.close(), two.close()]);
  assert.deepEqual(await titles(await newTab()), ['from one', 'from two', 'written over']);
});

test('with full storage it says so, drops no draft, and saves once there is room', async (t) => {
  const page = await open(t);
  await type(page, 'javascript', 'old');
  await page.evaluate(() => {
    for (let size = 2 ** 23; size >= 1; size /= 2) {
      try {
        localStorage.setItem('filler', (localStorage.getItem('filler') ?? '') + 'x'.repeat(size));
      } catch {}
    }
  });
  await type(page, 'javascript', 'new, and too long for the room that is left');
  assert.deepEqual([await page.isVisible('#unsaved'), await page.isVisible('#saved')], [true, false]);
  await page.selectOption('#example', 'Blank');
  page.once('dialog', (dialog) => dialog.accept());
  await page.reload();
  await choose(page, 'new, and');
  assert.equal(await codeOf(page), 'new, and too long for the room that is left');

  await page.evaluate(() => localStorage.removeItem('filler'));
  await type(page, 'javascript', 'newer');
  assert.deepEqual([await page.isVisible('#unsaved'), await page.isVisible('#saved')], [false, true]);
  assert.deepEqual(await titles(page), ['newer', 'old']);
});

test('with storage switched off it works, offers the code as a file, and asks before it is left', async (t) => {
  const init = () => {
    const get = () => {
      throw new DOMException('Access is denied for this document.', 'SecurityError');
    };
    for (const name of ['localStorage', 'sessionStorage']) Object.defineProperty(window, name, { get });
  };
  const page = await open(t, server, { init });
  assert.equal(await run(page, 'python3', 'print(1)'), 'OK');
  assert.ok(await page.isVisible('#unsaved'));
  await page.selectOption('#example', 'Blank');
  await choose(page, 'print(1)');
  assert.deepEqual(await downloaded(page, 'Download the code'), ['main.py', Buffer.from('print(1)')]);
  const asked = page.waitForEvent('dialog');
  await page.close({ runBeforeUnload: true });
  const dialog = await asked;
  assert.equal(dialog.type(), 'beforeunload');
  await dialog.dismiss();
  assert.equal(await codeOf(page), 'print(1)');
});
