import assert from 'node:assert/strict';
import { test } from 'node:test';
import { serve, until } from '../service/helpers.js';
import {
  codeOf,
  connected,
  ended,
  enterKey,
  isInView,
  KEY,
  keyed,
  open,
  PHONE,
  run,
  runByTap,
  server,
  type,
} from './page.js';
import { errorPage, startProxy } from './proxy.js';

test('output is live through a proxy, whole however it is split, and Stop aborts the run', async (t) => {
  const proxy = await startProxy(t, server);
  proxy.inPieces = true;
  const page = await open(t, proxy);
  await type(page, 'sh', 'echo "early é 🧤"; sleep 25');
  await page.click('#run');
  await page.waitForSelector('#output:has-text("early é 🧤")');
  assert.equal(await page.textContent('#badge'), 'Running');
  await page.click('#stop');
  assert.equal(await page.textContent('#badge'), 'Stopped');
  assert.ok(await page.$('#run:focus'));
  await until(async () => (await server.send('/metrics')).body.includes('lang="sh",status="aborted"'));
});

test('when the service dies in a run, the page says so, keeps the output, and finds its successor', async (t) => {
  const doomed = await serve();
  const proxy = await startProxy(t, doomed);
  const page = await open(t, proxy);
  await page.check('#keep-state');
  await type(page, 'sh', 'echo early; [ -z "$(cat)" ] || sleep 25');
  await page.click('#run');
  await page.waitForSelector('#output:has-text("early")');
  await doomed.stop('SIGKILL');
  assert.equal(await ended(page), 'No result');
  assert.match(await page.textContent('#message'), /connection to the service broke.*may have run/);
  await page.waitForSelector('#outage:has-text("502 Bad Gateway")');

  proxy.service = server;
  await connected(page);
  assert.deepEqual([await page.isVisible('#outage'), await page.textContent('#output')], [false, 'early\n']);
  assert.equal(proxy.requests.filter((each) => each.endsWith('/run')).length, 1);
  await page.fill('#input', '');
  assert.equal(await run(page), 'OK');
  assert.match(await page.textContent('#notice'), /lost the session.*variables and files are gone/);
});

test("a proxy's own answers are told as that, and the next run works", async (t) => {
  const proxy = await startProxy(t, server);
  const page = await open(t, proxy);
  const endEarly = (outgoing) => outgoing.writeHead(200, { 'content-type': 'text/event-stream' }).end('event: res');
  for (const [answer, badge, message] of [
    [(outgoing) => errorPage(outgoing, 502), 'No result', /^A proxy answered 502 Bad Gateway in place of the service/],
    [(outgoing) => errorPage(outgoing, 200), 'No result', /^A proxy answered 200 OK/],
    [(outgoing) => errorPage(outgoing, 413), 'Not run', /^A proxy answered 413/],
    [(outgoing) => outgoing.destroy(), 'No result', /^The service does not answer/],
    [endEarly, 'No result', /broke before the answer was complete/],
  ]) {
    proxy.intercept = (path, outgoing) => path === '/v1/run' && answer(outgoing);
    assert.equal(await run(page), badge);
    assert.match(await page.textContent('#message'), message);
  }
  proxy.intercept = () => false;
  assert.equal(await run(page), 'OK');
});

test('languages that fail to load are asked for again, and what was typed meanwhile stays', async (t) => {
  const proxy = await startProxy(t, server);
  proxy.intercept = (path, outgoing) => path === '/v1/languages' && errorPage(outgoing, 503);
  const page = await open(t, proxy);
  assert.match(await page.innerText('#outage'), /503 Service Unavailable.*Trying again/);
  assert.equal(await run(page, 'python3', 'print("kept")'), 'Not run');
  proxy.intercept = () => false;
  await connected(page);
  assert.equal(await codeOf(page), 'print("kept")');
  assert.equal(await run(page), 'OK');
});

test('a wrong key is said to be wrong, whatever is in it, where a phone shows it', async (t) => {
  const page = await open(t, keyed, PHONE);
  for (const key of ['wrong', `“${KEY}”`, 'clé', `${KEY}\u200b`]) {
    await page.reload();
    await page.waitForSelector('#key:focus');
    await enterKey(page, key);
    await page.waitForSelector('#key-error:text-is("That key is not valid")');
    assert.ok(await isInView(page, '#key-error'));
  }
  assert.equal(await runByTap(page), 'Not run');
  assert.ok(await isInView(page, '#key-error'));
  await enterKey(page, ` ${KEY} `);
  await page.waitForSelector('#run:focus');
  assert.equal(await run(page), 'OK');
});
