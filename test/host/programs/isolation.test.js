// What a program can reach, as seen by programs that try.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { eachBackend, has, hostUserOf, markedSeconds, processesWith, scratchFolder, started } from './support/jail.js';

const NAMESPACES = ['user', 'pid', 'mnt', 'uts', 'ipc', 'net'];

/** Python that prints what each of some expressions fails with, or `allowed`. */
const attempts = (expressions, setUp = '') => `
import ctypes, errno, fcntl, mmap, os, resource, socket, termios
libc = ctypes.CDLL(None, use_errno=True)
def c(result):
    if result == -1: raise OSError(ctypes.get_errno(), "")
${setUp}
for attempt in ${JSON.stringify(expressions)}:
    try:
        eval(attempt)
        print("allowed")
    except OSError as error:
        print(errno.errorcode[error.errno])
`;

eachBackend('isolation', ({ backend, sandbox, run, out }) => {
  async function assertRefusals(rows, setUp) {
    const code = attempts(
      rows.map(([expression]) => expression),
      setUp,
    );
    // A warm Python is a fork of the launcher and the other is not, so they lose their privileges in different ways.
    for (const env of [{}, { PYTHONHASHSEED: '1' }]) {
      const seen = (await out('python3', code, { env })).trim().split('\n');
      assert.deepEqual(
        rows.map(([expression], index) => [expression, seen[index]]),
        rows,
      );
    }
  }

  test("no namespace is the host's or another run's", async () => {
    const look = `cd /proc/self/ns; readlink ${NAMESPACES.join(' ')}`;
    const first = await started(run, 'sh', `echo "$(${look})"; sleep 60`);
    const second = await out('sh', look);
    first.abort();
    const all = [(await first.result).stdout, second].flatMap((text) => text.trim().split('\n'));
    all.push(...NAMESPACES.map((name) => readlinkSync(`/proc/self/ns/${name}`)));
    assert.equal(new Set(all).size, 3 * NAMESPACES.length);
  });

  test('a program has no capability, cannot gain one, and is never root on the host', async () => {
    const seconds = markedSeconds();
    for (const [lang, code] of [
      ['sh', `cat /proc/self/status; exec sleep ${seconds}`],
      ['python3', 'print(open("/proc/self/status").read())'],
    ]) {
      const { result, abort } = await started(run, lang, code);
      while (lang === 'sh' && processesWith(seconds).length === 0) await out('sh', ':');
      for (const pid of processesWith(seconds)) assert.equal(hostUserOf(pid), process.getuid() || 65534);
      abort();
      const { stdout } = await result;
      assert.equal(stdout.match(/^Cap\w+:\s0{16}$/gm).length, 5);
      assert.match(stdout, /^NoNewPrivs:\s1$/m);
    }
    assert.equal(await out('sh', 'hostname; id -un'), 'sandbox\nsandbox\n');
  });

  test("the environment has nothing of the host's", async () => {
    process.env.GLOVEBOX_TEST_SECRET = 'hunter2';
    const expected = {
      PATH: '/.glovebox/bin:/usr/local/bin:/usr/bin:/bin',
      HOME: '/home/sandbox',
      LANG: 'C.UTF-8',
      A: 'b',
    };
    const python = 'import json, os; print(json.dumps(dict(os.environ)))';
    assert.deepEqual(JSON.parse(await out('python3', python, { env: { A: 'b' } })), expected);
    const node = await out('node', 'console.log(Object.keys(process.env).sort().join())', { env: { A: 'b' } });
    assert.equal(node, 'A,HOME,LANG,PATH\n');
    assert.doesNotMatch((await run('sh', 'cat /proc/*/environ')).stdout, /hunter2/);
  });

  test("the host's files are not there, by any road", async (t) => {
    const secret = `${scratchFolder(t)}/secret`;
    writeFileSync(secret, 'hunter2');
    const roads = `cat ${secret} /proc/*/root${secret} /proc/*/cwd${secret} /../..${secret}`;
    has(await run('sh', roads), { stdout: '' });
    const ours = import.meta.filename;
    has(
      await run('sh', `ls -d /etc/shadow /etc/ssl/private /etc/machine-id /sys/* /run/* ${ours} /proc/*/root${ours}`),
      { stdout: '' },
    );
  });

  test('only the scratch folders can be written', async () => {
    const code =
      'for at in / /usr /etc /dev /.glovebox /.glovebox/launcher /tmp /home "$HOME" /dev/shm; do touch $at/x && echo $at; done';
    has(await run('sh', code), { stdout: '/tmp\n/home\n/home/sandbox\n/dev/shm\n' });
  });

  test('a run sees no file, process or terminal of another', async () => {
    const seconds = markedSeconds();
    const first = await started(
      run,
      'python3',
      `
import os, subprocess
for folder in "/tmp", os.environ["HOME"], "/dev/shm": open(folder + "/left", "w").close()
terminal = os.openpty()
child = subprocess.Popen(["sleep", "${seconds}"])
print()
child.wait()`,
    );
    // Not what is mounted there: Node may lie in a checkout under /tmp or /home.
    const look =
      'find /tmp /home /dev/shm /dev/pts -xdev ! -type d -writable; cat /proc/*/cmdline | grep -c "sleep.30[0]"; :';
    assert.equal(await out('sh', look), '/tmp/main.sh\n/dev/pts/ptmx\n0\n');
    first.abort();
    await first.result;
    assert.equal(await out('sh', look), '/tmp/main.sh\n/dev/pts/ptmx\n0\n');
  });

  test('a program holds three descriptors and no more', async () => {
    const python = 'import os; print([fd for fd in range(1024) if os.path.exists(f"/proc/self/fd/{fd}")])';
    assert.equal(await out('python3', python), '[0, 1, 2]\n');
    assert.equal(await out('sh', 'exec python3 -c "$1"', { args: [python] }), '[0, 1, 2]\n');
  });

  test("the host's loopback is out of reach, and the program has its own", async (t) => {
    const server = createServer(() => assert.fail('The program connected')).listen(0, '127.0.0.1');
    t.after(() => server.close());
    await once(server, 'listening');
    const address = `("localhost", ${server.address().port})`;
    await assertRefusals([
      [`socket.socket().connect(${address})`, 'ECONNREFUSED'],
      [`(socket.create_server(${address}), socket.create_connection(${address}))`, 'allowed'],
    ]);
  });

  test('the filter refuses namespaces, tracing and exotic kernel code', async () => {
    const x64 = process.arch === 'x64';
    await assertRefusals([
      ['c(libc.unshare(0x10000000))', 'ENOSYS'],
      [`c(libc.syscall(${x64 ? 56 : 220}, 0x10000011, 0, 0, 0, 0))`, 'EPERM'],
      ['c(libc.syscall(435, 0, 0))', 'ENOSYS'],
      ['c(libc.mount(b"tmpfs", b"/tmp", b"tmpfs", 0, None))', 'ENOSYS'],
      ['c(libc.ptrace(0, 0, 0, 0))', 'ENOSYS'],
      ['c(libc.syscall(425, 0, 0))', 'ENOSYS'],
      ['os.memfd_create("m")', 'ENOSYS'],
      ['c(libc.shmget(0, 4096, 0o600))', 'ENOSYS'],
      ['socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET)', 'EAFNOSUPPORT'],
      ['socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 12)', 'EAFNOSUPPORT'],
      ['fcntl.ioctl(os.openpty()[1], termios.TIOCSTI, b"x")', 'EPERM'],
      ['os.chmod(__file__, 0o4755)', 'EPERM'],
      ['os.open("new", os.O_CREAT, 0o2755)', 'EPERM'],
      ['os.chmod(__file__, 0o755)', 'allowed'],
    ]);
  });

  test('open() is refused a set-ID mode only when it makes a file', async () => {
    const code = `
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
int opens(char *path, int flags) { return syscall(SYS_openat, AT_FDCWD, path, flags, 04755) >= 0; }
int main() { printf("%d%d%d", opens("main", O_RDONLY), opens("new", O_CREAT), opens(".", O_TMPFILE | O_RDWR)); }`;
    assert.equal(await out('c', code), '100');
  });

  test('the supervisor cannot be signalled, read, starved or slowed', async () => {
    const supervisor =
      'parent = open("/proc/self/stat").read().split()[3]\nfor number in range(1, 32): os.kill(1, number)';
    await assertRefusals(
      [
        ['open(f"/proc/{parent}/mem", "rb")', 'EACCES'],
        ['os.readlink(f"/proc/{parent}/fd/3")', 'EACCES'],
        ['resource.prlimit(1, resource.RLIMIT_NOFILE, (0, 0))', 'EPERM'],
        ['os.setpriority(os.PRIO_PROCESS, 1, 19)', 'EPERM'],
        ['os.sched_setaffinity(1, {0})', 'EPERM'],
      ],
      supervisor,
    );
  });

  test('probes that overlap each get a whole answer of their own', async () => {
    const [first, second] = await Promise.all([sandbox.probe(), sandbox.probe()]);
    assert.deepEqual(first, second);
    first.layers.programs.length = 0;
    assert.ok(second.layers.programs.includes('seccomp'));
  });

  test('probe reports what it saw from inside', async () => {
    const probe = await sandbox.probe();
    has(probe, { backend, binPath: `/usr/bin/${backend}` });
    for (const layer of ['namespaces', 'no network', 'no capabilities', 'seccomp']) {
      assert.ok(probe.layers.programs.includes(layer), layer);
    }
    const available = probe.languages.filter((each) => each.kind === 'program' && each.available);
    assert.deepEqual(
      available.map(({ name }) => name),
      ['python3', 'node', 'bash', 'sh', 'c', 'cpp', 'java', 'go', 'rust', 'ruby', 'php', 'perl', 'lua'],
    );
  });
});
