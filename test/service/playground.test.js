import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, before, test } from 'node:test';
import { launchBrowser } from './browser.js';
import { killAll, serve, until } from './helpers.js';

let server;
let browser;
before(async () => {
  browser = await launchBrowser();
  server = await serve();
});
after(killAll);
after(() => browser.close());

/** Opens the playground. The test fails if the page has an error, or asks any other server for anything. */
async function open(t, { url } = server, options = {}) {
  const page = await browser.newPage(options);
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('dialog', (dialog) => problems.push(dialog.message()));
  page.on('console', (message) => /Content.Security/.test(message.text()) && problems.push(message.text()));
  page.on('request', (request) => !request.url().startsWith(url) && problems.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  await page.waitForSelector('#run:enabled, #key:focus');
  return page;
}

async function type(page, lang, code) {
  await page.selectOption('#language', lang);
  await page.getByRole('textbox', { name: 'Code' }).fill(code);
}

/** Gives the badge that the run ends with. */
async function run(page) {
  await page.keyboard.press('Control+Enter');
  await page.waitForSelector('#stop:disabled');
  return page.textContent('#badge');
}

test('it works from the keyboard alone', async (t) => {
  const page = await open(t);
  const tabTo = async (selector) => {
    for (let presses = 0; presses < 15; presses++) {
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
  await tabTo('.cm-content');
  await replace('(params.n as number) * 7');
  await tabTo('#input');
  await replace('{ "n": 6 }');
  await tabTo('#results');
  await tabTo('#run');
  await page.keyboard.press('Enter');
  await page.waitForSelector('#value:text-is("42")');
  assert.match(await page.textContent('#time-text'), /[\d.]+ of 3,000 ms/);
  assert.match(await page.textContent('#memory-text'), /[\d.]+ of 128 MiB/);
});

test('every example does what its title says', async (t) => {
  const page = await open(t);
  const expected = {
    'Total an order': ['OK', /2 × Gloves: €25\.00.*"total": "€56\.00"/s],
    'Live output': ['OK', /5\n4\n3\n2\n1\n.*Lift-off/s],
    'Fill a template and sign it': ['OK', /Hello Ada, you have 3 new messages.*"signature": "[\w-]{43}"/s],
    'A mistake': ['Error', /^London\nTypeError|^2\.0\n.*ZeroDivisionError/s],
    'Look for a way out': ['OK', /^process: .*\nthe file system: .*\na constructor: /],
    'Loop for ever': ['Time limit', /This line is kept/],
    'Use all the memory': ['Memory limit', /^$/],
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
    for (const title of await page.locator('#example option').allTextContents()) {
      await page.selectOption('#example', { label: title });
      const badge = await run(page);
      const text = (await page.innerText('#results')).trim();
      assert.equal(badge, expected[title][0], `${title}: ${text}`);
      assert.match(text, expected[title][1]);
      for (const image of await page.$$('#images img')) await image.evaluate((img) => img.decode());
      seen.add(title);
    }
  }
  assert.equal(seen.size, Object.keys(expected).length);
});

test('the failing line is marked, in each language, until the next edit', async (t) => {
  const page = await open(t);
  for (const [lang, code] of [
    ['javascript', 'const a = null;\nconst f = () => a.bad;\nf()'],
    ['javascript', 'let a = 1;\nlet bad = = 2;\na'],
    ['typescript', 'enum A { B }\nconst n: number = bad;\nn'],
    ['python3', 'def f():\n    return bad\nf()'],
    ['node', '1;\nbad();\n3'],
    ['bash', ':\nbad'],
    ['sh', ':\nbad'],
    ['c', 'int main() {\nreturn bad;\n}'],
  ]) {
    await type(page, lang, code);
    assert.equal(await run(page), 'Error');
    assert.match(await page.textContent('#message'), /^Line 2: /, lang);
    assert.match(await page.textContent('.cm-line.failing'), /bad/);
  }
  await page.keyboard.type(' ');
  assert.equal(await page.$('.cm-line.failing'), null);
});

test('output is live, and Stop aborts the run', async (t) => {
  const page = await open(t);
  await type(page, 'sh', 'echo early; sleep 25');
  await page.click('#run');
  await page.waitForSelector('#output:has-text("early")');
  assert.equal(await page.textContent('#badge'), 'Running');
  await page.click('#stop');
  assert.equal(await page.textContent('#badge'), 'Stopped');
  await until(async () => (await server.send('/metrics')).body.includes('lang="sh",status="aborted"'));
});

test("a guest's output is only ever text or an inert image", async (t) => {
  const page = await open(t);
  const markup = '<img id=injected src=x onerror=alert(1)><script>alert(2)</script>';
  await type(page, 'javascript', 'console.log(params); console.error(params); return params');
  await page.fill('#input', JSON.stringify(markup));
  await run(page);
  assert.equal(await page.textContent('#output'), `${markup}\n${markup}\n`);
  assert.equal(await page.textContent('#value'), markup);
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

test('values that JSON cannot hold are shown as JavaScript writes them', async (t) => {
  const page = await open(t);
  await type(page, 'javascript', 'const a = [1n, NaN, undefined, new Set(["s"]), {}]; a.push(a); a');
  await run(page);
  const text = await page.textContent('#value');
  assert.equal(text.replace(/\s+/g, ' '), '[ 1n, NaN, undefined, Set [ "s" ], {}, [Circular] ]');
});

test('a flood of output is cut, and params that are not JSON are refused', async (t) => {
  const page = await open(t);
  await type(page, 'sh', 'seq 500000');
  assert.equal(await run(page), 'OK');
  assert.match(await page.textContent('#output'), /^.{100000}\n… The playground shows no more than this\.\n$/s);
  await type(page, 'javascript', '1');
  await page.fill('#input', '{ oops');
  assert.equal(await run(page), 'Not run');
  assert.match(await page.textContent('#message'), /Params are not JSON/);
});

test("it follows the system's theme, and has a switch", async (t) => {
  const page = await open(t, server, { colorScheme: 'dark' });
  const red = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
  assert.ok((await red()) < 50);
  await page.getByRole('button', { name: 'Light theme' }).click();
  assert.ok((await red()) > 200);
});

test('it asks for a key where the service has keys', async (t) => {
  const keyed = await serve({ keys: { acme: 'acme-key-0123456789' } });
  const page = await open(t, keyed);
  await page.fill('#key', 'wrong');
  await page.keyboard.press('Enter');
  await page.waitForSelector('#message:has-text("not valid")');
  await page.fill('#key', 'acme-key-0123456789');
  await page.keyboard.press('Enter');
  await page.waitForSelector('#run:focus');
  assert.equal(await run(page), 'OK');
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
