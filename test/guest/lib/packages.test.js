// The bundled packages, against the same packages in this Node.
import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { describe, test } from 'node:test';
import { tokenizer } from 'acorn';
import fc from 'fast-check';
import { XMLParser } from 'fast-xml-parser';
import jwt from 'jsonwebtoken';
import { agree, patientSandbox, run, sample } from './support/compare.js';

const PEM = {
  publicKeyEncoding: { type: 'spki', format: 'pem' },
  privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
};
const rsa = generateKeyPairSync('rsa', { modulusLength: 2048, ...PEM });
const ec = generateKeyPairSync('ec', { namedCurve: 'P-384', ...PEM });

const TEMPLATES = [
  ['{{a}} {{{a}}} {{#each list as |item i|}}{{i}}:{{item.n}}{{../a}}{{@last}} {{else}}none{{/each}}'],
  ['{{#with list.[1]}}{{n}}{{@root.a}}{{/with}} {{lookup list 0}} {{#if missing}}x{{else if a}}y{{/if}}'],
  ['  {{> row list.[0] extra=1}}\n{{#> absent}}fallback{{/absent}}{{#*inline "own"}}{{a}}{{/inline}}{{> own}}'],
  ['{{#upper}}{{a}}{{/upper}} {{safe (join a "x" 1.5 true null)}} {{{{raw}}}}{{a}}{{{{/raw}}}} {{~! note ~}} .'],
  ['{{a}} {{> row}}', { noEscape: true }],
  ['{{#each list}}{{a}}{{/each}}', { compat: true }],
  ['{{missing}}', { strict: true }],
  ['{{safe a}}', { knownHelpersOnly: true }],
  ['{{safe a}}', { knownHelpersOnly: true, knownHelpers: { safe: true } }],
  ['{{@root.a}}', { data: false }],
  ['{{#if a}}unclosed'],
  ['{{nothing 1}}'],
  ['{{constructor}}{{a.constructor.name}}{{__proto__}}'],
  [''],
  [`${'{{#if a}}{{a}} long{{/if}}\n'.repeat(2500)}`],
];

const XML = `<?xml version="1.0"?><!DOCTYPE r [<!ENTITY who "World">]>
  <r xmlns:a="urn:a" id="007"><a:n>1.50</a:n><a:n>0x1f</a:n><t k="&lt;">&who; &amp; &#65; &nbsp;</t><!-- c --><![CDATA[<x>]]><e/></r>`;

const sandbox = patientSandbox();

const refusal = async (code) => (await sandbox.run({ code })).exception;

describe('Handlebars', () => {
  test('renders as the package does, with allowEval off', () =>
    agree(sandbox, TEMPLATES, ([template, options], require) => {
      const Handlebars = require('handlebars').create();
      Handlebars.registerPartial('row', '{{n}}{{a}}\n{{extra}}\n');
      Handlebars.registerHelper({
        upper(block) {
          return block.fn(this).toUpperCase();
        },
        safe: (text) => new Handlebars.SafeString(text),
        join: (...args) => args.slice(0, -1).join('|'),
        raw: (block) => block.fn(),
      });
      const render = Handlebars.compile(template, options);
      try {
        return render({ a: '<é>', list: [{ n: 1 }, { n: 2 }] }, { allowProtoMethodsByDefault: false });
      } catch (error) {
        return error.message;
      }
    }));

  test('precompile and parse give data', () =>
    agree(sandbox, ['{{#a b}}c{{/a}}'], (template, require) => {
      const Handlebars = require('handlebars');
      return [Handlebars.precompile(template), JSON.stringify(Handlebars.parse(template))];
    }));

  test('helpers, partials and changes to a template are gone in the next run', async () => {
    const code = `const Handlebars = require('handlebars');
        const seen = [typeof Handlebars.helpers.mine, typeof Handlebars.partials.mine];
        Handlebars.registerHelper('mine', () => 'x');
        Handlebars.registerPartial('mine', 'y');
        const { template } = Handlebars;
        Handlebars.template = (spec) => { seen.push(typeof spec.main.mark); spec.main.mark = 1; return template(spec) };
        [...seen, Handlebars.compile('{{mine}}{{> mine}}')(), ...seen.slice(2)]`;
    for (let i = 0; i < 20; i++) {
      assert.deepEqual(await run(sandbox, code, { tenant: 'a' }), [
        'undefined',
        'undefined',
        'xy',
        'undefined',
        'undefined',
      ]);
    }
  });

  test('a syntax tree is refused, and the compiler is out of reach', async () => {
    const tree = await refusal(`const H = require('handlebars'); H.compile(H.parse('{{a}}'))({})`);
    assert.match(tree.message, /must pass a string/);
    const code = `const { apply } = Function.prototype, seen = [];
        Function.prototype.apply = function (...args) { seen.push(this); return apply.call(this, ...args) };
        const H = require('handlebars');
        H.compile('{{#if 1}}{{a}}{{/if}}')({});
        Function.prototype.apply = apply;
        [typeof H.JavaScriptCompiler, seen.length > 0, seen.some((fn) => fn.name === 'Function' || fn.name === 'eval')]`;
    assert.deepEqual(await run(sandbox, code), ['undefined', true, false]);
  });
});

