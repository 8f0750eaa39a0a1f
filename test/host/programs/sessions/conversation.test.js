import assert from 'node:assert/strict';
import { test } from 'node:test';
import { has } from '../support/jail.js';
import { isPng, sessionsOf } from './support.js';

const { sandbox, open } = sessionsOf({ languages: { python3: { preload: ['pandas', 'matplotlib.pyplot'] } } });

// As a spreadsheet saves it: with a byte order mark, CRLF and quotes.
const SALES = Buffer.from(
  '\ufeffday,region,amount\r\n2024-01-05,"Île, north",12.5\r\n2024-02-01,south,8\r\n2024-03-09,south,2\r\n',
);

test("an analyst's conversation", async (t) => {
  const asked = [];
  const crm = { owner: async (...args) => asked.push(args) && 'Team Polaris' };
  const { files, run, ok, value } = await open(t, { tenant: 'acme', globals: { crm } });

  await files.write('sales.csv', SALES);
  const head = await ok('import pandas as pd\ndf = pd.read_csv("sales.csv", parse_dates=["day"])\ndf.head()');
  assert.match(head.displays[0]['text/html'], /<td>Île, north<\/td>/);
  assert.deepEqual(await value('totals = df.groupby("region").amount.sum()\ntotals.to_dict()'), {
    'Île, north': 12.5,
    south: 10,
  });
  assert.deepEqual(await value('df.to_dict("records")[1]'), {
    day: new Date('2024-02-01'),
    region: 'south',
    amount: 8,
  });

  const mistake = await run('df["profit"].sum()');
  has(mistake, { status: 'error', error: "KeyError: 'profit'" });
  assert.match(mistake.exception.stack, /line 1, in <module>\n {4}df\["profit"\]\.sum\(\)/);
  assert.doesNotMatch(mistake.exception.stack, /glovebox_/);
  has(await run('while df.amount.max() < 99: pass', { timeout: 300 }), { status: 'timeout', stateLost: false });

  const chart = await ok('%matplotlib inline\nimport matplotlib.pyplot as plt\ntotals.plot.bar()\nplt.show()');
  assert.deepEqual([chart.displays.length, isPng(chart.displays[0]['image/png']), chart.stderr], [1, true, '']);

  assert.equal(await value('crm.owner(totals.idxmax(), above=totals.min())'), 'Team Polaris');
  assert.deepEqual(asked, [['Île, north', { above: 10 }]]);

  await ok('totals.to_excel("out.xlsx")');
  assert.equal((await ok('wc -l *.csv', { lang: 'bash' })).stdout, '4 sales.csv\n');
  assert.deepEqual(await files.read('sales.csv'), SALES);
  const opened = await sandbox.run({
    lang: 'python3',
    notebook: true,
    code: 'import openpyxl\nlist(openpyxl.load_workbook("out.xlsx").active.values)',
    files: { 'out.xlsx': await files.read('out.xlsx') },
  });
  assert.deepEqual(opened.value, [
    ['region', 'amount'],
    ['south', 10],
    ['Île, north', 12.5],
  ]);
});
