// The browser and the service that the playground's tests share, and the steps that a user takes on the page.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { after } from 'node:test';
import { killAll, serve } from '../service/helpers.js';
import { launchBrowser } from './browser.js';

export const KEY = 'acme-key-0123456789';
export const PHONE = { viewport: { width: 360, height: 640 }, isMobile: true, hasTouch: true };

export const [browser, server, keyed] = await Promise.all([
  launchBrowser(),
  serve(),
  serve({
    keys: { acme: KEY },
    allowLanguages: ['javascript', 'python3'],
    requestLimit: 65536,
    programs: { diskLimit: 1, collectLimit: 1000 },
    sessions: { idleSeconds: 0.3 },
  }),
]);
after(killAll);
after(() => browser.close());

/** A first run in Go waits for its standard library to be built. */
const RUN_MS = 600_000;

/**
 * A browser profile with empty storage, and a function that opens the playground in a new tab of it. The test fails if
 * a page has an error, shows a dialog that the test does not expect, or asks any other server for anything.
 */
export async function profile(t, { url } = server, { init, allowsViolations, ...options } = {}) {
  const context = await browser.newContext(options);
  if (init) await context.addInitScript(init);
  const problems = [];
  context.on('weberror', (error) => problems.push(error.error().message));
  context.on('dialog', (dialog) => {
    if (dialog.page().listenerCount('dialog') > 0) return;
    problems.push(`${dialog.type()}: ${dialog.message()}`);
    dialog.accept();
  });
  if (!allowsViolations) {
    context.on('console', (message) => /Content.Security/.test(message.text()) && problems.push(message.text()));
    context.on('request', (request) => !request.url().startsWith(url) && problems.push(request.url()));
  }
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  return async () => {
    const page = await context.newPage();
    await page.goto(url);
    await page.waitForSelector('body[data-connection]');
    return page;
  };
}

export const open = async (...args) => (await profile(...args))();

export const connected = (page) => page.waitForSelector('body[data-connection=ready]');
export const editor = (page) => page.getByRole('textbox', { name: 'Code' });
export const codeOf = async (page) => (await page.locator('.cm-line').allTextContents()).join('\n');

export async function type(page, lang, code) {
  if ((await page.inputValue('#language')) !== lang) await page.selectOption('#language', lang);
  await editor(page).focus();
  await page.keyboard.press('Control+a');
  await page.keyboard.insertText(code);
}

export async function enterKey(page, key) {
  await page.fill('#key', key);
  await page.keyboard.press('Enter');
}

/** Gives the badge that the run in hand ends with. */
export async function ended(page) {
  await page.waitForSelector('#stop:disabled', { timeout: RUN_MS });
  return page.textContent('#badge');
}

export async function run(page, lang, code) {
  if (lang) await type(page, lang, code);
  await page.keyboard.press('Control+Enter');
  return ended(page);
}

/** A tap's click comes a moment after the touch has ended. */
export async function runByTap(page) {
  const watch = await page.evaluateHandle(() => ({ click: new Promise((done) => addEventListener('click', done)) }));
  await page.tap('#run');
  await watch.evaluate(({ click }) => click.then(() => {}));
  return ended(page);
}

/** The name and the bytes of what the named button downloads. */
export async function downloaded(page, name) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByRole('button', { name }).click()]);
  return [download.suggestedFilename(), await readFile(await download.path())];
}

/** Whether all of the element is on the screen, with nothing over it. */
export const isInView = (page, selector) =>
  page.$eval(selector, (element) => {
    const { top, bottom, left } = element.getClientRects()[0];
    return [top + 3, bottom - 3].every((y) => element.contains(document.elementFromPoint(left + 10, y)));
  });
