import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, before, test } from 'node:test';
import { MemoryStore } from '../../../dist/service/compat/judge0/memory-store.js';
import { cluster } from '../cluster.js';
import { killAll, serve, until } from '../helpers.js';

const KEYS = { acme: 'acme-key-0123456789', zenith: 'zenith-key-0123456789' };
const as = (tenant) => ({ headers: { 'x-auth-token': KEYS[tenant] } });
const [BASH, C, PYTHON, TYPESCRIPT, MULTI_FILE] = [46, 50, 71, 74, 89];

const ZIP = `import io, json, sys, zipfile
with zipfile.ZipFile(archive := io.BytesIO(), 'w', zipfile.ZIP_DEFLATED) as z:
    for name, text in json.load(sys.stdin).items(): z.writestr(name, text)
sys.stdout.buffer.write(archive.getvalue())`;
const zip = (files) => execFileSync('python3', ['-c', ZIP], { input: JSON.stringify(files) }).toString('base64');

async function listen() {
  const calls = [];
  const site = createServer(async (request, response) => {
    calls.push({ method: request.method, body: JSON.parse(Buffer.concat(await request.toArray())) });
    response.end();
  });
  await once(site.listen(0, '127.0.0.1').unref(), 'listening');
  return { calls, host: `127.0.0.1:${site.address().port}` };
}

let server;
let allowed;
const get = async (route) => (await server.send(route, undefined, as('acme'))).body;
const wait = async (body, query = '') => (await server.send(`/submissions?wait=true${query}`, body, as('acme'))).body;
before(async () => {
  allowed = await listen();
  server = await serve({ keys: KEYS, maxQueue: 2, judge0: { callbacks: [allowed.host] } });
});
after(killAll);

test('it describes itself as version 1.13.1, to a client with a token', async () => {
  assert.equal((await server.send('/about')).code, 401);
  assert.equal((await get('/about')).version, '1.13.1');
  assert.match((await get('/languages')).find(({ id }) => id === PYTHON).name, /^Python \(3\.\d+\.\d+\)$/);
  assert.equal((await get(`/languages/${C}`)).source_file, 'main.c');
  assert.deepEqual((await get('/statuses'))[10], { id: 11, description: 'Runtime Error (NZEC)' });
  const info = await get('/config_info');
  assert.deepEqual(
    [info.cpu_time_limit, info.max_cpu_time_limit, info.max_memory_limit, info.max_max_file_size],
    [5, 30, 524_288, 4096],
  );
});

test("with wait, a submission is answered in Judge0's form, and can be read again", async () => {
  const answer = await wait({
    language_id: '71',
    source_code: 'print("hé", input())',
    stdin: 5,
    expected_output: 'hé 5 \r\n\r\n',
  });
  const { token, time, memory, ...rest } = answer;
  assert.deepEqual(rest, {
    stdout: 'hé 5\n',
    stderr: null,
    compile_output: null,
    message: null,
    status: { id: 3, description: 'Accepted' },
  });
  assert.match(`${token} ${JSON.stringify(time)} ${memory}`, /^[\da-f-]{36} "\d+\.\d+" \d{4,6}$/);
  assert.deepEqual(await get(`/submissions/${token}`), answer);
  assert.deepEqual(await get(`/submissions/${token}?fields=stdin,cpu_time_limit,exit_code&base64_encoded=true`), {
    stdin: btoa('5'),
    cpu_time_limit: '5.0',
    exit_code: 0,
  });
  assert.equal((await get(`/submissions/${token}?fields=*`)).language.id, PYTHON);
  assert.deepEqual(await get(`/submissions/${token}?fields=stdout,nothing`), { error: 'invalid fields: [nothing]' });
  assert.equal((await server.send(`/submissions/${token}`, undefined, as('zenith'))).code, 404);
});

test('each end has its status', async () => {
  for (const [id, source_code, more] of [
    [4, 'echo " 1"', { expected_output: '1' }],
    [5, 'while :; do :; done', { cpu_time_limit: 0.1 }],
    [5, 'sleep 30', { wall_time_limit: '0.1' }],
    [6, 'int main() { oops }', { language_id: C }],
    [7, 'kill -SEGV $$'],
    [8, 'yes'],
    [9, 'kill -FPE $$'],
    [10, 'kill -ABRT $$'],
    [11, 'exit 3'],
    [11, 'print(1', { language_id: PYTHON }],
    [12, 'a = b"x" * (300 << 20)', { language_id: PYTHON }],
  ]) {
    const { status, compile_output: said } = await wait({ language_id: BASH, source_code, ...more });
    assert.equal(status.id, id, source_code);
    assert.equal(/oops/.test(said), id === 6);
  }
});

