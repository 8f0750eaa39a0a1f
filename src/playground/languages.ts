/** What the page knows of the built-in languages. An operator's own language gets its name as a label, and no colours. */
import { cpp } from '@codemirror/lang-cpp';
import { javascript } from '@codemirror/lang-javascript';
import { python } from '@codemirror/lang-python';
import { indentUnit, StreamLanguage, type StringStream } from '@codemirror/language';
import { clike, java } from '@codemirror/legacy-modes/mode/clike';
import { go } from '@codemirror/legacy-modes/mode/go';
import { lua } from '@codemirror/legacy-modes/mode/lua';
import { perl } from '@codemirror/legacy-modes/mode/perl';
import { ruby } from '@codemirror/legacy-modes/mode/ruby';
import { rust } from '@codemirror/legacy-modes/mode/rust';
import { shell } from '@codemirror/legacy-modes/mode/shell';
import type { Extension } from '@codemirror/state';

const words = (text: string): Record<string, true> => Object.fromEntries(text.split(/\s+/).map((word) => [word, true]));

/** The legacy modes have no PHP, which is near enough to C for colours. */
const php = clike({
  name: 'php',
  keywords: words(`abstract and as break case catch class clone const continue declare default do echo else elseif enum
    exit extends final finally fn for foreach function global if implements include instanceof interface match
    namespace new or print private protected public readonly require require_once return static switch throw trait try
    use while xor yield`),
  types: words('array bool callable float int iterable mixed never object self string void'),
  atoms: words('true false null STDIN STDOUT STDERR PHP_EOL'),
  multiLineStrings: true,
  hooks: {
    $: (stream: StringStream) => stream.eatWhile(/\w/) && 'variableName.special',
    '<': (stream: StringStream) => (stream.match('?php') ? 'keyword' : false),
    '#': (stream: StringStream) => {
      stream.skipToEnd();
      return 'comment';
    },
  },
});

const fourSpaces = indentUnit.of('    ');

export const BUILT_IN = new Map<string, { label: string; file: string; syntax: Extension }>([
  ['javascript', { label: 'JavaScript', file: 'snippet.js', syntax: javascript() }],
  ['typescript', { label: 'TypeScript', file: 'snippet.ts', syntax: javascript({ typescript: true }) }],
  ['python3', { label: 'Python', file: 'main.py', syntax: [python(), fourSpaces] }],
  ['node', { label: 'Node.js', file: 'main.js', syntax: javascript() }],
  ['bash', { label: 'Bash', file: 'main.sh', syntax: StreamLanguage.define(shell) }],
  ['sh', { label: 'sh', file: 'main.sh', syntax: StreamLanguage.define(shell) }],
  ['c', { label: 'C', file: 'main.c', syntax: cpp() }],
  ['cpp', { label: 'C++', file: 'main.cpp', syntax: cpp() }],
  ['java', { label: 'Java', file: 'Main.java', syntax: [StreamLanguage.define(java), fourSpaces] }],
  ['go', { label: 'Go', file: 'main.go', syntax: [StreamLanguage.define(go), indentUnit.of('\t')] }],
  ['rust', { label: 'Rust', file: 'main.rs', syntax: [StreamLanguage.define(rust), fourSpaces] }],
  ['ruby', { label: 'Ruby', file: 'main.rb', syntax: StreamLanguage.define(ruby) }],
  ['php', { label: 'PHP', file: 'main.php', syntax: [StreamLanguage.define(php), fourSpaces] }],
  ['perl', { label: 'Perl', file: 'main.pl', syntax: [StreamLanguage.define(perl), fourSpaces] }],
  ['lua', { label: 'Lua', file: 'main.lua', syntax: StreamLanguage.define(lua) }],
]);

export const labelOf = (name: string): string => BUILT_IN.get(name)?.label ?? name;

/** An operator can add only program languages, so this needs no answer from the service. */
export const isSnippet = (name: string): boolean => name === 'javascript' || name === 'typescript';
