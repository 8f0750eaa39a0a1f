import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { agree, anyText, patientSandbox, run, sample } from './support/compare.js';

const PARTS = [
  'http:',
  'https://',
  'file:',
  'data:',
  'x:',
  '//',
  '/',
  '\\',
  '..',
  '.',
  'a.example',
  'bücher.example',
  '[::1]',
  '0x7f.1',
  'u:p@',
  ':80',
  ':99999',
  '?',
  'a=1',
  '&',
  '#',
  '%',
  '%2e',
  ' ',
  'é',
];
const scraps = fc.array(fc.constantFrom(...PARTS), { maxLength: 8, size: 'max' }).map((parts) => parts.join(''));
const url = fc.oneof(fc.webUrl({ withQueryParameters: true, withFragments: true }), scraps);
const query = fc.string({
  unit: fc.constantFrom(...'ab=&+?%~*', '%41', '%e2%82%ac', '%ff', '%c3'),
  maxLength: 12,
  size: 'max',
});
const name = fc.oneof(fc.constantFrom('a', 'b', ''), anyText);
const step = fc.tuple(
  fc.constantFrom('append', 'set', 'delete', 'get', 'getAll', 'has', 'sort'),
  fc.oneof(fc.tuple(name, name), fc.array(name, { maxLength: 1 })),
);
const SETTABLE = ['href', 'protocol', 'username', 'password', 'host', 'hostname', 'port', 'pathname', 'search', 'hash'];
const change = fc.tuple(fc.constantFrom(...SETTABLE), fc.oneof(fc.constantFrom(...PARTS, ''), url));

const sandbox = patientSandbox();

const check = (name, arbitrary, work, count) => test(name, () => agree(sandbox, sample(arbitrary, count), work));

describe("URL agrees with Node's", () => {
  check('parsing', fc.tuple(url, fc.option(url, { nil: undefined, freq: 2 })), (args) => {
    if (!URL.canParse(...args)) return [URL.parse(...args), new URL(...args)];
    const url = new URL(...args);
    const { href, origin, protocol, username, password, host, hostname, port, pathname, search, hash } = url;
    return [
      href,
      origin,
      protocol,
      username,
      password,
      host,
      hostname,
      port,
      pathname,
      search,
      hash,
      JSON.stringify(url),
    ];
  });

  check(
    'setters and searchParams, in any order',
    fc.tuple(fc.webUrl({ withFragments: true }), fc.array(fc.oneof(step, change))),
    ([href, steps]) => {
      const url = new URL(href);
      const { searchParams } = url;
      return steps.map(([name, given]) => {
        try {
          if (Array.isArray(given)) searchParams[name](...given);
          else url[name] = given;
        } catch (error) {
          return error.code;
        }
        return [`${url}`, url.search, `${searchParams}`, url.searchParams === searchParams];
      });
    },
  );

  const init = fc.oneof(
    query,
    fc.dictionary(fc.constantFrom('a', 'b c', 'é'), anyText),
    fc.array(fc.array(name, { minLength: 1, maxLength: 3 }), { maxLength: 2 }),
  );
  check(
    'URLSearchParams',
    fc.tuple(init, fc.array(step, { maxLength: 4 })),
    ([init, steps]) => {
      const params = new URLSearchParams(init);
      const answers = steps.map(([method, args]) => params[method](...args));
      const visited = [];
      params.forEach((value, name) => void visited.push(name, value));
      return [
        answers,
        visited,
        `${params}`,
        params.size,
        [...params.keys()],
        [...params.values()],
        [...new URLSearchParams(params)],
      ];
    },
    1500,
  );

  test('a host name that would be slow to convert is refused, and a long path or password is not', async () => {
    const code = `
        const long = Array.from({ length: 20000 }, (_, i) => String.fromCharCode(0x4e00 + i)).join('');
        const base = 'https://a.example/';
        const attempts = [
          () => new URL('https://' + long), () => new URL(' ht\\ntp:' + long), () => new URL('/\\\\' + long, base),
          () => new URL('/', 'https://' + long), () => new URL('blob:https://' + long), () => (new URL(base).host = long),
          () => new URL(long, base), () => new URL('https://u:' + long + '@a.example'), () => new URL('data:,' + long),
        ];
        attempts.map((attempt) => { try { attempt(); return 'ok' } catch (error) { return error.code } })`;
    assert.deepEqual(await run(sandbox, code), [...Array(6).fill('GLOVEBOX_LIBRARY_LIMIT'), 'ok', 'ok', 'ok']);
  });
});