test('options, arguments and files reach the program', async () => {
  const printing = '#include <stdio.h>\nint f(); int main(int n, char **a) { printf("%d %d %s", N, f(), a[1]); }';
  for (const [stdout, submission] of [
    [
      '1 2 a b',
      {
        language_id: C,
        source_code: printing,
        compiler_options: '-DN=1 f.c',
        command_line_arguments: '"a b" c',
        additional_files: zip({ 'f.c': 'int f() { return 2; }' }),
      },
    ],
    [
      'é',
      { language_id: BASH, source_code: 'cat data/é.txt', additional_files: zip({ 'data/': '', 'data/é.txt': 'é' }) },
    ],
    [
      '1 2 x',
      {
        language_id: MULTI_FILE,
        additional_files: zip({
          compile: 'gcc -DN=1 *.c',
          run: './a.out x',
          'a.c': printing,
          'f.c': 'int f() { return 2; }',
        }),
      },
    ],
    ['oops\n', { language_id: BASH, source_code: 'echo oops >&2', redirect_stderr_to_stdout: true, number_of_runs: 2 }],
    ...(process.features.typescript
      ? [
          [
            '7\n',
            {
              language_id: TYPESCRIPT,
              source_code: process.allowedNodeEnvironmentFlags.has('--experimental-transform-types')
                ? 'enum N { A = 7 }; console.log(N.A)'
                : 'console.log(7 as number)',
            },
          ],
        ]
      : []),
  ]) {
    const answer = await wait(submission);
    assert.equal(answer.stdout, stdout, JSON.stringify(answer));
  }
  const encoded = await wait(
    { language_id: BASH, source_code: btoa('wc -c'), stdin: 'AP8=\n' },
    '&base64_encoded=true',
  );
  assert.equal(atob(encoded.stdout), '2\n');
  const form = { headers: { ...as('acme').headers, 'content-type': 'application/x-www-form-urlencoded' } };
  assert.equal(
    (await server.send('/submissions/?wait=true', 'language_id=46&source_code=echo+1', form)).body.stdout,
    '1\n',
  );
});

