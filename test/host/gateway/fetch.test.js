// A snippet's `fetch`, through the public API.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { after, test } from 'node:test';
import { Sandbox } from 'glovebox';
import { eventually, pattern, scripted, site } from './support/servers.js';

const sandbox = new Sandbox({ timeout: 30_000 });
after(() => sandbox.close());
const web = await site({ after });

const run = (code, network = {}) =>
  sandbox.run({ code, params: { url: web.url }, network: { allow: [web.host], ...network } });

async function value(code, network) {
  const result = await run(code, network);
  assert.equal(result.error, '');
  return result.value;
}

/** Runs a function in a snippet and in this process, whose `fetch` is Node's own. They must agree. */
async function sameAsNode(use) {
  assert.deepEqual(await value(`return (${use})(params.url)`), await use(web.url));
}

test('with no network option, fetch says which option is missing', async () => {
  const result = await sandbox.run({ code: `await fetch('${web.url}')` });
  assert.match(result.error, /"network" option.*"tor" option/);
  assert.deepEqual([result.connections, result.torEnabled, web.accepted], [[], false, 0]);
});

test('responses are as in Node', () =>
  sameAsNode(async (url) => {
    const seen = [];
    for (const path of [
      '/',
      '/#part',
      '/nowhere',
      '/status?code=204',
      '/status?code=304',
      '/cookies',
      '/redirect?to=/',
    ]) {
      const response = await fetch(url + path);
      const { status, statusText, ok, redirected, type, bodyUsed, headers } = response;
      const stable = [...headers].filter(([name]) => name !== 'date');
      seen.push([status, statusText, ok, redirected, type, bodyUsed, response.url, stable, headers.getSetCookie()]);
      seen.push([await response.text(), response.bodyUsed, await response.text().catch((error) => error.name)]);
    }
    const head = await fetch(new URL(url), { method: 'head' });
    return [seen, head.body, await head.text()];
  }));

test('request bodies and headers are sent as in Node', () =>
  sameAsNode(async (url) => {
    const bytes = new TextEncoder().encode('0123456789');
    const bodies = [undefined, '', 'grüße €', bytes.subarray(2, 5), bytes.buffer, new DataView(bytes.buffer, 8), 7];
    const seen = [];
    for (const body of [...bodies, new URLSearchParams({ a: 'b c' })]) {
      const request = new Request(`${url}/echo?q=é`, {
        method: 'POST',
        body,
        headers: [
          ['X-A', ' é '],
          ['x-a', 2],
        ],
      });
      const { headers, ...rest } = await (await fetch(request)).json();
      seen.push([rest, headers['content-type'], headers['content-length'], headers['x-a'], request.bodyUsed]);
    }
    return seen;
  }));

test('redirects change the method, body and headers as in Node', () =>
  sameAsNode(async (url) => {
    const seen = [];
    for (const code of [301, 302, 303, 307, 308]) {
      for (const method of ['POST', 'PUT']) {
        const response = await fetch(`${url}/redirect?code=${code}&to=echo`, {
          method,
          body: 'b',
          headers: { cookie: 'c' },
        });
        const { headers, ...rest } = await response.json();
        seen.push([rest, headers['content-type'], headers.cookie]);
      }
    }
    const manual = await fetch(`${url}/redirect?to=/`, { redirect: 'manual' });
    const failures = [fetch(`${url}/redirect?to=/`, { redirect: 'error' }), fetch(`${url}/loop`)];
    const names = (await Promise.allSettled(failures)).map(({ reason }) => reason.name);
    return [seen, manual.status, manual.headers.get('location'), await manual.text(), names];
  }));

