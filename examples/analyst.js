// An analyst's conversation with one Python that remembers. Each cell is what a model might write in answer.
// It needs: sudo apt-get install python3-pandas python3-matplotlib python3-openpyxl
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Sandbox } from 'glovebox';

const SALES = `month,region,amount
Jan,north,1200
Jan,south,800
Feb,north,1500
Feb,south,950
Mar,north,1700
Mar,south,700
`;

// The host's own tool. Its code and its credentials stay in the host.
const crm = { owner: async (region) => ({ north: 'Team Polaris', south: 'Team Crux' })[region] };

const sandbox = new Sandbox({ languages: { python3: { preload: ['pandas', 'matplotlib.pyplot'] } } });
const session = await sandbox.session({ lang: 'python3', tenant: 'acme', globals: { crm } });

async function ask(question, code, options) {
  const result = await session.run({ code, ...options });
  console.log(`> ${question}\n${result.error || (result.displays.at(-1)?.['text/plain'] ?? result.stdout.trim())}\n`);
  return result;
}

await session.files.write('sales.csv', SALES);
await ask('What is in the file?', 'import pandas as pd\ndf = pd.read_csv("sales.csv")\ndf.head(2)');
await ask('What did each region sell?', 'totals = df.groupby("region").amount.sum()\ntotals.to_dict()');

// Neither a mistake nor a cell that never ends costs the session its variables.
await ask('And the profit?', 'df["profit"].sum()');
await ask('Wait for a better month.', 'while df.amount.max() < 2000: pass', { timeout: 500 });

const chart = await ask('Draw it.', '%matplotlib inline\ntotals.plot.bar();');
await ask('Who owns the best region?', 'crm.owner(totals.idxmax())');
await ask('Give me a spreadsheet.', 'totals.to_excel("totals.xlsx")\n!ls');

const folder = await mkdtemp(join(tmpdir(), 'analyst-'));
await writeFile(join(folder, 'chart.png'), chart.displays[0]['image/png']);
await writeFile(join(folder, 'totals.xlsx'), await session.files.read('totals.xlsx'));
console.log(`Saved chart.png and totals.xlsx in ${folder}`);
await sandbox.close();