test('a mistake is a 422 that names each field', async () => {
  for (const [more, field, problem] of [
    [{ source_code: ' ' }, 'source_code', /blank/],
    [{ language_id: 150_000 }, 'language_id', /150000 doesn't exist/],
    [{ memory_limit: 1e7 }, 'memory_limit', /less than or equal to 524288/],
    [{ cpu_time_limit: 'soon' }, 'cpu_time_limit', /not a number/],
    [{ enable_network: true }, 'enable_network', /not allowed/],
    [{ callback_url: 'file:///a' }, 'callback_url', /HTTP/],
    [{ additional_files: btoa('no zip') }, 'additional_files', /unpacked/],
    [{ additional_files: zip({ '../a': '' }) }, 'additional_files', /relative path/],
    [{ additional_files: zip({ a: '0'.repeat(11e6) }) }, 'additional_files', /more than 10240 KB/],
  ]) {
    const { code, body } = await server.send(
      '/submissions',
      { language_id: BASH, source_code: ':', ...more },
      as('acme'),
    );
    assert.deepEqual([code, Object.keys(body)], [422, [field]]);
    assert.match(body[field][0], problem);
  }
});

test("a callback goes only to a host on the operator's list", async () => {
  const other = await listen();
  await wait({ language_id: BASH, source_code: ':', callback_url: `http://${other.host}/` });
  await server.prints('A callback failed');
  assert.deepEqual(other.calls, []);
});

/** Submits a batch that is longer than the sandbox's queue, and polls it to its end. */
async function batchThrough(service, site, meanwhile) {
  const submissions = Array.from({ length: 19 }, (_, n) => ({ language_id: PYTHON, source_code: `print(${n})` }));
  submissions[0].callback_url = `http://${site.host}/done`;
  const { code, body } = await service.send(
    '/submissions/batch',
    { submissions: [...submissions, { language_id: BASH }] },
    as('acme'),
  );
  assert.deepEqual([code, body.pop()], [201, { source_code: ["can't be blank"] }]);
  const tokens = body.map(({ token }) => token);
  const poll = async (tenant, fields = '') =>
    (await service.send(`/submissions/batch?tokens=${tokens},unknown&fields=${fields}`, undefined, as(tenant))).body
      .submissions;
  await meanwhile?.(await poll('acme'));
  await until(async () => (await poll('acme')).every((each) => !each || each.status.id > 2));
  assert.deepEqual(await poll('acme', 'stdout,source_code'), [
    ...submissions.map(({ source_code }, n) => ({ stdout: `${n}\n`, source_code })),
    null,
  ]);
  assert.deepEqual(await poll('zenith'), Array(20).fill(null));
  const call = await until(() => site.calls[0]);
  assert.deepEqual([call.method, call.body.token, call.body.stdout], ['PUT', tokens[0], btoa('0\n')]);
}

test('a batch is run and polled with no Redis', async () => {
  await batchThrough(server, allowed);
  assert.equal((await server.send('/submissions/batch', { submissions: Array(21).fill({}) }, as('acme'))).code, 400);
});

test('the store in memory is bounded, and a tenant that floods it loses only its own results', () => {
  const store = new MemoryStore(60);
  const large = { status_id: 3, stdout: 'x'.repeat(2 ** 20) };
  store.finish({ token: 'modest' }, large, 'zenith');
  for (let n = 0; n < 200; n++) store.finish({ token: `t${n}` }, large, 'acme');
  assert.deepEqual(
    [!!store.find('t0', 'acme'), !!store.find('t199', 'acme'), !!store.find('modest', 'zenith')],
    [false, true, true],
  );
  assert.throws(
    () =>
      store.add(
        Array.from({ length: 2000 }, (_, token) => ({ token })),
        'acme',
      ),
    { code: 'GLOVEBOX_BUSY' },
  );
  assert.equal(store.find(0, 'acme'), undefined);
});

test('output that is not UTF-8 comes back byte for byte, and is compared so', async () => {
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  const source = 'import os\nos.write(1, bytes(range(256)))\nos.write(2, b"\\xff\\xc3")';
  const submit = (more) => wait({ language_id: PYTHON, source_code: btoa(source), ...more }, '&base64_encoded=true');
  const { status, stdout, stderr } = await submit({ expected_output: bytes.toString('base64') });
  assert.deepEqual([status.id, stdout, atob(stderr)], [3, bytes.toString('base64'), '\xff\xc3']);
  const replaced = Buffer.from(bytes.toString()).toString('base64');
  assert.equal((await submit({ expected_output: replaced })).status.id, 4);
  assert.equal(atob((await submit({ redirect_stderr_to_stdout: true })).stdout).length, 258);

  const { token, error } = await wait({ language_id: PYTHON, source_code: source });
  assert.match(error, /base64_encoded=true/);
  assert.equal((await server.send(`/submissions/${token}`, undefined, as('acme'))).code, 400);
  assert.equal((await get(`/submissions/${token}?base64_encoded=true`)).stdout, stdout);
});

test('text that a limit stops inside a character is still text, and base64 has every byte', async () => {
  const flood = { language_id: PYTHON, source_code: 'print("€" * 100000)', max_file_size: 1 };
  const { status, stdout, token } = await wait(flood);
  assert.deepEqual([status?.id, stdout], [8, '€'.repeat(682)]);
  assert.equal(atob((await get(`/submissions/${token}?base64_encoded=true`)).stdout).length, 2048);
  const killed = await wait({
    language_id: PYTHON,
    source_code: 'import os\nos.write(2, "é😀".encode()[:5])\nos.abort()',
  });
  assert.deepEqual([killed.status?.id, killed.stderr], [10, 'é']);
});

test('redirected stderr does not come between the bytes of a character', async () => {
  const source = `import os, time
for stream, data in (1, b"\\xe2\\x82"), (2, b"e"), (1, b"\\xac"):
    os.write(stream, data)
    time.sleep(0.1)`;
  const { stdout } = await wait({ language_id: PYTHON, source_code: source, redirect_stderr_to_stdout: true });
  assert.deepEqual([...(stdout ?? '')].sort(), ['e', '€']);
});

// This comes last, since its cluster ends every server.
test('with Redis, submissions wait for a worker, and a full queue is a 503', async (t) => {
  const site = await listen();
  const { server: queued, worker } = await cluster(t, {
    keys: KEYS,
    judge0: { callbacks: [site.host] },
    jobs: { maxWaiting: 19 },
  });
  await batchThrough(queued, site, async ([first]) => {
    assert.deepEqual([first.status.description, first.stdout], ['In Queue', null]);
    const { code, body } = await queued.send('/submissions', { language_id: BASH, source_code: ':' }, as('acme'));
    assert.deepEqual([code, body], [503, { error: 'queue is full' }]);
    await worker();
  });
});
