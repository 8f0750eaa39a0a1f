import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { until } from '../service/helpers.js';
import { connected, enterKey, KEY, keyed, open, run, server, type } from './page.js';

async function openKeeping(...args) {
  const page = await open(...args);
  await page.getByLabel('Keep state').check();
  return page;
}

/** The path of the session in which `action` runs code. */
async function sessionOf(page, action) {
  const opened = page.waitForResponse(/\/v1\/sessions$/);
  await action();
  return `/v1/sessions/${(await (await opened).json()).id}`;
}

test('with the switch on, state lasts between runs and over a reload, and ends with the switch', async (t) => {
  const page = await openKeeping(t);
  const path = await sessionOf(page, () => run(page, 'python3', 'n = 41; open("note", "w").write("shared");'));
  await run(page, 'javascript', 'let n = 1');
  await page.reload();
  await run(page, 'typescript', '(n as number) + 1');
  assert.equal(await page.textContent('#value'), '2');
  await run(page, 'python3', 'n + 1');
  assert.equal((await page.innerText('#results')).trim(), '42');
  await run(page, 'sh', 'cat note');
  assert.equal(await page.textContent('#output'), 'shared');
  assert.equal(await page.isVisible('#notice'), false);

  await page.getByLabel('Keep state').uncheck();
  await until(async () => (await server.send(`${path}/files`)).code === 404);
  assert.equal(await run(page, 'python3', 'n'), 'Error');
});

test("in a session, the failing line is this run's own", async (t) => {
  const page = await openKeeping(t);
  for (const [lang, earlier] of [
    ['javascript', '\n\nfunction f() { null.a }'],
    ['python3', '\n\ndef f(): None.a'],
    ['bash', ':'],
  ]) {
    await run(page, lang, earlier);
    assert.equal(await run(page, lang, lang === 'bash' ? ':\nf' : '1\nf()'), 'Error');
    assert.match(await page.textContent('#message'), /^Line 2: /, lang);
  }
});

test('it says when a session has lost its variables, and goes on', async (t) => {
  const page = await openKeeping(t);
  const told = () => page.waitForSelector('#notice:has-text("lost its variables")');
  assert.equal(await run(page, 'python3', 'import os; os._exit(1)'), 'Error');
  await told();
  assert.equal(
    await run(page, 'javascript', 'const all = []; for (;;) all.push(new Array(1e6).fill(1))'),
    'Memory limit',
  );
  await told();
  for (const [lang, code] of [
    ['python3', 'import signal, time; signal.signal(2, signal.SIG_IGN); print("deaf"); time.sleep(25)'],
    ['javascript', 'console.log("deaf"); for (;;);'],
  ]) {
    await type(page, lang, code);
    await page.click('#run');
    await page.waitForSelector('#output:has-text("deaf")');
    // On a slow machine the snippet's time limit comes first, which loses the state too.
    await page.dispatchEvent('#stop', 'click');
    await told();
    assert.deepEqual([await run(page, lang, '1'), await page.isVisible('#notice')], ['OK', false]);
  }
});

test('it says when a session has expired', async (t) => {
  const page = await openKeeping(t, keyed);
  await enterKey(page, KEY);
  await connected(page);
  const path = await sessionOf(page, () => run(page, 'javascript', 'let n = 1'));
  // A refused request does not count as use.
  const headers = { authorization: `Bearer ${KEY}` };
  await until(async () => (await keyed.send(`${path}/run`, {}, { headers })).code === 410);
  await run(page);
  assert.match(await page.innerText('#notice'), /expired.*variables are gone.*started a new session/);
});

test("a cell's displays are shown in order, each in its richest form", async (t) => {
  const page = await openKeeping(t);
  const code = `from PIL import Image
class Table:
    def _repr_html_(self): return "<table><tr><td>é cell</td></tr></table>"
display("text", Table(), Image.new("RGB", (7, 7)))
{"last": 1}`;
  assert.equal(await run(page, 'python3', code), 'OK');
  const parts = await page.$$eval('#displays > *', (all) =>
    all.map((each) => each.textContent || each.firstChild.tagName),
  );
  assert.deepEqual(parts, ["'text'", 'IFRAME', 'IMG', "{'last': 1}"]);
  assert.equal(await page.frameLocator('#displays iframe').locator('td').textContent(), 'é cell');
});

test("a cell's HTML runs no script, and connects to nothing", async (t) => {
  let connections = 0;
  const listener = createServer((socket) => socket.destroy(void connections++));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  t.after(() => listener.close());
  const url = `http://127.0.0.1:${listener.address().port}/`;
  const html = `<meta http-equiv=refresh content="0;${url}"><link rel=preconnect href=${url}>
    <link rel=stylesheet href=${url}><style>@import "${url}"; p { background: url(${url}) }</style>
    <p onclick="this.remove()">intact</p><script>document.body.remove()</script>
    <a href=${url}>link</a><svg><a xlink:href=${url}><text y=20>drawn</text></a></svg>
    <form action=${url}><button>send</button></form><img src=${url} onerror="document.body.remove()">
    <img src="/icon.svg?guest"><iframe src=${url}></iframe><video src=${url}></video>
    <div><template shadowrootmode=open><link rel=preconnect href=${url}></template></div>`;
  const page = await openKeeping(t, server, { allowsViolations: true });
  await type(page, 'python3', 'import sys\nclass Page:\n    def _repr_html_(self): return sys.stdin.read()\nPage()');
  await page.fill('#input', html);
  assert.equal(await run(page), 'OK');
  const frame = await (await page.$('#displays iframe')).contentFrame();
  for (const text of ['intact', 'link', 'drawn', 'send', 'intact'])
    await frame.getByText(text, { exact: true }).click();
  await frame.waitForLoadState();
  assert.deepEqual(await frame.$$eval('img', (all) => all.map((image) => image.naturalWidth)), [0, 0]);
  assert.deepEqual([frame.url(), await frame.evaluate(() => origin), connections], ['about:srcdoc', 'null', 0]);
});
