import { deepStrictEqual } from 'node:assert/strict';
import { test } from 'node:test';
import { containerLimits } from '../../dist/host/machine.js';

const CASES = [
  ['no cgroups, as on macOS', '', {}, [Infinity, Infinity]],
  ['version 2 with no limit', '0::/\n', { 'memory.max': 'max\n', 'cpu.max': 'max 100000\n' }, [Infinity, Infinity]],
  ['a version 2 container', '0::/\n', { 'memory.max': '536870912\n', 'cpu.max': '150000 100000\n' }, [2 ** 29, 2]],
  [
    "a parent's limit that is the lower",
    '0::/pod/app\n',
    { 'pod/memory.max': '1000\n', 'pod/app/memory.max': '2000\n', 'pod/cpu.max': '50000 100000\n' },
    [1000, 1],
  ],
  [
    'a version 1 container, which sees its own cgroup as the top',
    '4:memory:/docker/abc\n3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n0::/\n',
    {
      'memory/memory.limit_in_bytes': '4096\n',
      'cpu/cpu.cfs_quota_us': '300000\n',
      'cpu/cpu.cfs_period_us': '100000\n',
    },
    [4096, 3],
  ],
  [
    'version 1 with no quota',
    '1:cpu:/\n',
    { 'cpu/cpu.cfs_quota_us': '-1\n', 'cpu/cpu.cfs_period_us': '100000\n' },
    [Infinity, Infinity],
  ],
];

for (const [title, cgroup, files, [memoryBytes, cores]] of CASES) {
  test(`the container's limits: ${title}`, () => {
    const read = (path) => (path === '/proc/self/cgroup' ? cgroup : (files[path.replace('/sys/fs/cgroup/', '')] ?? ''));
    deepStrictEqual(containerLimits(read), { memoryBytes, cores });
  });
}
