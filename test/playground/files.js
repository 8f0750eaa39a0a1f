import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connected, downloaded, enterKey, KEY, keyed, open, run, type } from './page.js';

const BYTES = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));

async function add(page, files) {
  const chooser = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Add a file' }).press('Enter');
  const chosen = Object.entries(files).map(([name, buffer]) => ({ name, buffer, mimeType: 'text/csv' }));
  await (await chooser).setFiles(chosen);
}

for (const keepsState of [false, true]) {
  const mode = keepsState ? 'in a session' : 'in a single run';

  test(`added files are read, and made ones downloaded, byte for byte, ${mode}`, async (t) => {
    const page = await open(t);
    await page.setChecked('#keep-state', keepsState);
    await type(page, 'sh', 'mkdir -p out; cat é*.csv empty > "out/a #1?.bin"');
    await add(page, { 'é 100% #1.csv': BYTES, empty: Buffer.alloc(0) });
    assert.equal(await run(page), 'OK');
    assert.deepEqual((await downloaded(page, 'Download out/a #1?.bin'))[1], BYTES);

    await add(page, { 'é 100% #1.csv': Buffer.from('second') });
    await page.getByRole('button', { name: 'Remove empty' }).click();
    assert.equal(await run(page, 'sh', 'cat é*.csv; [ ! -e empty ]'), 'OK');
    assert.equal(await page.textContent('#output'), 'second');
  });

  test(`pictures are shown whatever their case or folder, or said to be left out, ${mode}`, async (t) => {
    const page = await open(t);
    await page.setChecked('#keep-state', keepsState);
    const draw = (names) => `import os; from PIL import Image; os.makedirs("out", exist_ok=True)
for name in ${names}: Image.new("RGB", (7, 7)).save(name)`;
    await run(page, 'python3', draw('["A.PNG", "out/a.png", "b.Jpeg"]'));
    assert.deepEqual((await page.locator('figcaption').allTextContents()).sort(), ['A.PNG', 'b.Jpeg', 'out/a.png']);
    const widths = await page.$$eval('#images img', (all) =>
      Promise.all(all.map((i) => i.decode().then(() => i.naturalWidth))),
    );
    assert.deepEqual(widths, [7, 7, 7]);

    await run(page, 'python3', draw('[f"{n}.png" for n in range(55)]'));
    assert.equal(await page.locator('#images img').count(), 50);
    assert.match(await page.textContent('#images .aside'), /^5 pictures left out/);
    assert.equal(await page.locator('#files button').count(), keepsState ? 58 : 55);
    await run(page, 'sh', 'echo no > broken.png');
    await page.waitForSelector('#images :text("broken.png is not a picture")');
  });
}

test('a file that is too large, in or out, is named with the reason', async (t) => {
  const page = await open(t, keyed);
  await enterKey(page, KEY);
  await connected(page);
  assert.equal(await run(page, 'python3', 'open("big", "w").write("x" * 2000); open("small", "w").write("x")'), 'OK');
  assert.match(await page.textContent('#files .aside'), /^Left out for lack of room: big\./);
  assert.deepEqual(await downloaded(page, 'Download small'), ['small', Buffer.from('x')]);
  await add(page, { huge: Buffer.alloc(2 ** 20 + 1), large: Buffer.alloc(65536) });
  await page.waitForSelector('#file-error:text-is("huge does not fit: a run has 1 MiB of disk.")');
  assert.equal(await run(page), 'Not run');
  assert.match(await page.textContent('#message'), /limit of 65536 bytes.*Keep state/);
});

test('a folder that cannot be listed hides no other file, and stops no run', async (t) => {
  const page = await open(t);
  await page.check('#keep-state');
  await run(page, 'bash', String.raw`mkdir $'\xff' closed; touch $'\xff/a' closed/a seen; chmod 0 closed`);
  assert.equal(await run(page, 'bash', ':'), 'OK');
  assert.match(await page.textContent('#files'), /^Some files are not listed.*seen/);
});

test('a file that is dropped on the page is added', async (t) => {
  const page = await open(t);
  await type(page, 'sh', 'cat dropped.txt');
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(['from above'], 'dropped.txt'));
    return transfer;
  });
  await page.dispatchEvent('#results', 'drop', { dataTransfer });
  assert.deepEqual([await run(page), await page.textContent('#output')], ['OK', 'from above']);
});