test('Headers, Request and Response behave as in Node', () =>
  sameAsNode(async (url) => {
    const headers = new Headers({ B: '1', a: '2', constructor: '3' });
    headers.append('b', '4');
    headers.set('C', '\t5\n');
    headers.delete('A');
    const visited = [];
    headers.forEach((text, name) => void visited.push(name + text));
    const request = new Request(`${url}/a/../b`, { method: 'put', body: 'x', headers });
    const json = Response.json({ a: 1 }, { status: 201 });
    const mistakes = [
      () => new Headers({ 'a b': 1 }),
      () => new Headers({ a: 'b\nc' }),
      () => new Headers({ a: '€' }),
      () => new Headers([['a']]),
      () => new Headers('a'),
      () => new Request(url, { body: 'x' }),
      () => new Request(url, { redirect: 'never' }),
      () => new Request(url, { signal: {} }),
      () => new Response('x', { status: 204 }),
      () => new Response('x', { status: 99 }),
      () => new Response('{').json(),
      () => fetch('/relative'),
      () => fetch('file:///etc/passwd'),
      () => fetch(url.replace('//', '//user:password@')),
      () => fetch(url, { method: 'TRACE' }),
      () => fetch(`${url}/cut`).then((response) => response.text()),
    ];
    return [
      [visited, [...headers.keys()], [...headers.values()], headers.has('a'), headers.get('toString'), `${headers}`],
      [request.url, request.method, request.signal.aborted, await request.clone().text(), await request.text()],
      [json.status, [...json.headers], await json.clone().json(), [...new Uint8Array(await json.arrayBuffer())]],
      [Response.redirect(url).headers.get('location'), Response.error().status, await new Response('a\ud800').text()],
      await Promise.all(mistakes.map(async (mistake) => mistake()).map((made) => made.catch(({ name }) => name))),
    ];
  }));

test('text is decoded as in Node, wherever the body is split', () =>
  sameAsNode(async (url) => {
    const mirror = (body) => fetch(`${url}/mirror`, { method: 'POST', body });
    const large = '€𝄞a'.repeat(100_000);
    return [
      await (await mirror('\ufeff{"a":1}')).json(),
      [...new Uint8Array(await (await mirror('\ufeffé')).arrayBuffer())],
      await (await mirror(Uint8Array.of(97, 255, 0xe2, 0x82))).text(),
      (await (await mirror(new TextEncoder().encode(large).subarray(1, -2))).text()).replaceAll('€𝄞a', ''),
      (await (await mirror(`\ufeff${large}`)).text()) === large,
    ];
  }));

test('large and compressed bodies arrive intact', async () => {
  const expected = createHash('sha256').update(pattern(1e6)).digest('hex');
  for (const path of [
    '/bytes?',
    ...['gzip', 'deflate', 'br', 'zstd', 'gzip,br'].map((codings) => `/packed?codings=${codings}&`),
  ]) {
    const bytes = await value(`return (await fetch(params.url + '${path}size=1000000')).bytes()`);
    assert.equal(createHash('sha256').update(bytes).digest('hex'), expected, path);
  }
});

test('a body can be read as it arrives, cloned, cancelled and sent on', async () => {
  await sameAsNode(async (url) => {
    const unfinished = await fetch(`${url}/unfinished`);
    const reader = unfinished.body.getReader();
    const first = new TextDecoder().decode((await reader.read()).value);
    await reader.cancel();
    const large = await fetch(`${url}/bytes?size=600000`);
    const copy = large.clone();
    let size = 0;
    for await (const chunk of large.body) size += chunk.length;
    const sentOn = await fetch(`${url}/mirror`, { method: 'POST', body: copy.body, duplex: 'half' });
    return [first, unfinished.bodyUsed, size, (await sentOn.arrayBuffer()).byteLength];
  });
});

test("a body's bytes are never a view of the host's memory", async () => {
  const sizes = await value(`
    const whole = await (await fetch(params.url + '/bytes?size=200')).bytes();
    const { value: part } = await (await fetch(params.url + '/unfinished')).body.getReader().read();
    return [whole.buffer.byteLength, part.buffer.byteLength]`);
  assert.deepEqual(sizes, [200, 5]);
});

