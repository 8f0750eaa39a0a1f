/** For each package: a snippet that uses it as its own documentation does, and the value. */
export const USES = {
  lodash: [
    `import _, { sumBy } from 'lodash'; import chunk from 'lodash/chunk'; import fp from 'lodash/fp.js';
     [_.camelCase('a b'), sumBy([{ n: 1 }, { n: 2 }], 'n'), chunk([1, 2, 3], 2), fp.map((n) => n * 2)([1]), require('lodash/fp/head')([4])]`,
    ['aB', 3, [[1, 2], [3]], [2], 4],
  ],
  dayjs: [
    `import dayjs from 'dayjs'; import utc from 'dayjs/plugin/utc'; import 'dayjs/locale/de'; dayjs.extend(utc);
     dayjs.utc('2024-02-29').add(1, 'day').locale('de').format('D. MMMM')`,
    '1. März',
  ],
  luxon: [
    `const { DateTime } = require('luxon'); DateTime.fromISO('2024-03-31T00:30Z').setZone('Europe/Athens').plus({ hours: 1 }).toISO()`,
    '2024-03-31T04:30:00.000+03:00',
  ],
  moment: [
    `const moment = require('moment'); require('moment/locale/fr'); const day = moment.utc('2024-03-01');
     [day.format('MMMM'), day.locale('de').format('MMMM')]`,
    ['mars', 'März'],
  ],
  'date-fns': [
    `import { format, setDefaultOptions } from 'date-fns'; import { addDays } from 'date-fns/addDays'; import { de } from 'date-fns/locale/de';
     setDefaultOptions({ locale: de }); [require('date-fns/format').format(addDays(new Date(2024, 1, 29), 1), 'MMMM'), format === require('date-fns/format').format]`,
    ['März', true],
  ],
  zod: [
    `import { z } from 'zod'; import * as all from 'zod'; import * as mini from 'zod/mini'; import { $ZodError } from 'zod/v4/core';
     const { error } = z.object({ n: all.number() }).safeParse({ n: 'x' });
     [error.issues[0].message, error instanceof $ZodError, mini.string().parse('a'), require('zod/v3').z.string().parse('b')]`,
    ['Invalid input: expected number, received string', true, 'a', 'b'],
  ],
  uuid: [
    `import { v4, v5, v7, validate } from 'uuid'; [validate(v4()), validate(v7()), v5('example.com', v5.DNS)]`,
    [true, true, 'cfbff0d1-9375-5685-968c-48ce8b15ae17'],
  ],
  nanoid: [
    `import { nanoid, customAlphabet } from 'nanoid'; [nanoid().length, nanoid() === nanoid(), customAlphabet('a', 3)()]`,
    [21, false, 'aaa'],
  ],
  cheerio: [
    `import * as cheerio from 'cheerio'; const $ = cheerio.load('<ul><li>a &amp; b<li class=x>c</ul>'); [$('li').first().text(), $('.x').index()]`,
    ['a & b', 1],
  ],
  papaparse: [
    `import Papa from 'papaparse'; [Papa.parse('a,b\\n1,"x,y"', { header: true }).data, Papa.unparse([[1, 'a"']])]`,
    [[{ a: '1', b: 'x,y' }], '1,"a"""'],
  ],
  'js-yaml': [`const yaml = require('js-yaml'); yaml.dump(yaml.load('a: [1, two]'))`, 'a:\n  - 1\n  - two\n'],
  jsonata: [`import jsonata from 'jsonata'; await jsonata('$sum(rows.n)').evaluate({ rows: [{ n: 1 }, { n: 2 }] })`, 3],
  axios: [
    `import axios from 'axios'; const posted = await axios.post(params.url, { n: 1 }, { params: { q: 'a b' }, timeout: 15000 });
     [posted.data, await require('axios').get(params.url + 'missing').catch((error) => error.response.status)]`,
    [{ url: '/?q=a+b', body: '{"n":1}' }, 404],
  ],
  'crypto-js': [
    `const CryptoJS = require('crypto-js'); const sealed = CryptoJS.AES.encrypt('text', 'key').toString();
     [CryptoJS.AES.decrypt(sealed, 'key').toString(CryptoJS.enc.Utf8), require('crypto-js/md5')('a').toString(require('crypto-js/enc-hex'))]`,
    ['text', '0cc175b9c0f1b6a831c399e269772661'],
  ],
  'decimal.js': [
    `import Decimal, { Decimal as Named } from 'decimal.js'; [new Decimal(0.1).plus(0.2).toString(), Named === require('decimal.js')]`,
    ['0.3', true],
  ],
  marked: [`import { marked } from 'marked'; marked.parse('# *a*')`, '<h1><em>a</em></h1>\n'],
  xml2js: [
    `const xml2js = require('xml2js'); [await xml2js.parseStringPromise('<a b="1"><c>é</c></a>'), new xml2js.Builder({ headless: true }).buildObject({ a: 1 })]`,
    [{ a: { $: { b: '1' }, c: ['é'] } }, '<a>1</a>'],
  ],
  qs: [`import qs from 'qs'; [qs.parse('a[b]=1'), qs.stringify({ a: [1] })]`, [{ a: { b: '1' } }, 'a%5B0%5D=1']],
  validator: [
    `import validator from 'validator'; import isIBAN from 'validator/lib/isIBAN'; [validator.isEmail('a@example.com'), isIBAN('x'), require('validator').isURL('a b')]`,
    [true, false, false],
  ],
  'iconv-lite': [
    `import iconv from 'iconv-lite'; [iconv.encode('Ελ', 'iso-8859-7').toString('hex'), iconv.decode(Buffer.from('93fa967b', 'hex'), 'shift_jis')]`,
    ['c5eb', '日本'],
  ],
  ajv: [
    `import Ajv from 'ajv'; import Ajv2020 from 'ajv/dist/2020'; const check = new Ajv().compile({ type: 'integer' });
     [check(1), check('a'), check.errors[0].message, new Ajv2020().validate({ type: 'null' }, null)]`,
    [true, false, 'must be integer', true],
    { allowEval: true },
  ],
};
