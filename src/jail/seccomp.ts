/** Compiles the table of system calls to a classic BPF program, as seccomp(2) takes it. */
import { type Condition, type FilterAction, SYSCALLS, type SyscallRow } from './syscalls.js';

type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];

const [LOAD, AND, JUMP, JUMP_IF_EQUAL, JUMP_IF_ABOVE, JUMP_IF_AT_LEAST, RETURN] = [
  0x20, 0x54, 0x05, 0x15, 0x25, 0x35, 0x06,
];
/** Offsets in struct seccomp_data. Both architectures are little-endian. */
const [NUMBER_AT, ARCH_AT, ARGS_AT] = [0, 4, 16];
const KILL_PROCESS = 0x80000000;
const ERRNO = 0x00050000;

const ACTIONS = new Map<FilterAction, number>([
  ['allow', 0x7fff0000],
  ['report', 0x7fc00000],
  ['pretend', ERRNO],
  ['EPERM', ERRNO + 1],
  ['ENOMEM', ERRNO + 12],
  ['ENOSYS', ERRNO + 38],
  ['ENOTSUP', ERRNO + 95],
  ['EAFNOSUPPORT', ERRNO + 97],
]);

const ARCHITECTURES = new Map([
  ['x64', { column: 1, auditId: 0xc000003e }],
  ['arm64', { column: 2, auditId: 0xc00000b7 }],
]);

export const hasFilter = (arch: string): boolean => ARCHITECTURES.has(arch);

/** The calls of a row that this architecture has. */
export function syscallNumbers(calls: string, arch: string): Array<[name: string, number: number]> {
  const column = ARCHITECTURES.get(arch)?.column as number;
  return calls
    .trim()
    .split(/\s+/)
    .map((call) => call.split(':'))
    .filter((parts) => parts[column] !== '-')
    .map((parts) => [parts[0] as string, Number(parts[column])]);
}

const decide = (verdict: FilterAction): Instruction[] => [[RETURN, 0, 0, ACTIONS.get(verdict) as number]];

/** Runs `body` if the condition holds, and otherwise jumps past it. */
function guard(body: Instruction[], { arg, high, mask, is, isNot, above }: Condition): Instruction[] {
  const values = is ?? isNot ?? [];
  const tests = values.map((value, index): Instruction => {
    const left = values.length - 1 - index;
    return is
      ? [JUMP_IF_EQUAL, left, left === 0 ? body.length : 0, value]
      : [JUMP_IF_EQUAL, left + body.length, 0, value];
  });
  if (above !== undefined) tests.push([JUMP_IF_ABOVE, 0, body.length, above]);
  const masking: Instruction[] = mask === undefined ? [] : [[AND, 0, 0, mask]];
  return [[LOAD, 0, 0, ARGS_AT + 8 * arg + (high ? 4 : 0)], ...masking, ...tests, ...body];
}

/** A run of call numbers, from `first` up to the next range's, that are all decided by the same code. */
interface Range {
  first: number;
  code: Instruction[];
}

function search(ranges: Range[]): Instruction[] {
  if (ranges.length === 1) return (ranges[0] as Range).code;
  const middle = ranges.length >> 1;
  const { first } = ranges[middle] as Range;
  const lower = search(ranges.slice(0, middle));
  // A conditional jump reaches 255 instructions at most.
  const branch: Instruction[] =
    lower.length < 256
      ? [[JUMP_IF_AT_LEAST, lower.length, 0, first]]
      : [
          [JUMP_IF_AT_LEAST, 0, 1, first],
          [JUMP, 0, 0, lower.length],
        ];
  return branch.concat(lower, search(ranges.slice(middle)));
}

/** `hasListener` says that a program's supervisor will answer the filter's reports. */
export const seccompFilter = (arch: string, isProgram: boolean, hasListener = isProgram): Buffer =>
  compileRows(SYSCALLS, 'ENOSYS', arch, isProgram, hasListener);

/** A filter to install beside a program's own. It decides one row, and leaves all other calls to that one. */
export const extraFilter = (arch: string, row: SyscallRow): Buffer => compileRows([row], 'allow', arch, true, false);

function compileRows(
  rows: SyscallRow[],
  others: FilterAction,
  arch: string,
  isProgram: boolean,
  hasListener: boolean,
): Buffer {
  const [allow, unknown] = [decide('allow'), decide(others)];
  const compile = ({ except = [] }: SyscallRow): Instruction[] => {
    const exceptions = except
      .filter(({ isForPrograms }) => isProgram || !isForPrograms)
      .map(({ when, verdict, unreported = verdict }) => ({ when, verdict: hasListener ? verdict : unreported }));
    if (exceptions.length === 0) return allow;
    return [...exceptions.flatMap(({ when, verdict }) => when.reduceRight(guard, decide(verdict))), ...allow];
  };

  const byNumber: Instruction[][] = [];
  for (const row of rows) {
    const code = compile(row);
    for (const [, number] of syscallNumbers(row.calls, arch)) byNumber[number] = code;
  }
  // The last range is open-ended, and so takes in x32's numbers too.
  const ranges: Range[] = [];
  for (let first = 0; first <= byNumber.length; first++) {
    const code = byNumber[first] ?? unknown;
    if (code !== ranges.at(-1)?.code) ranges.push({ first, code });
  }

  const program: Instruction[] = [
    // Another ABI, such as int 0x80, numbers its calls differently.
    [LOAD, 0, 0, ARCH_AT],
    [JUMP_IF_EQUAL, 1, 0, ARCHITECTURES.get(arch)?.auditId as number],
    [RETURN, 0, 0, KILL_PROCESS],
    [LOAD, 0, 0, NUMBER_AT],
    ...search(ranges),
  ];
  const words = new Uint32Array(program.length * 2);
  program.forEach((instruction, index) => {
    words[2 * index] = instruction[0] | (instruction[1] << 16) | (instruction[2] << 24);
    words[2 * index + 1] = instruction[3];
  });
  return Buffer.from(words.buffer);
}