test('an abort rejects with its reason, and hangs up on the server', async (t) => {
  const slow = await site(t);
  const globals = {
    asked: (count) => eventually(() => slow.requests.length === count),
    hungUp: () => eventually(() => slow.open.size === 0),
  };
  const code = `
    const [early, waiting, reading] = [1, 2, 3].map(() => new AbortController());
    const get = (path, { signal }) => fetch('${slow.url}' + path, { signal });
    early.abort();
    const attempts = [get('/', early), get('/silent', waiting)].map((attempt) => attempt.catch((why) => why));
    attempts.push((await get('/unfinished', reading)).text().catch((why) => why));
    await asked(2);
    waiting.abort('enough');
    reading.abort(new RangeError());
    await hungUp();
    attempts.push(get('/silent', { signal: AbortSignal.timeout(20) }).catch((why) => why));
    return (await Promise.all(attempts)).map((why) => why.name ?? why)`;
  const result = await sandbox.run({ code, globals, network: { allow: [slow.host] } });
  assert.deepEqual(result.value, ['AbortError', 'enough', 'RangeError', 'TimeoutError'], result.error);
});

test("a refusal names the host and the author's line, and is listed", async () => {
  const result = await run(`\nfetch('https://other.test/path').then((response) => response.text())`);
  assert.equal(result.error, 'Refused to connect to other.test:443: network.allow does not list it');
  assert.deepEqual([result.exception.name, result.exception.code], ['TypeError', 'GLOVEBOX_NETWORK_REFUSED']);
  assert.match(result.exception.stack, /snippet\.js:2/);
  const listed = { host: 'other.test', port: 443, bytesSent: 0, bytesReceived: 0, error: result.error };
  assert.deepEqual(result.connections, [listed]);
});

test('each redirect is checked', async (t) => {
  const other = await site(t);
  const code = `return (await fetch(params.url + '/redirect?to=${other.url}/echo', {
    headers: { authorization: 'own', cookie: 'own', 'x-kept': '1' } })).json()`;
  assert.match((await run(code)).error, new RegExp(`^Refused to connect to ${other.host}`));
  assert.equal(other.accepted, 0);
  const { headers } = await value(code, { allow: [web.host, other.host] });
  assert.deepEqual([headers.authorization, headers.cookie, headers['x-kept']], [undefined, undefined, '1']);
});

