/** Interpreters that are started ahead of a run, and when that would show. */

export interface Start {
  argv: string[];
  env: Record<string, string>;
}

export interface WarmPython extends Start {
  preload: string[];
  /** Its script is a launcher. Otherwise it is held before its script, and our sitecustomize makes it one. */
  isLauncherScript?: boolean;
  /** The stack limit that it starts with. Its forks may lower that, but the room for a larger stack is not there. */
  stackBytes: number;
}

/**
 * Run once by every warm Python. It imports the commonest modules (more would make each fork slower), and uses them,
 * so that the interpreter's caches are filled before the fork and not in every run.
 */
export const PYTHON_REHEARSAL = String.raw`
import bisect, collections, copy, csv, datetime, decimal, fractions, functools, heapq, itertools, json, math
import operator, random, re, string, time, typing

for n in range(50):
    words = re.findall(r"(\w+)[a-z,]*|\d{2}.$", f"run {n}") + re.sub("n", "", "run").split()
    json.loads(json.dumps([collections.Counter(words), random.randint(0, n), str(datetime.date.today())]))
    re.purge()
`;

/** Variables that an interpreter, its C library or a numeric library reads only as it starts. */
const READ_AT_START = new RegExp(
  '^(PYTHON|NODE_|UV_|LD_|LC_|LANG|GLIBC_|MALLOC_|OPENSSL_|SSL_|ICU_|OMP_|OPENBLAS_|MKL_|NPY_|NUMPY_|MPL|XDG_)' +
    '|^(TZ|TZDIR|HOME)$|_PROXY$',
  'i',
);

/** Whether an interpreter that was started with one environment can pass for one started with the other. */
export const startsAlike = (started: Record<string, string>, wanted: Record<string, string>): boolean =>
  Object.keys({ ...started, ...wanted }).every((name) => started[name] === wanted[name] || !READ_AT_START.test(name));

/** Node needs about a dozen threads to start, and hangs or aborts without them. That must happen within a run. */
export const WARM_NODE_TASKS = 32;

export const WARM_NODE_PATH = '/.glovebox/wait.cjs';

/** Given to `node --require`. It holds Node just before it opens its script, until the jail has a job. */
export const WARM_NODE_SOURCE = `
delete require.cache[__filename];
// Each worker thread inherits the option, and runs this again.
if (process.execArgv[1] === __filename) process.execArgv.splice(0, 2);
if (!require('node:worker_threads').isMainThread) return;
const fs = require('node:fs');
// What a first console.log() would have to load.
require('node:net');
require('node:tty');
new console.Console(new (require('node:stream').Writable)({ write() {} })).log('%s', {}, 1);
fs.writeSync(3, '.');
const [args, env] = JSON.parse(fs.readFileSync(3, 'utf8'));
fs.closeSync(3);
for (const arg of args) process.argv.push(arg);
Object.assign(process.env, env);
`;
