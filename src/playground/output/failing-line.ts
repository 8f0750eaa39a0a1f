/**
 * Finds the line at which a run failed. A wrong line is worse than none, so only the report of what ended the run is
 * read, and never a warning that came before it.
 */
import { javascriptLanguage } from '@codemirror/lang-javascript';
import type { Result } from '../client.js';
import type { Source } from '../drafts.js';
import { isSnippet } from '../languages.js';

/** How much of a compiler's start, or of standard error's end, is read. */
const CHARS = 16_000;

interface Rule {
  /** The exit code that goes with this report, where the report could otherwise be a warning. */
  exitCode?: number;
  /** Its first group is the report. Without it, all of the text is. */
  report?: RegExp;
  /** A file and a line. The first that is in the author's own file counts. */
  place: RegExp;
}

const PLACE = /([\w$.]{1,200}):(\d+)/g;
const LAST_LINE = /(?:^|\n)(.+)\n?$/;
const SHELL_PLACE = /([\w.]{1,200}): (?:line )?(\d+): /g;
const PERL_PLACE = / at \S*?([\w.]+) line (\d+)/g;

const SHELL: Rule[] = [
  {
    exitCode: 127,
    report: /(?:^|\n)(.+: (?:command not found|not found|No such file or directory))\n$/,
    place: SHELL_PLACE,
  },
  { exitCode: 2, report: /^(.+: [Ss]yntax error.*)/m, place: SHELL_PLACE },
  { report: /(?:^|\n)(.+: (?:unbound variable|parameter not set))\n$/, place: SHELL_PLACE },
];
const ASSERTION: Rule[] = [{ exitCode: 134, report: /^(.+: Assertion .+ failed\.)$/m, place: PLACE }];

const AT_RUN_TIME = new Map<string, Rule[]>(
  Object.entries({
    // Node's report starts with the place and the text of the line that threw, and ends with its version.
    node: [{ report: /^(\S+:\d+\n.*\n\s*\^[\s\S]*\nNode\.js v\S+\n)/m, place: PLACE }],
    bash: SHELL,
    sh: SHELL,
    c: ASSERTION,
    cpp: ASSERTION,
    java: [{ report: /^Exception in thread "main" ([\s\S]*)/m, place: /\(([\w$.]+):(\d+)\)/g }],
    go: [{ report: /^goroutine \d+ \[.*\n([\s\S]*)/m, place: PLACE }],
    rust: [{ exitCode: 101, report: /^thread 'main'.* panicked at ([\s\S]*)/m, place: PLACE }],
    ruby: [{ exitCode: 1, place: /([\w.]{1,200}):(\d+):(?:in | syntax error)/g }],
    php: [{ exitCode: 255, report: /(?:Fatal|Parse) error: ([\s\S]*)/, place: /([\w.]{1,200})(?::| on line )(\d+)/g }],
    perl: [
      { exitCode: 255, report: /^((?:syntax error|Global symbol) .*)/m, place: PERL_PLACE },
      { exitCode: 255, report: LAST_LINE, place: PERL_PLACE },
    ],
    lua: [{ exitCode: 1, report: /^\S*lua[\d.]*: ([\s\S]*)/m, place: PLACE }],
  }),
);

/** GCC and javac, rustc, and Go, which has no warnings. */
const AT_COMPILE_TIME: Rule[] = [
  { place: /([\w$.]{1,200}):(\d+):(?:\d+:)? (?:fatal )?error/g },
  { place: /^error.*\n *--> \S*?([\w.]+):(\d+)/gm },
  { place: /(\w{1,200}\.go):(\d+):\d+: /g },
];

function byRules(rules: Rule[], text: string, { exitCode }: Result, isOwn: (file: string) => boolean) {
  for (const rule of rules) {
    if (rule.exitCode !== undefined && rule.exitCode !== exitCode) continue;
    const report = rule.report ? (rule.report.exec(text)?.[1] ?? '') : text;
    const found = [...report.matchAll(rule.place)].find(([, file = '']) => isOwn(file));
    if (found) return Number(found[2]);
  }
  return undefined;
}

/** A traceback starts in the code that was run, and ends in the innermost call. An earlier cell's lines do not count. */
function inTraceback(text: string): number | undefined {
  const last = text.split(/^Traceback \(most recent call last\):$/m).at(-1) as string;
  const frames = [...last.matchAll(/^[ |]*File "(<cell \d+>|\/.*\bmain\.py)", line (\d+)/gm)];
  const own = frames.findLast(([, file]) => file === frames[0]?.[1]);
  return own && Number(own[2]);
}

/** A thrown string has no stack. If one `throw` alone has that very text, that is the place. */
function ofThrownText(code: string, text: string): number | undefined {
  const starts: number[] = [];
  javascriptLanguage.parser.parse(code).iterate({
    enter({ name, from, to, node }) {
      if (name === 'String' && node.parent?.name === 'ThrowStatement' && code.slice(from + 1, to - 1) === text) {
        starts.push(from);
      }
    },
  });
  return starts.length === 1 ? code.slice(0, starts[0]).split('\n').length : undefined;
}

/** `filename` is the name that the code ran under. */
export function failingLine(result: Result, { language, code }: Source, filename: string): number | undefined {
  const { status, exception, compile, stderr = '', exitCode } = result;
  if (status !== 'error') return undefined;
  if (isSnippet(language)) {
    const line = new RegExp(`^ +at .*\\b${filename}:(\\d+)`, 'm').exec(exception?.stack ?? '')?.[1];
    return line ? Number(line) : exception && ofThrownText(code, exception.message);
  }
  // A session puts a dot before the source's name, and Java's is named after its class.
  const types = [...code.matchAll(/\b(?:class|enum|interface|record)\s+([\w$]+)/g)].map(([, name]) => `${name}.java`);
  const isOwn = (file: string): boolean => [filename, `.${filename}`, ...types].includes(file);
  if (compile?.success === false) return byRules(AT_COMPILE_TIME, compile.stderr.slice(0, CHARS), result, isOwn);
  if (!filename.endsWith('.py')) return byRules(AT_RUN_TIME.get(language) ?? [], stderr.slice(-CHARS), result, isOwn);
  // A cell says whether an exception ended it. A program can only be taken at its last traceback.
  if ('displays' in result) return exception && inTraceback(exception.stack);
  return exitCode === 1 ? inTraceback(stderr.slice(-CHARS)) : undefined;
}
