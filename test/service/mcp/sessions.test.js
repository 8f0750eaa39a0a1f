import assert from 'node:assert/strict';
import { chmodSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { after, before, test } from 'node:test';
import { descendants } from '../../host/programs/support/jail.js';
import { saved, until } from '../helpers.js';
import { connect, notesOf, PNG } from './client.js';

let client;
before(async () => {
  client = await connect(`export default {
    snippets: { timeout: 60_000, memoryLimit: 32 },
    globals: { say: (text) => console.log(text) },
  }`);
});
after(() => client.close());

const runner = (session) => (lang, code) => client.text({ session, lang, code });
const imagesOf = ({ content }) => content.filter(({ type }) => type === 'image');

test('one name keeps the variables of each language, and another name or none sees nothing of it', async () => {
  const run = runner('both');
  await run('python', 'x = 7 // 2\nopen("a.txt", "w").write("kept")');
  await run('js', 'let x = await Promise.resolve(40)');
  assert.equal(await run('python', 'x + 1'), 'value:\n4');
  assert.equal(await run('ts', 'const y: number = x + 2; y'), 'value:\n42');
  assert.equal(await run('bash', 'cat a.txt'), 'stdout:\nkept');
  for (const other of [runner('other'), runner(undefined), runner('')]) {
    assert.match(await other('python', 'x'), /NameError/);
    assert.match(await other('js', 'x'), /x is not defined/);
    assert.match(await other('bash', 'cat a.txt'), /No such file/);
  }
});

test('with no lang, a session goes on in the language that it last kept variables in', async () => {
  const run = runner('usual');
  await run('python', 'x = -7');
  await run('bash', 'true');
  const result = await client.run({ session: 'usual', code: 'x % 3' });
  assert.equal(result.content[0].text, 'value:\n2');
  assert.deepEqual(notesOf(result), ['No lang was given, so this ran as python3.']);
  assert.equal(await run(undefined, 'const x = -7; x % 3'), 'value:\n-1');
  assert.match(await run(undefined, 'x = 7 // 2'), /^Nothing ran/);
});

test('calls that are sent together take effect in their order', async () => {
  const session = 'together';
  const results = await Promise.all([
    client.write({ session, path: 'n', content: '20' }),
    client.run({
      session,
      lang: 'js',
      code: 'const fs = require("fs"); fs.writeFileSync("n", String(+fs.readFileSync("n") + 1))',
    }),
    client.run({ session, lang: 'python', code: 'n = int(open("n").read())\nopen("n", "w").write(str(n * 2));' }),
    client.read({ session, path: 'n' }),
  ]);
  assert.equal(results[3].content[1].resource.text, '42');
});

test("JavaScript's fs gives what Node's gives", async () => {
  const body = `
    const seen = [];
    const attempt = (work) => { try { work() } catch (error) { seen.push(error.code) } };
    fs.mkdirSync('d/e', { recursive: true });
    fs.writeFileSync('d/a.txt', 'é');
    fs.appendFileSync('d/a.txt', Buffer.from('!'));
    await promises.writeFile('d/e/b', 'AP8=', 'base64');
    seen.push(fs.readFileSync('/tmp/d/a.txt', 'utf8'), (await promises.readFile('d/e/b')).toString('hex'));
    seen.push(await new Promise((resolve) => fs.readFile('d/a.txt', { encoding: 'latin1' }, (_, text) => resolve(text))));
    seen.push(fs.readdirSync('d'), fs.readdirSync('d', { recursive: true }).sort());
    seen.push(fs.readdirSync('d', { withFileTypes: true }).map((each) => each.isDirectory()));
    seen.push(fs.statSync('d/a.txt').size, fs.statSync('.').isDirectory(), fs.existsSync('no/such'));
    attempt(() => fs.readFileSync('nothing'));
    attempt(() => fs.unlinkSync('nothing'));
    attempt(() => fs.unlinkSync('d'));
    attempt(() => fs.writeFileSync('d/a.txt', '', { flag: 'wx' }));
    attempt(() => fs.writeFileSync('nothing', '', { flag: 'r+' }));
    fs.writeFileSync('d/a.txt', 'e', { flag: 'r+' });
    seen.push(fs.readFileSync('d/a.txt', 'hex'), fs.existsSync(''));
    fs.rmSync('nothing', { force: true });
    fs.rmSync('d', { recursive: true });
    console.log(JSON.stringify([...seen, fs.existsSync('d')]));`;
  const run = runner('fs');
  const ours = await run('js', `import fs from 'fs'; import * as promises from 'node:fs/promises'; ${body}`);
  const nodes = await run('node', `const fs = require('fs'), { promises } = fs; (async () => { ${body} })()`);
  assert.match(nodes, /^stdout:\n\["é!","00ff"/);
  assert.equal(ours.replace('logs', 'stdout'), nodes);
  assert.match(await run('js', 'fs.readFileSync("/etc/passwd")'), /outside the session's working folder/);
  assert.match(await run('js', 'fs.createReadStream("a")'), /use lang 'node'/);
});

test("the start of a session's jail is not charged to the snippet that first uses fs", async (t) => {
  const site = dirname(saved('slow.py', 'import time\ntime.sleep(4)'));
  chmodSync(site, 0o755);
  const python3 = { preload: ['slow'], mounts: [site], env: { PYTHONPATH: site } };
  const slow = await connect({ languages: { python3 } });
  t.after(() => slow.close());
  assert.equal(await slow.text({ session: 'a', lang: 'js', code: 'require("fs").existsSync(".")' }), 'value:\ntrue');
});

test('a figure is an image, and a table is text', async () => {
  const code = 'import pandas as pd\ndf = pd.DataFrame({"amount": [12, 8]})\ndf.plot()\ndf';
  for (const session of ['figure', undefined]) {
    const result = await client.run({ session, lang: 'python', code });
    assert.match(result.content[0].text, /^value:\n +amount\n0 +12\n1 +8\n\nimages:\nfigure 1$/);
    assert.deepEqual(
      imagesOf(result).map(({ mimeType }) => mimeType),
      ['image/png'],
    );
  }
});

test('a figure that is also saved comes once, unless the file holds another picture', async () => {
  const start = 'import matplotlib.pyplot as plt\nplt.plot([1, 2])';
  const save = 'plt.savefig("a.png", dpi=50)';
  for (const session of ['saved figure', undefined]) {
    for (const [code, lines] of [
      [save, 'figure 1, saved as a.png'],
      [`${save}; plt.savefig("a.pdf"); plt.savefig("b.jpg"); plt.show()`, 'figure 1, saved as a.png, saved as b.jpg'],
      [`${save}; plt.figure(); plt.plot([3, 1]); ${save}`, 'figure 1\nfigure 2, saved as a.png'],
      [`${save}; plt.title("Later")`, 'figure 1\na.png'],
      [`${save}; plt.title("Later"); plt.gcf().canvas.draw()`, 'figure 1\na.png'],
      [`${save}; plt.imsave("a.png", [[0, 1]])`, 'figure 1\na.png'],
      [`${save}; plt.close()`, 'a.png'],
    ]) {
      const result = await client.run({ session, lang: 'python', code: `${start}\n${code}` });
      assert.equal(result.content[0].text.split('images:\n')[1], lines, code);
      assert.equal(imagesOf(result).length, lines.split('\n').length, code);
    }
  }
});

test('each file that a run writes is named once, and a picture is shown once', async () => {
  const session = 'pictures';
  await client.write({ session, path: 'given.png', content: PNG, encoding: 'base64' });
  const code = `mkdir charts; cp given.png charts/a.png; echo 1 > out.csv
    head -c 9000000 /dev/zero | cat given.png - > huge.png`;
  const first = await client.run({ session, lang: 'sh', code });
  assert.equal(first.isError, false);
  assert.match(first.content[0].text, /out\.csv \(2 bytes\).*huge\.png: left out, too large\ncharts\/a\.png$/s);
  assert.doesNotMatch(first.content[0].text, /given/);
  assert.deepEqual(imagesOf(first), [{ type: 'image', mimeType: 'image/png', data: PNG }]);
  assert.equal(await runner(session)('sh', 'true'), 'It ran, with no output.');

  const many = await client.run({ session, lang: 'sh', code: 'for n in $(seq 40); do cp given.png $n.png; done' });
  assert.equal(imagesOf(many).length, 20);
  assert.match(many.content[0].text, /and 10 more.*left out, past 20 images/s);
});

test('variables outlast an error. When a limit takes them, the model is told, and the name and files go on', async () => {
  const session = 'limits';
  const run = runner(session);
  await client.write({ session, path: 'a', content: 'kept' });
  await run('js', 'let n = 1; throw Object.assign(new Error(), { code: "GLOVEBOX_SESSION_LOST" })');
  assert.equal(await run('js', 'n'), 'value:\n1');
  const hog = 'const all = []; for (let i = 0; i < 200; i++) all.push(new Array(1e6).fill(i))';
  const killed = await client.run({ session, lang: 'js', code: hog });
  assert.match(killed.content[0].text, /^failed \(memory\)/);
  assert.match(notesOf(killed)[0], /JavaScript variables are gone/);
  assert.equal(await run('js', 'typeof n + require("fs").readFileSync("a")'), 'value:\nundefinedkept');
  assert.match(await run('python', 'import os; os._exit(1)'), /variables are gone/);
  assert.equal(await run('python', 'open("a").read()'), "value:\n'kept'");
});

test('what a cancelled call has cost is told with the next answer', async () => {
  const session = 'cancelled';
  async function cancel(lang, code, word) {
    const controller = new AbortController();
    const pending = client.run({ session, lang, code }, { signal: controller.signal });
    await until(() => client.stderr.includes(word));
    controller.abort();
    await assert.rejects(pending);
    return client.run({ session, lang, code: 'n' });
  }
  const kept = await cancel('python', 'import time\nn = 5\nsay("sleeping")\ntime.sleep(25)', 'sleeping');
  assert.deepEqual(kept.content, [{ type: 'text', text: 'value:\n5' }]);
  const deaf = 'import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nsay("deaf")\ntime.sleep(25)';
  assert.match(notesOf(await cancel('python', deaf, 'deaf'))[0], /Python variables are gone/);
});

test('sessions are bounded in number, each name counting once', async (t) => {
  const bounded = await connect({ sessions: { max: 2 } });
  t.after(() => bounded.close());
  for (const session of ['a', 'b']) {
    for (const lang of ['js', 'python'])
      assert.equal((await bounded.run({ session, lang, code: 'n = 1' })).isError, false);
  }
  assert.match(await bounded.text({ session: 'c', code: '1' }), /At most 2 sessions.*"a", "b"/);
  assert.equal((await bounded.write({ session: 'c', path: 'a', content: '' })).isError, true);
  assert.equal(await bounded.text({ session: 'a', lang: 'js', code: 'n' }), 'value:\n1');
  assert.equal(await bounded.text({ lang: 'js', code: '2' }), 'value:\n2');
});

test('a session expires as a whole, never during a call, and never silently', async (t) => {
  const brief = await connect({ sessions: { idleSeconds: 1, max: 1 } });
  t.after(() => brief.close());
  const session = 'a';
  const [, , kept] = await Promise.all([
    brief.run({ session, lang: 'js', code: 'let n = 1' }),
    brief.run({ session, lang: 'sh', code: 'touch a; sleep 2' }),
    brief.text({ session, lang: 'js', code: 'n' }),
  ]);
  assert.equal(kept, 'value:\n1');
  // To ask about another name is no use of this one.
  await until(async () => /sessions: none/.test((await brief.read({ session: 'b', path: 'a' })).content[0].text));
  assert.match((await brief.read({ session, path: 'a' })).content[0].text, /expired after 1 s/);
  const again = await brief.run({ session, lang: 'js', code: '[typeof n, require("fs").existsSync("a")]' });
  assert.equal(again.content[0].text, 'value:\n["undefined",false]');
  assert.match(notesOf(again)[0], /expired.*started it again, empty/);
});

function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

for (const [how, end] of [
  ['closes', (own) => own.close()],
  ['is killed', (own) => process.kill(own.pid, 'SIGKILL')],
]) {
  test(`no process of a session is left when the connection ${how}`, async (t) => {
    const own = await connect();
    t.after(() => own.close());
    await own.run({ session: 'a', lang: 'js', code: '1' });
    await own.run({ session: 'a', lang: 'python', code: 'import subprocess\nsubprocess.Popen(["sleep", "100"])' });
    const pids = [own.pid, ...descendants(own.pid)];
    assert.ok(pids.length > 4);
    await end(own);
    await until(() => !pids.some(isAlive));
  });
}
