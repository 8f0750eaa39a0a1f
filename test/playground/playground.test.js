// The playground in a real browser. The parts in playground/ run from this file, so that they share one.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { until } from '../service/helpers.js';
import { browser, ended, isInView, open, PHONE, run, runByTap, server, type } from './page.js';
import './drafts.js';
import './files.js';
import './outages.js';
import './output.js';
import './sessions.js';

test('it works from the keyboard alone', async (t) => {
  const page = await open(t);
  const tabTo = async (selector) => {
    for (let presses = 0; presses < 25; presses++) {
      await page.keyboard.press('Tab');
      if (await page.$(`${selector}:focus`)) return;
    }
    assert.fail(`Tab does not reach ${selector}`);
  };
  const replace = async (text) => {
    await page.keyboard.press('Control+a');
    await page.keyboard.insertText(text);
  };
  await tabTo('#language');
  await page.keyboard.press('ArrowDown');
  assert.equal(await page.inputValue('#language'), 'typescript');
  await tabTo('#example');
  await page.keyboard.press('ArrowDown');
  assert.equal(await page.inputValue('#example'), 'Blank');
  await tabTo('.cm-content');
  await replace('(params.n as number) * 7');
  await tabTo('#input');
  await replace('{ "n": 6 }');
  await tabTo('#results');
  await tabTo('#keep-state');
  await page.keyboard.press('Space');
  assert.ok(await page.isChecked('#keep-state'));
  await tabTo('#run');
  await page.keyboard.press('Enter');
  await ended(page);
  assert.equal(await page.textContent('#value'), '42');
  assert.match(await page.textContent('#time-text'), /[\d.]+ of 3,000 ms/);
  assert.match(await page.textContent('#memory-text'), /[\d.]+ of 128 MiB/);
});

test('on a phone, Run is always at hand, its answer comes into view, and nothing is wider than the screen', async (t) => {
  const page = await open(t, server, PHONE);
  assert.ok(await isInView(page, '#run'));
  for (const [code, answer] of [
    [`"${'wide'.repeat(40)}"`, '#value'],
    [`${'\n'.repeat(60)}bad()`, '#message'],
  ]) {
    await type(page, 'javascript', code);
    await page.evaluate(() => scrollTo(0, 0));
    await runByTap(page);
    // The editor scrolls in an animation frame.
    await page.evaluate(() => new Promise(requestAnimationFrame));
    for (const part of ['#badge', answer, '#run', '#stop']) assert.ok(await isInView(page, part), part);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  }
});

test('every example is coloured, and does what its title says', async (t) => {
  const page = await open(t);
  const expected = {
    'Total an order': ['OK', /2 × Gloves: €25\.00.*total: '€56\.00'/s],
    'Live output': ['OK', /5\n4\n3\n2\n1\n.*Lift-off/s],
    'Fill a template and sign it': ['OK', /Hello Ada, you have 3 new messages.*signature: '[\w-]{43}'/s],
    'A mistake': ['Error', /^London\nTypeError|^2\.0\n.*ZeroDivisionError/s],
    'Look for a way out': ['OK', /^process: .*\nthe file system: .*\na constructor: /],
    'Loop for ever': ['Time limit', /This line is kept/],
    'Use all the memory': ['Memory limit', /^$/],
    'Keep a count': ['OK', /Map\(1\) \{ '\/home' => 1 \}/],
    'Notebook (needs pandas)': ['OK', /^$/],
    'Group words': ['OK', /4 letters: \[pear, plum\]/],
    'Pass numbers down a channel': ['OK', /Received 16$/],
    'Parse numbers': ['OK', /^42 is 0b101010\nforty-two: invalid digit/],
    'Find anagrams': ['OK', /^listen = silent\nbelow = elbow$/],
    'Turn CSV into JSON': ['OK', /^\[.*"item": "goggles"/s],
    'Rewrite dates': ['OK', /^Ordered on 2025-02-28, sent on 2025-03-03\.$/],
    'Fibonacci by coroutine': ['OK', /^1 1 2 3 5 8 13 21 34 55$/],
    'Types and enums': ['OK', /oxygen: Low.*argon: High/s],
    'Count words': ['OK', /4 the/],
    'Draw a picture': ['OK', /24 curves.*curves\.svg/s],
    'Plot (needs matplotlib)': ['OK', /^Saved springs\.png\s+springs\.png$/],
    'Number the lines': ['OK', /3 third\nRead by Node/],
    'Look around the jail': ['OK', /Host name: sandbox.*Network: lo\n.*Read-only/s],
    'Sort lines': ['OK', /3 pear/],
    'Add numbers': ['OK', /^42$/],
    'Sort words': ['OK', /^apple\nfig\npear$/],
  };
  const seen = new Set();
  for (const language of await page.locator('#language option').allTextContents()) {
    await page.selectOption('#language', { label: language });
    const titles = await page.locator('#example option').allTextContents();
    assert.equal(titles.pop(), 'Blank');
    assert.notDeepEqual(titles, [], language);
    for (const title of titles) {
      await page.setChecked('#keep-state', false);
      await page.selectOption('#example', { label: title });
      await page.waitForSelector('.cm-line :is(.keyword, .name, .string)');
      const badge = await run(page);
      const text = (await page.innerText('#results')).trim();
      assert.equal(badge, expected[title][0], `${title}: ${text}`);
      assert.match(text, expected[title][1]);
      for (const image of await page.$$('#results img')) await image.evaluate((img) => img.decode());
      seen.add(title);
    }
  }
  assert.equal(seen.size, Object.keys(expected).length);
});

test("a guest's output is only ever text or an inert image", async (t) => {
  const page = await open(t);
  const markup = '<img id=injected src=x onerror=alert(1)><script>alert(2)</script>';
  await type(page, 'javascript', 'console.log(params); console.error(params); return params');
  await page.fill('#input', JSON.stringify(markup));
  await run(page);
  assert.equal(await page.textContent('#output'), `${markup}\n${markup}\n`);
  assert.equal(await page.textContent('#value'), `'${markup}'`);
  await type(page, 'javascript', 'throw new Error(params)');
  await run(page);
  assert.ok((await page.textContent('#message')).includes(markup));
  assert.equal(await page.$('#injected'), null);

  const svg =
    '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="alert(3)"><script>alert(4)</script></svg>';
  await type(page, 'sh', `cat > '<b id=injected>.svg'`);
  await page.fill('#input', svg);
  await run(page);
  assert.equal(await page.$eval('#images img', (img) => img.decode().then(() => img.naturalWidth)), 9);
  assert.equal(await page.$('#injected, #images svg, #images script'), null);
});

test('in a real browser, a page of another origin gets nothing run', async (t) => {
  const site = createServer((_request, response) => response.end('another site'));
  await once(site.listen(0, '127.0.0.1'), 'listening');
  const page = await browser.newPage();
  t.after(() => page.close().then(() => site.close()));
  await page.goto(`http://127.0.0.1:${site.address().port}`);
  const body = JSON.stringify({ code: '1', tenant: 'intruder' });
  await page.evaluate(
    ([url, body]) => fetch(url, { method: 'POST', mode: 'no-cors', body }),
    [`${server.url}/v1/run`, body],
  );
  await until(() => server.logs().some(({ code }) => code === 403));
  assert.doesNotMatch(server.stdout, /intruder/);
});
