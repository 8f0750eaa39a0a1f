// The policy is a pure function, so these tests name special addresses without dialling any.
import assert from 'node:assert/strict';
import { BlockList } from 'node:net';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { AllowList } from '../../../dist/host/gateway/allow-list.js';
import { canonicalHost, targetOf, targetOfUrl } from '../../../dist/host/gateway/hosts.js';
import { checkNetwork } from '../../../dist/host/gateway/options.js';

const PUBLIC = '93.184.215.14';

/** Both of the policy's checks, as the dialer makes them, for a name that resolves to `resolved`. */
function allows(allow, host, { port = 443, resolved = PUBLIC, own = [], tor = false } = {}) {
  const policy = new AllowList(allow, tor);
  const target = targetOf(host, port);
  if (!target || policy.refusal(target)) return false;
  const isAddress = /^[\d.]+$|:/.test(target.host);
  return tor || policy.mayDial(target, isAddress ? target.host : resolved, new Set(own));
}

const SPECIAL = `
  0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.255.255.254 168.63.129.16 169.254.169.254
  172.16.0.1 172.31.255.255 192.0.0.192 192.0.2.1 192.168.1.1 198.18.0.1 203.0.113.1 224.0.0.1 240.0.0.1
  255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::ffff:0:10.0.0.1 64:ff9b::7f00:1 64:ff9b:1::1
  100::1 2001::1 2001:db8::1 2002:7f00:1:: 3fff::1 4000::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1`
  .trim()
  .split(/\s+/);

test('a name, a wildcard and a port each cover what they say and no more', () => {
  const allow = ['api.example.com', '*.example.org', 'files.example.net:8443', 'Bücher.example'];
  for (const host of [
    'api.example.com',
    'API.Example.COM.',
    'a.example.org',
    'a.b.example.org',
    'xn--bcher-kva.example',
  ]) {
    assert.ok(allows(allow, host), host);
  }
  const near = ['example.com', 'x.api.example.com', 'api.example.com.evil.test', 'example.org', 'badexample.org'];
  for (const host of [...near, 'files.example.net', PUBLIC]) assert.ok(!allows(allow, host), host);
  assert.ok(allows(allow, 'files.example.net', { port: 8443 }));
  assert.ok(allows(['*:443'], 'example.com'));
  assert.ok(!allows(['*:443'], 'example.com', { port: 25 }));
});

test('with no list nothing is allowed, except through Tor', () => {
  assert.ok(!allows(undefined, 'example.com'));
  assert.ok(allows(undefined, 'example.com', { tor: true }));
  assert.ok(!allows([], 'example.com', { tor: true }));
  assert.ok(!allows(['example.org'], 'example.com', { tor: true }));
});

test('"*" is the public internet, and no special address', () => {
  for (const host of ['example.com', PUBLIC, `::ffff:${PUBLIC}`, '[2606:4700::1111]'])
    assert.ok(allows(['*'], host), host);
  for (const host of [...SPECIAL, 'localhost', 'LOCALHOST.', 'app.localhost']) {
    assert.ok(!allows(['*'], host), host);
    assert.ok(!allows(['*'], host, { tor: true }), `${host} through Tor`);
  }
});

test('a listed name that resolves to a special address is refused', () => {
  for (const resolved of SPECIAL) {
    for (const entry of ['*', 'example.com', '*.com'])
      assert.ok(!allows([entry], 'example.com', { resolved }), resolved);
  }
});

test('a special address is allowed where it is listed, on that port alone', () => {
  assert.ok(allows(['127.0.0.1:8080'], '127.0.0.1', { port: 8080 }));
  assert.ok(!allows(['127.0.0.1:8080', '*'], '127.0.0.1', { port: 8081 }));
  assert.ok(!allows(['127.0.0.1', '*'], '127.0.0.2'));
  assert.ok(!allows(['127.0.0.1', '*'], '::1'));
  for (const entry of ['::1', '[::1]', '[0:0::1]:443']) assert.ok(allows([entry], '[::1]'), entry);
  assert.ok(allows(['10.1.0.0/16:443', 'fd00::/8'], '10.1.200.3'));
  assert.ok(allows(['10.1.0.0/16:443', 'fd00::/8'], 'fd12::1'));
  assert.ok(!allows(['10.1.0.0/16:443', 'fd00::/8'], '10.2.0.1'));
  assert.ok(allows(['db.internal', '10.0.0.5'], 'db.internal', { resolved: '10.0.0.5' }));
  assert.ok(!allows(['10.0.0.5'], 'db.internal', { resolved: '10.0.0.5' }));
});

test('"localhost" opens loopback and nothing else', () => {
  for (const resolved of ['127.0.0.1', '::1']) assert.ok(allows(['localhost:443'], 'localhost', { resolved }));
  for (const resolved of ['10.0.0.1', PUBLIC]) assert.ok(!allows(['localhost'], 'localhost', { resolved }));
  assert.ok(!allows(['localhost', '*'], 'example.com', { resolved: '127.0.0.1' }));
});