test('requests stop at maxRequests, redirects included, and connections at maxConnections', async (t) => {
  const before = web.requests.length;
  assert.match(
    (await run(`await fetch(params.url + '/loop')`, { maxRequests: 5 })).error,
    /5 requests \(network.maxRequests/,
  );
  assert.equal(web.requests.length - before, 5);

  const closing = await scripted(t, 'HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n');
  const code = `for (let n = 0; n < 10; n++) await fetch('http://${closing.host}')`;
  assert.match((await run(code, { allow: [closing.host], maxConnections: 3 })).error, /network.maxConnections/);
  assert.equal(closing.accepted, 3);
});

test('maxBytes holds for downloads, for what they unpack to, and for uploads', async () => {
  const before = web.requests.length;
  const attempts = [
    `fetch(params.url + '/bytes?size=100001')`,
    `fetch(params.url + '/packed?codings=gzip,gzip&size=50000000')`,
    `fetch(params.url, { method: 'POST', body: 'x'.repeat(100001) })`,
  ];
  for (const attempt of attempts) {
    const { exception } = await run(`await (await ${attempt}).text()`, { maxBytes: 100_000 });
    assert.deepEqual([exception.code, /100000 bytes/.test(exception.message)], ['GLOVEBOX_NETWORK_LIMIT', true]);
  }
  assert.equal(web.requests.length - before, 2);
});

test('a body larger than the memory limit is a memory failure', async () => {
  const code = `await (await fetch('${web.url}/packed?codings=gzip&size=100000000')).text()`;
  assert.equal((await sandbox.run({ code, memoryLimit: 16, network: { allow: [web.host] } })).status, 'memory');
});

test('a run reuses its connections, read or not, and shares none with the next', async (t) => {
  const fresh = await site(t);
  const code = `for (let n = 0; n < 20; n++) await fetch('${fresh.url}/packed?codings=gzip&size=1000')`;
  for (const accepted of [1, 2]) {
    const { connections } = await run(code, { allow: [fresh.host] });
    assert.deepEqual([connections.length, fresh.accepted], [1, accepted]);
    assert.ok(connections[0].bytesSent > 2000 && connections[0].bytesReceived > 2000);
  }
});

test('many fetches at once all finish, though no body is read until every head has come', async () => {
  const code = `
    const responses = await Promise.all(Array.from({ length: 100 }, () => fetch(params.url + '/bytes?size=400000')));
    let size = 0;
    for (const response of responses) size += (await response.bytes()).length;
    const small = await Promise.all(Array.from({ length: 1500 }, async () => (await fetch(params.url)).text()));
    return [size, small.join('').length]`;
  assert.deepEqual(await value(code), [4e7, 7500]);
});

test('connections end with the run, however it ends', async (t) => {
  const slow = await site(t);
  const stopper = new AbortController();
  const endings = {
    ok: 'giveUp.abort(); return 1',
    error: 'throw 1',
    aborted: 'await stop(); for (;;);',
    timeout: 'for (;;);',
  };
  for (const [status, ending] of Object.entries(endings)) {
    const result = await sandbox.run({
      code: `const giveUp = new AbortController();
        fetch('${slow.url}/silent', { signal: giveUp.signal }).catch(() => {}); await fetch('${slow.url}/unfinished'); ${ending}`,
      network: { allow: [slow.host] },
      globals: { stop: () => stopper.abort() },
      signal: status === 'aborted' ? stopper.signal : undefined,
      cpuTimeout: 500,
    });
    assert.deepEqual([result.status, result.connections.length], [status, 2]);
    await eventually(() => slow.open.size === 0);
  }
});

test('a script with no value waits for its fetch, and may have a URL of its own', async () => {
  const result = await run(`var URL = new Request(params.url).url, TextDecoder;
    void fetch(new Request(URL).url + 'bytes?size=200').then((r) => r.text()).then((text) => console.log(text.length))`);
  assert.deepEqual(result.logs, [{ level: 'log', text: '200' }], result.error);
});

test("each run of a session has that run's network, and no earlier one's", async () => {
  const session = await sandbox.session();
  const get = 'await (await kept(url)).text()';
  const network = { allow: [web.host] };
  await session.run({ code: `var kept = fetch, url = '${web.url}'; await fetch(url + '/unfinished'); 1`, network });
  assert.match((await session.run({ code: get })).error, /"network" option/);
  assert.match((await session.run({ code: get, network: { allow: [] } })).error, /^Refused/);
  assert.equal((await session.run({ code: get, network })).value, 'hello');
  await session.close();
});

test('a body may be a Blob, a form, an async generator or a Node stream', () =>
  sameAsNode(async (url) => {
    const send = (body) => fetch(`${url}/echo`, { method: 'POST', body, duplex: 'half' }).then((reply) => reply.json());
    async function* parts() {
      yield 'é';
      yield Uint8Array.of(97);
    }
    const { Readable } = await import('node:stream');
    const form = new FormData();
    form.append('a"b', 'one\ntwo');
    form.append('file', new File(['1,2'], 'rows.csv', { type: 'text/csv' }));
    const seen = await Promise.all([new Blob(['a'], { type: 'x/y' }), parts(), Readable.from(parts()), form].map(send));
    return seen.map(({ headers: { 'content-type': type = '' }, body }) => {
      const [kind, boundary = 'none'] = type.split('; boundary=');
      return [kind, body.replaceAll(boundary, 'BOUNDARY')];
    });
  }));

test('integrity is checked, by the strongest digest that it gives', () =>
  sameAsNode(async (url) => {
    const { hash } = await import('node:crypto');
    const digest = (name, text) => `${name}-${hash(name, text, 'base64')}`;
    const options = [
      digest('sha256', 'hello'),
      digest('sha512', 'other'),
      `${digest('sha256', 'hello')} ${digest('sha384', 'other')}`,
      `${digest('sha256', 'other')} ${digest('sha384', 'other')} ${digest('sha384', 'hello')}`,
      digest('md5', 'other'),
    ];
    const read = (integrity) =>
      fetch(url, { integrity }).then(
        (reply) => reply.text(),
        ({ name }) => name,
      );
    return Promise.all(options.map(read));
  }));