describe('jsonwebtoken', () => {
  const claims = { sub: 'Zoë 😀', iat: 1000 };

  test('signs as the package does', () => {
    const inputs = [
      [claims, 'secret', { expiresIn: '1h', audience: ['a'], header: { x: 1 } }],
      [claims, 'sécret', { algorithm: 'HS512', noTimestamp: true }],
      [claims, 'secret', { expiresIn: 60, mutatePayload: true }],
      [{ ...claims, at: new Date(0), none: undefined }, 'secret'],
      [claims, new Uint8Array([1, 2, 3]), { keyid: 'k' }],
      [claims, rsa.privateKey, { algorithm: 'RS256' }],
      [claims, null, { algorithm: 'none' }],
      ['text', 'secret'],
      [claims, rsa.privateKey],
      [claims, 'secret', { algorithm: 'RS256' }],
      [claims, '', {}],
      [claims, 'secret', { expiresIn: 'soon' }],
      [claims, 'secret', { typo: 1 }],
      [claims, 'secret', { issuer: undefined }],
      [[], 'secret'],
    ];
    return agree(sandbox, inputs, async ([given, ...rest], require) => {
      const { sign } = require('jsonwebtoken');
      const payload = structuredClone(given);
      try {
        const viaCallback =
          rest[0] &&
          new Promise((resolve) => sign(given, rest[0], rest[1], (error, token) => resolve(error?.message ?? token)));
        return [sign(payload, ...rest), payload, await viaCallback];
      } catch (error) {
        return error.message;
      }
    });
  });

  test('verifies and decodes as the package does', () => {
    const token = jwt.sign(claims, 'secret', { expiresIn: 60, audience: 'crm' });
    const inputs = [
      [token, 'secret', { clockTimestamp: 1001, audience: /^c/, complete: true }],
      [token, 'secret'],
      [token, 'wrong'],
      [jwt.sign(claims, rsa.privateKey, { algorithm: 'PS256' }), rsa.publicKey, { algorithms: ['PS256'] }],
      [jwt.sign(claims, ec.privateKey, { algorithm: 'ES384' }), ec.publicKey],
      [jwt.sign(claims, null, { algorithm: 'none' }), 'secret'],
      [jwt.sign(claims, 'secret'), rsa.publicKey],
      ['a.b', 'secret'],
    ];
    return agree(sandbox, inputs, (args, require) => {
      const { verify, decode, JsonWebTokenError, TokenExpiredError } = require('jsonwebtoken');
      try {
        return verify(...args);
      } catch (error) {
        return [error.message, error instanceof JsonWebTokenError, error instanceof TokenExpiredError, decode(args[0])];
      }
    });
  });

  test('the package verifies what signJwt signs with a private key', async () => {
    for (const [algorithm, { privateKey, publicKey }] of [
      ['ES384', ec],
      ['PS512', rsa],
    ]) {
      const token = await run(sandbox, 'signJwt(...params)', { params: [claims, privateKey, { algorithm }] });
      assert.deepEqual(jwt.verify(token, publicKey, { algorithms: [algorithm] }), claims);
    }
  });
});