test('"*" leaves out the public address of this machine', () => {
  assert.ok(!allows(['*'], PUBLIC, { own: [PUBLIC] }));
  assert.ok(!allows(['*'], 'example.com', { own: [PUBLIC] }));
  assert.ok(allows(['example.com'], 'example.com', { own: [PUBLIC] }));
});

test('an onion name is refused before DNS, unless Tor is on', () => {
  assert.match(new AllowList(['*', 'abc.onion'], false).refusal(targetOf('ABC.onion.', 80)), /need the tor option/);
  assert.ok(allows(undefined, 'abc.onion', { tor: true }));
});

test('every spelling of an address gets the same answer', () => {
  const special = new BlockList();
  const blocks = ['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12'];
  for (const block of [...blocks, '192.168.0.0/16', '224.0.0.0/3']) {
    special.addSubnet(block.split('/')[0], Number(block.split('/')[1]));
  }
  const byte = fc.nat(255);
  const prefix = fc.oneof(fc.tuple(byte, byte), fc.constantFrom([127, 0], [169, 254], [172, 20], [192, 168], [0, 0]));
  const property = fc.property(prefix, byte, byte, ([a, b], c, d) => {
    const dotted = [a, b, c, d].join('.');
    const whole = ((a * 256 + b) * 256 + c) * 256 + d;
    const spellings = [
      `${whole}`,
      `0x${whole.toString(16)}`,
      `0${whole.toString(8)}`,
      `${a}.${whole % 2 ** 24}`,
      `0${a.toString(8)}.0X${b.toString(16)}.${c * 256 + d}`,
      `${dotted}.`,
      dotted.replaceAll('.', '。'),
      dotted.replace(/\d/g, (digit) => String.fromCodePoint(0xff10 + Number(digit))),
      dotted.replace(/\d/, (digit) => `%3${digit}`),
      `::FFFF:${dotted}`,
      `[0:0:0:0:0:ffff:${(whole >>> 16).toString(16)}:${(whole & 0xffff).toString(16)}]`,
    ];
    for (const spelling of spellings) {
      assert.equal(canonicalHost(spelling), dotted, spelling);
      if (!spelling.startsWith('::')) assert.equal(targetOfUrl(new URL(`http://${spelling}`)).host, dotted, spelling);
      if (special.check(dotted)) assert.ok(!allows(['*'], spelling), spelling);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test('text that two parsers could read as different hosts is no host', () => {
  const two = [
    'a.test@b.test',
    'a.test/b',
    'a.test\\b',
    'a.test#b',
    'a.test:80',
    'a.test\0.b.test',
    'a.\ttest',
    'a%2fb',
  ];
  const malformed = ['', '.', 'a..test', '127.0.0.1..', '1.2.3.4.5', '[a.test]', `${'a'.repeat(64)}.test`];
  for (const host of [...two, ...malformed]) assert.equal(canonicalHost(host), undefined, host);

  const piece = fc.constantFrom('a', 'Z', '0', '0x', '7', '.', '。', ':', '::', '[', ']', '%2e', 'ß', '\u00ad', 'ffff');
  const settled = fc.property(fc.string({ unit: piece, maxLength: 8 }), (text) => {
    const host = canonicalHost(text);
    if (host !== undefined) assert.equal(canonicalHost(host), host);
  });
  fc.assert(settled, { seed: 5, numRuns: 5000 });
});

test('an entry that is not a host is an error that names it', () => {
  const entries = [
    '',
    'https://a.test',
    'a.test/v1',
    'a.*.test',
    '*a.test',
    '*.',
    'a.test:0',
    'a.test:70000',
    ' a.test',
  ];
  for (const entry of [...entries, '010.0.0.1', '10.0.0.0/33', 'a.test/8', '*/8', '*.1.2.3.4', 'a.test,b.test', 80]) {
    const wrong = { code: 'GLOVEBOX_INVALID_OPTION', field: 'network.allow[1]' };
    assert.throws(() => checkNetwork({ allow: ['a.test', entry] }, 'network'), wrong, String(entry));
  }
});

test('a mistake in network.headers is named, and its secret is not shown', () => {
  const mistakes = [
    { '*': { a: 'SECRET' } },
    { 'a.test/v1': { a: 'SECRET' } },
    { 'a.test': 'SECRET' },
    { 'a.test': { a: 'SECRET\r\nb: 1' } },
    { 'a.test': { 'Authorization: SECRET': '' } },
    { 'a.test': { Host: 'SECRET' } },
    { 'a.test': { a: undefined } },
    'SECRET',
  ];
  for (const headers of mistakes) {
    assert.throws(
      () => checkNetwork({ headers }, 'network'),
      ({ field, message }) => field.startsWith('network.headers') && !message.includes('SECRET'),
      JSON.stringify(headers),
    );
  }
});
