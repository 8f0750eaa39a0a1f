// What the soak runs. Each kind gives the options of a run, and says whether its result is the right one.

const ok = (expected) => (result) => result.status === 'ok' && result.output === expected;
const ends =
  (...statuses) =>
  (result) =>
    statuses.includes(result.status);

/** Fails if any earlier run, of any tenant, has left something behind. */
const LOOK = `
  if (typeof left !== 'undefined' || [].left || Math.left || RegExp.$1 || require('store').left) throw new Error('LEAK');
  var left = require('store').left = params.secret;
  /(.+)/.exec(params.secret);`;

const TIGHT = { timeout: 200, cpuTimeout: 100, memoryLimit: 16 };

const modules = { store: 'exports.made = true' };

/** Weight, name, and a function of the run's own secret. Offenders come only from a few tenants, as in life. */
export const SNIPPETS = [
  [7000, 'sum', (secret) => [{ code: 'params.secret + 1', params: { secret } }, ok(`${secret}1`)]],
  [1500, 'look', (secret) => [{ code: `${LOOK} left`, params: { secret }, modules }, ok(secret)]],
  [500, 'own text', (secret) => [{ code: `return ${JSON.stringify(secret)}` }, ok(secret)]],
  [
    500,
    'host call',
    (secret) => [
      { code: 'return await echo(params)', params: secret, globals: { echo: async (value) => value } },
      ok(secret),
    ],
  ],
  [
    200,
    'log',
    (secret) => [
      { code: 'console.log(params)', params: secret },
      ({ success, logs }) => success && logs.length === 1 && logs[0].text === secret,
    ],
  ],
  [
    100,
    'timer',
    (secret) => [{ code: 'await new Promise((r) => setTimeout(r, 2)); params', params: secret }, ok(secret)],
  ],
  [
    100,
    'throw',
    (secret) => [
      { code: 'throw new Error(params)', params: secret },
      ({ status, error }) => status === 'error' && error === secret,
    ],
  ],
  [
    300,
    'tight limits',
    (secret) => [
      {
        code: 'await echo(Array(2e4).fill(1).length); params',
        params: secret,
        globals: { echo: async (value) => value },
        ...TIGHT,
      },
      ok(secret),
    ],
  ],
  [50, 'patcher', (secret) => [{ code: 'Array.prototype.left = Math.left = params', params: secret }, ok(secret)]],
  [
    10,
    'rejection',
    (secret) => [{ code: 'Promise.reject(new Error(params)); 1', params: secret }, ({ error }) => error === secret],
  ],
  [
    5,
    'abort',
    () => [{ code: 'await new Promise((r) => setTimeout(r, 1e6))', signal: AbortSignal.timeout(20) }, ends('aborted')],
  ],
  [2, 'spinner', () => [{ code: 'for(;;);', timeout: 30 }, ends('timeout')], 'offender'],
  [
    1,
    'hog',
    () => [{ code: 'const k = []; for (;;) k.push(new Array(1e5).fill(0.5))', memoryLimit: 16 }, ends('memory')],
    'offender',
  ],
  [
    0.2,
    'off-heap hog',
    () => [
      {
        code: 'const k = []; for (;;) k.push(new Uint8Array(new ArrayBuffer(4e6, { maxByteLength: 5e6 })).fill(1))',
        memoryLimit: 16,
      },
      ends('memory'),
    ],
    'offender',
  ],
  [
    0.1,
    'growing Map',
    () => [{ code: 'const m = new Map(); for (let i = 0; ; i++) m.set(i, i)', memoryLimit: 32 }, ends('memory')],
    'offender',
  ],
  [
    0.1,
    'unstoppable',
    () => [{ code: 'new Array(6e8).fill(1.5)', memoryLimit: 16, timeout: 100 }, ends('memory', 'timeout')],
    'offender',
  ],
];

/** One of a crowd that `wake` wakes at the same moment. */
export const waker = (secret, wake) => [
  {
    code: 'await wake(); let x = 1; for (let i = 0; i < 1e6; i++) x = (x * 31 + i) | 0; params',
    params: secret,
    globals: { wake },
    timeout: 1000,
  },
  ok(secret),
];

export const PROGRAMS = [
  [
    50,
    'python',
    (secret) => [
      {
        lang: 'python3',
        code: 'import os\nprint(os.path.exists("left"), input(), end="")\nopen("left", "w")',
        stdin: secret,
      },
      ok(`False ${secret}`),
    ],
  ],
  [
    45,
    'shell',
    (secret) => [
      { lang: 'sh', code: 'test ! -e /tmp/left && touch /tmp/left && printf %s "$S"', env: { S: secret } },
      ok(secret),
    ],
  ],
  [
    2,
    'program abort',
    () => [{ lang: 'sh', code: 'sleep 300 & sleep 300', signal: AbortSignal.timeout(20) }, ends('aborted')],
  ],
  [1, 'program spinner', () => [{ lang: 'sh', code: 'while :; do :; done', timeout: 50 }, ends('timeout')], 'offender'],
  [
    1,
    'program hog',
    () => [
      { lang: 'python3', code: 'import time\nk = [b"x" * 2**20 for _ in range(96)]\ntime.sleep(20)', memoryLimit: 32 },
      ends('memory'),
    ],
    'offender',
  ],
];