describe('parseXML', () => {
  test('parses as the package does, when told to leave entities and to read numbers its way', async () => {
    const choices = [
      {},
      { ignoreAttributes: false, removeNSPrefix: true, parseAttributeValue: true },
      { preserveOrder: true, commentPropName: '#c', cdataPropName: '#d' },
      { stopNodes: ['*.t'], alwaysCreateTextNode: true, ignoreDeclaration: true },
    ];
    for (const options of choices) {
      const expected = new XMLParser({ ...options, processEntities: false }).parse(XML);
      const code =
        '[params.xml, Buffer.from(params.xml), new TextEncoder().encode(params.xml)].map((xml) => parseXML(xml, { ...params.options, processEntities: false, numberParseOptions: {} }))';
      assert.deepEqual(
        await run(sandbox, code, { params: { xml: XML, options } }),
        Array(3).fill(structuredClone(expected)),
      );
    }
  });

  test('an identifier that only looks like a number stays text, except for miniApps', async () => {
    const texts = ['00123', '+442079460958', '0x1f', '12E4', '12345678901234567890', '0', '0.5', '-7', '1.50', '1.5E3'];
    const code = `parseXML('<r>' + params.map((text) => '<n>' + text + '</n>').join('') + '</r>').r.n`;
    assert.deepEqual(await run(sandbox, code, { params: texts }), [...texts.slice(0, 5), 0, 0.5, -7, 1.5, 1500]);
    assert.deepEqual(await run(sandbox, code, { params: ['00123', '0x1f'], preset: 'miniapps' }), [123, 31]);
  });

  test("replaces XML's own entities once, and no option makes it replace a DOCTYPE's", async () => {
    const code = `[{}, { processEntities: { enabled: true } }, { htmlEntities: true }, { entityDecoder: { decode: () => '' } }]
        .map((options) => parseXML(params, options).r.t)`;
    assert.deepEqual(await run(sandbox, code, { params: XML }), Array(4).fill('&who; & A &nbsp;'));
    assert.deepEqual(
      await run(sandbox, code, { params: XML, preset: 'miniapps' }),
      Array(4).fill('&who; &amp; &#65; &nbsp;'),
    );

    const xml = `<!DOCTYPE a [<!ENTITY amp "no">]><a z="&quot;&apos;&#x1F600;"><b>AT&amp;T &lt;&gt; &amp;lt; &#38;#65;</b>
      <c>&#0; &#xD800; &#1114112; &constructor; &AMP; & ;</c><d><![CDATA[&amp;]]></d><e>x&amp;<![CDATA[&amp;]]>&amp;</e></a>`;
    assert.deepEqual(await run(sandbox, 'parseXML(params, { ignoreAttributes: false }).a', { params: xml }), {
      '@_z': `"'😀`,
      b: 'AT&T <> &lt; &#65;',
      c: '&#0; &#xD800; &#1114112; &constructor; &AMP; & ;',
      d: '&amp;',
      e: 'x&&amp;&',
    });
  });
});

describe('require', () => {
  test('Eta needs allowEval, and says so', async () => {
    const code = `new (require('eta').Eta)().renderString('<% for (const n of it.list) { %><%= n %>;<% } %>', { list: [1, '<'] })`;
    assert.match((await refusal(code)).message, /needs the allowEval option/);
    assert.equal(await run(sandbox, code, { allowEval: true }), '1;&lt;;');
  });

  test('node: is a prefix only for the modules of Node', async () => {
    assert.deepEqual(
      await run(sandbox, `[require('node:crypto') === crypto, require('node:buffer').Buffer === Buffer]`),
      [true, true],
    );
    for (const name of ['node:fs', 'fs', 'node:handlebars', 'inspect', '__proto__']) {
      assert.equal((await refusal(`require('${name}')`)).message.split('.')[0], `Cannot find module '${name}'`);
    }
  });
});

test('nothing in a template or its options becomes code', async () => {
  const evil = fc
    .array(fc.constantFrom('EVIL', 'EVIL()', ...'"\'`\\\n\u2028)};+./ ', '*/', '${'))
    .map((parts) => `${parts.join('')}EVIL`);
  const forms = [
    (a) => a,
    (a) => `{{${a}}}`,
    (a) => `{{[${a}]}}`,
    (a, b) => `{{a.[${a}].[${b}]}}`,
    (a) => `{{@[${a}]}}`,
    (a) => `{{../[${a}]}}`,
    (a, b) => `{{"${a}" '${b}'}}`,
    (a, b) => `{{[${a}] [${b}]=([${a}] [${b}])}}`,
    (a, b) => `  {{> [${a}] [${b}]=1}}\n`,
    (a, b) => `{{#[${a}] [${b}] as |[${b}]|}}{{[${b}].[${a}]}}{{/[${a}]}}`,
    (a, b) => `{{#*inline "${a}"}}${b}{{/inline}}{{*[${a}]}}`,
    (a) => `{{!${a}}}`,
  ];
  const switches = [
    'strict',
    'compat',
    'assumeObjects',
    'stringParams',
    'trackIds',
    'data',
    'noEscape',
    'srcName',
    'destName',
  ];
  const input = fc
    .tuple(fc.constantFrom(...forms), evil, evil, fc.subarray(switches))
    .map(([form, a, b, on]) => [
      form(a, b),
      { ...Object.fromEntries(on.map((name) => [name, a])), knownHelpers: { [a]: b } },
    ]);
  const code = `params.flatMap((args) => { try { return require('handlebars').precompile(...args) } catch { return [] } })`;
  const compiled = await run(sandbox, code, { params: sample(input, 1500) });
  assert.ok(compiled.length > 700);
  for (const text of compiled) {
    const names = [...tokenizer(`(${text})`, { ecmaVersion: 'latest' })].filter(({ type }) => type.label !== 'string');
    // A name may stand as a property's, after a dot.
    const free = names.filter(({ value }, i) => `${value}`.includes('EVIL') && names[i - 1].type.label !== '.');
    assert.deepEqual(free, [], text);
  }
});
