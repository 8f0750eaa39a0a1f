import assert from 'node:assert/strict';
import { test } from 'node:test';
import { has } from '../support/jail.js';
import { isPng, sessionsOf } from './support.js';

// The system's Python is the one that has these packages.
const { sandbox, open } = sessionsOf({ languages: { python3: { preload: ['pandas', 'matplotlib.pyplot'] } } });
const plain = sessionsOf({ languages: {} });

const types = ({ displays }) => displays.map((display) => Object.keys(display).sort().join(' '));
const CHART = 'image/png text/plain';

test("displays follow IPython's protocol, in the order of showing", async (t) => {
  const { ok } = await plain.open(t);
  await ok(`
class Rich:
    def __repr__(self): return "rich"
    def _repr_html_(self): return "<b>rich</b>", {"isolated": True}
    def _repr_json_(self): return {"a": 1}
    def _repr_png_(self): return "AAE="
    def _repr_latex_(self): return None
    def _repr_markdown_(self): raise ValueError("broken")
class Bundled:
    def _repr_mimebundle_(self, include=None, exclude=None): return {"text/plain": "bundled", "text/csv": "a,b"}
class Proxy:
    def __getattr__(self, name): return lambda *args, **options: "anything"
    def __repr__(self): return "proxy"
`);
  const result = await ok('display(Rich(), Proxy())\ndisplay({"text/html": "<i>raw</i>"}, raw=True)\nBundled()');
  assert.deepEqual(result.displays, [
    {
      'text/plain': 'rich',
      'text/html': '<b>rich</b>',
      'application/json': '{"a": 1}',
      'image/png': Uint8Array.of(0, 1),
    },
    { 'text/plain': 'proxy' },
    { 'text/html': '<i>raw</i>' },
    { 'text/plain': 'bundled', 'text/csv': 'a,b' },
  ]);
  assert.match(result.stderr, /Rich._repr_markdown_ failed: ValueError\('broken'\)/);
  assert.deepEqual(types(await ok('Rich')), ['text/plain']);
});

test('displays count as output', async (t) => {
  const { run } = await plain.open(t);
  const result = await run('kept = 1\nwhile True: display("x" * 1000)', { outputLimit: 10_000 });
  has(result, { status: 'output', stateLost: false });
  assert.equal(result.displays.length, 9);
  const long = await run('"x" * 5_000_000');
  assert.equal(long.value.length, 5e6);
  assert.match(long.displays[0]['text/plain'], /x\.\.\. \(4900002 more characters\)$/);
});

for (const [how, opener] of [
  ['preloaded', open],
  ['imported by the cell', plain.open],
]) {
  test(`matplotlib's figures show once, at show() or at the cell's end: ${how}`, async (t) => {
    const { run, ok } = await opener(t);
    const first = await ok(
      'import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()\ndisplay(1)\nplt.plot([2, 1]);',
    );
    assert.deepEqual(types(first), [CHART, 'text/plain', CHART]);
    assert.ok(isPng(first.displays[0]['image/png']));
    assert.notDeepEqual(first.displays[0], first.displays[2]);
    assert.equal(first.stderr, '');
    assert.deepEqual(types(await ok('figure, axes = plt.subplots()\nfigure')), [CHART]);
    assert.deepEqual(types(await ok('plt.subplots()[0].show()')), [CHART]);
    assert.deepEqual(types(await ok('plt.plot([1]); plt.savefig("a.png"); plt.close()')), []);
    assert.deepEqual(types(await run('plt.plot([1]); 1 / 0')), []);
    assert.deepEqual(types(await ok('plt.switch_backend("Agg"); plt.plot([1]);')), [CHART]);
  });
}

test('pandas, numpy, Pillow, sympy and IPython.display work', async (t) => {
  const { ok, value } = await open(t);
  assert.equal(await value('import sys; "pandas" in sys.modules'), true);
  const frame = await ok('import pandas as pd\ndf = pd.DataFrame({f"column {n}": [n] for n in range(15)})\ndf');
  assert.equal(frame.value, undefined);
  assert.match(frame.displays[0]['text/html'], /<table/);
  assert.doesNotMatch(frame.displays[0]['text/plain'], /\.\.\./);
  assert.deepEqual(await value('df["column 3"].sum(), df.size > 0, df.mean().mean(), pd.Timestamp("2024-01-01")'), [
    3,
    true,
    7,
    new Date('2024-01-01'),
  ]);
  const image = await ok('from PIL import Image\nimage = Image.new("RGB", (2, 2))\nimage.show()\nimage');
  assert.deepEqual(
    image.displays.map((display) => isPng(display['image/png'])),
    [true, true],
  );
  assert.match((await ok('import sympy\nsympy.sqrt(2)')).displays[0]['text/latex'], /\\sqrt\{2\}/);
  const html = await ok('from IPython.display import HTML, display\ndisplay(HTML("<p>hi</p>"))');
  assert.equal(html.displays[0]['text/html'], '<p>hi</p>');
});

test("each session's preloaded generator has its own seed", async (t) => {
  const draw = async () => (await open(t)).value('import numpy; numpy.random.random()');
  assert.notEqual(await draw(), await draw());
});

test("probe() lists the interpreter's packages", async () => {
  const { packages } = (await sandbox.probe()).languages.find(({ name }) => name === 'python3');
  assert.match(packages.pandas, /^\d+\.\d+/);
  assert.ok('matplotlib' in packages);
});

test('plt.savefig after plt.show, or in the next cell, saves the chart and not a blank image', async (t) => {
  const { ok, files } = await open(t);
  await ok(
    'import matplotlib.pyplot as plt\nplt.plot([1, 4, 9])\nplt.savefig("a.png")\nplt.show()\nplt.savefig("b.png")',
  );
  assert.deepEqual(types(await ok('plt.savefig("c.png")')), []);
  await ok('plt.plot([3, 2])\nplt.savefig("d.png")');
  const [a, b, c, d] = await Promise.all(['a', 'b', 'c', 'd'].map((name) => files.read(`${name}.png`)));
  assert.deepEqual([b, c], [a, a]);
  assert.notDeepEqual(d, a);
});

test("a host function takes NumPy's arrays and pandas' missing value, and clear_output prints nothing", async (t) => {
  const taken = [];
  const { ok } = await open(t, { globals: { take: (...args) => void taken.push(...args) } });
  await ok(
    'import numpy as np, pandas as pd\ntake(np.eye(2), np.array(3), pd.to_datetime(["2024-01-02"]).values, pd.NA)',
  );
  assert.deepEqual(taken, [
    [
      [1, 0],
      [0, 1],
    ],
    3,
    [new Date('2024-01-02')],
    null,
  ]);
  has(await ok('np.zeros(10**7)'), { value: undefined });
  has(await ok('from IPython.display import clear_output\nclear_output(wait=True)'), { stdout: '', stderr: '' });
});
