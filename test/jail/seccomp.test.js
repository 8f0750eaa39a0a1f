// The filter is run here by a small BPF interpreter, which also covers the architecture that this machine is not.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { seccompFilter, syscallNumbers } from '../../dist/jail/seccomp.js';
import { LAUNCHER_CALLS, SYSCALLS } from '../../dist/jail/syscalls.js';

const AUDIT_IDS = { x64: 0xc000003e, arm64: 0xc00000b7 };
const ERRNO = 0x50000;
const ACTIONS = {
  ...{ allow: 0x7fff0000, report: 0x7fc00000, pretend: ERRNO },
  ...{ EPERM: ERRNO + 1, ENOMEM: ERRNO + 12, ENOSYS: ERRNO + 38, ENOTSUP: ERRNO + 95, EAFNOSUPPORT: ERRNO + 97 },
};

function interpret(filter, auditId, number, args) {
  const data = [number, auditId, 0, 0, ...args.flat()];
  let register = 0;
  for (let at = 0; ; at += 8) {
    const [code, ifTrue, ifFalse, operand] = [
      filter.readUInt16LE(at),
      filter[at + 2],
      filter[at + 3],
      filter.readUInt32LE(at + 4),
    ];
    if (code === 0x06) return operand;
    if (code === 0x20) register = data[operand / 4];
    else if (code === 0x54) register = (register & operand) >>> 0;
    else if (code === 0x05) at += 8 * operand;
    else if (code === 0x15) at += 8 * (register === operand ? ifTrue : ifFalse);
    else if (code === 0x25) at += 8 * (register > operand ? ifTrue : ifFalse);
    else if (code === 0x35) at += 8 * (register >= operand ? ifTrue : ifFalse);
    else assert.fail(`Unknown instruction ${code}`);
  }
}

function byTheTable(row, args) {
  if (!row) return 'ENOSYS';
  const holds = ({ arg, high, mask = -1, is, isNot, above }) => {
    const value = (args[arg][high ? 1 : 0] & mask) >>> 0;
    return above === undefined ? (is ?? isNot).includes(value) === !!is : value > above;
  };
  return row.except?.find(({ when }) => when.every(holds))?.verdict ?? 'allow';
}

const telling = SYSCALLS.flatMap(({ except = [] }) => except.flatMap(({ when }) => when)).flatMap(
  ({ mask = 0, is = [], isNot = [], above = 0 }) => [mask, ...is, ...isNot, above, above + 1],
);
const word = fc.oneof({ arbitrary: fc.constantFrom(...telling), weight: 4 }, { arbitrary: fc.nat(), weight: 1 });
/** Its low and its high 32 bits. */
const argument = fc.tuple(word, word);

for (const [arch, auditId] of Object.entries(AUDIT_IDS)) {
  const filter = seccompFilter(arch, true);

  test(`the ${arch} filter decides every call as the table does`, () => {
    const pairs = SYSCALLS.flatMap((row) => syscallNumbers(row.calls, arch).map(([, number]) => [number, row]));
    const rows = new Map(pairs);
    assert.equal(rows.size, pairs.length);
    const numbers = [...Array(600).keys(), 0x40000000, 0x40000001, 0xffffffff];
    const agrees = (args) =>
      numbers.every(
        (number) => interpret(filter, auditId, number, args) === ACTIONS[byTheTable(rows.get(number), args)],
      );
    fc.assert(fc.property(fc.array(argument, { minLength: 6, maxLength: 6 }), agrees), { seed: 4, numRuns: 1000 });
  });

  test(`the ${arch} filter kills a call from another ABI`, () => {
    assert.equal(interpret(filter, 0x40000003, 1, []), 0x80000000);
  });
}

// arm64 has the generic table, which Linux's headers carry on every architecture.
const HEADERS = { arm64: 'asm-generic/unistd.h', ...(process.arch === 'x64' && { x64: 'asm/unistd_64.h' }) };

for (const [arch, header] of Object.entries(HEADERS)) {
  test(`the ${arch} numbers are those of the kernel's headers`, () => {
    const wanted = ['RENAMEAT', 'NEW_STAT', 'SET_GET_RLIMIT'].map((name) => `-D__ARCH_WANT_${name}`);
    const text = execFileSync('gcc', ['-E', '-dM', ...wanted, '-include', header, '-x', 'c', '/dev/null'], {
      encoding: 'utf8',
    });
    const defined = new Map([...text.matchAll(/#define (__NR\w+) (\w+)/g)].map(([, name, value]) => [name, value]));
    const all = [LAUNCHER_CALLS, ...SYSCALLS.map(({ calls }) => calls)].join(' ');
    for (const [name, number] of syscallNumbers(all, arch)) {
      const value = defined.get(`__NR_${name}`);
      // fchmodat2 is newer than some distributions' headers.
      if (value !== undefined || name !== 'fchmodat2') assert.equal(number, Number(defined.get(value) ?? value), name);
    }
  });
}
