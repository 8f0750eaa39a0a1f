import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { after, before, test } from 'node:test';
import { connect, PNG } from './client.js';

let client;
before(async () => {
  client = await connect({ diskLimit: 64 });
});
after(() => client.close());

const session = 'my files';
const write = (path, content, encoding) => client.write({ session, path, content, encoding });
const read = async (path) => (await client.read({ session, path })).content[1];
const bytesOf = ({ resource: { text, blob } }) =>
  blob === undefined ? Buffer.from(text) : Buffer.from(blob, 'base64');

async function refusal(pending) {
  const { isError, content } = await pending;
  assert.equal(isError, true);
  return content[0].text;
}

test('a CSV and a PDF come back as resources, and a picture as an image', async () => {
  await write('in/sales 1.csv', 'region,amount\nnörth,12\n', 'UTF-8');
  await client.run({ session, lang: 'sh', code: 'cp in/*.csv OUT.CSV; echo %PDF-1.4 > a.pdf' });
  assert.deepEqual(await read('OUT.CSV'), {
    type: 'resource',
    resource: {
      uri: 'glovebox://sessions/my%20files/tmp/OUT.CSV',
      mimeType: 'text/csv',
      text: 'region,amount\nnörth,12\n',
    },
  });
  const { mimeType, blob } = (await read('/tmp/a.pdf')).resource;
  assert.deepEqual([mimeType, atob(blob)], ['application/pdf', '%PDF-1.4\n']);
  await write('chart', PNG, 'base64');
  assert.deepEqual(await read('chart'), { type: 'image', mimeType: 'image/png', data: PNG });
  await write('fake.png', 'text');
  assert.equal((await read('fake.png')).resource.text, 'text');
  assert.equal((await client.read({ session, path: 'in' })).content[0].text, 'in/sales 1.csv (24 bytes)');
  assert.match((await client.read({ session, path: '.' })).content[0].text, /^in\/$/m);
});

test('a file comes back byte for byte, however it was saved', async () => {
  for (const bytes of [
    Buffer.from('\ufeffa;b\r\n1;2\r\n'),
    Buffer.from('café', 'latin1'),
    Buffer.from('\ufeffa,b', 'utf16le'),
    Buffer.alloc(0),
    // As JSON text this would be 18 MB, which closes a client's connection.
    Buffer.alloc(3e6, 1),
  ]) {
    await write('a.csv', bytes.toString('base64').replace(/.{76}/g, '$&\r\n'), 'base64');
    assert.ok(bytesOf(await read('a.csv')).equals(bytes));
  }
});

test('a file that is too large for one message comes in parts, and only when asked', async () => {
  const bytes = randomBytes(10e6);
  await write('large', bytes.toString('base64'), 'base64');
  assert.match(await refusal(client.read({ session, path: 'large' })), /10000000 bytes.*offset 0/);
  const first = await client.read({ session, path: 'large', offset: 0 });
  const offset = Number(/next part is at offset (\d+)/.exec(first.content[0].text)[1]);
  const second = await client.read({ session, path: 'large', offset });
  assert.doesNotMatch(second.content[0].text, /next part/);
  assert.ok(Buffer.concat([first, second].map(({ content }) => bytesOf(content[1]))).equals(bytes));
  assert.match(await refusal(client.read({ session, path: 'large', offset: 11e6 })), /past the end/);

  await client.read({ session, path: 'large', offset: 0 });
  await client.run({ session, lang: 'sh', code: `rm large; head -c ${offset + 2} /dev/zero > large` });
  assert.equal((await client.read({ session, path: 'large', offset })).content[1].resource.blob, 'AAA=');
  await write('large', bytes.toString('base64'), 'base64');
  const odd = await Promise.all([5, 5 + offset].map((at) => client.read({ session, path: 'large', offset: at })));
  assert.ok(Buffer.concat(odd.map(({ content }) => bytesOf(content[1]))).equals(bytes.subarray(5)));
});

test('bad input is refused with its cause, and changes nothing', async () => {
  await write('kept', 'as it was');
  await client.run({ session, lang: 'sh', code: 'ln -s /etc/passwd link; mkfifo pipe' });
  for (const content of ['not base64!', 'data:image/png;base64,AAAA', 'AAAAA']) {
    assert.match(await refusal(write('kept', content, 'base64')), /not base64/, content);
  }
  assert.match(await refusal(write('kept', '00', 'hex')), /encoding/);
  assert.match(await refusal(write('../etc/a', '')), /outside the session's working folder/);
  assert.match(await refusal(write('kept/a', '')), /needs a folder/);
  for (const [path, cause] of [
    ['no/such', /does not exist/],
    ['/etc/passwd', /outside/],
    ['link', /no link is followed/],
    ['pipe', /not a regular file/],
    ['a\0', /NUL/],
  ]) {
    assert.match(await refusal(client.read({ session, path })), cause);
  }
  assert.match(await refusal(client.read({ session: 'typo', path: 'kept' })), /no session "typo".*"my files"/);
  await client.run({ session, lang: 'sh', code: 'cat /dev/zero > filler' });
  assert.match(await refusal(write('kept', 'x'.repeat(1e6))), /diskLimit/);
  assert.equal((await read('kept')).resource.text, 'as it was');
});
