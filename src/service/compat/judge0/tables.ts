/** The numbers by which Judge0 1.13.1 names languages and statuses. */
import type { Language, Policy } from '../../policy.js';
import { rowOf, versionOf } from '../program.js';

export const VERSION = '1.13.1';

/** A program that is a zip of files, with a `run` script and perhaps a `compile` script. */
export const MULTI_FILE = 89;

/** Judge0 has an id for each version of a compiler. Here they all lead to the one that is installed. */
const LANGUAGES: [lang: string, title: string, tool: string, ids: number[]][] = [
  ['bash', 'Bash', '', [46]],
  ['c', 'C', 'GCC ', [48, 49, 50, 75]],
  ['cpp', 'C++', 'GCC ', [52, 53, 54, 76]],
  ['go', 'Go', '', [60]],
  ['java', 'Java', 'OpenJDK ', [62]],
  ['node', 'JavaScript', 'Node.js ', [63]],
  ['lua', 'Lua', '', [64]],
  ['bash', 'Multi-file program', '', [MULTI_FILE]],
  ['perl', 'Perl', '', [85]],
  ['php', 'PHP', '', [68]],
  ['python3', 'Python', '', [71]],
  ['ruby', 'Ruby', '', [72]],
  ['rust', 'Rust', '', [73]],
  ['typescript', 'TypeScript', 'Node.js ', [74]],
];

export interface Judge0Language {
  id: number;
  name: string;
  lang: string;
  row: Language;
}

/** Those that work here, with the tenant's limits. */
export const languagesOf = (policy: Policy, tenant: string | undefined): Judge0Language[] =>
  LANGUAGES.flatMap(([lang, title, tool, ids]) => {
    const row = rowOf(policy, lang, tenant);
    if (!row) return [];
    return ids.map((id) => ({
      id,
      name: id === MULTI_FILE ? title : `${title} (${tool}${versionOf(row)})`,
      lang,
      row,
    }));
  });

export const Status = {
  inQueue: 1,
  processing: 2,
  accepted: 3,
  wrongAnswer: 4,
  timeLimit: 5,
  compileError: 6,
  SIGSEGV: 7,
  SIGXFSZ: 8,
  SIGFPE: 9,
  SIGABRT: 10,
  nonZeroExit: 11,
  otherSignal: 12,
  internalError: 13,
} as const;

export const STATUSES = [
  'In Queue',
  'Processing',
  'Accepted',
  'Wrong Answer',
  'Time Limit Exceeded',
  'Compilation Error',
  ...['SIGSEGV', 'SIGXFSZ', 'SIGFPE', 'SIGABRT', 'NZEC', 'Other'].map((cause) => `Runtime Error (${cause})`),
  'Internal Error',
  'Exec Format Error',
].map((description, index) => ({ id: index + 1, description }));
