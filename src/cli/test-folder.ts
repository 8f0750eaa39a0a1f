/** Finds the cases in a folder of tests, by the names that people give such files. */
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type JudgeCase, languageOfFile } from '../index.js';
import { readInput } from './read-input.js';

type Side = 'input' | 'answer';

/** The words that say which side a file is, as its extension, in its name, or as its folder's name. */
const SIDES: [Side, RegExp][] = [
  ['input', /^(i|in|inp|inputs?)$/],
  ['answer', /^(a|o|ok|out|outputs?|ans|answers?|exp|expected|sol)$/],
];
/** `a.in` and `a.out` are a case called `a`, so a single letter counts only as an extension, or as in `I.4` and `O.4`. */
function sideOf(word: string, before = '', after = ''): Side | undefined {
  const counts = word.length > 1 || before.endsWith('.') || (word !== 'a' && /^\.?\d+$/.test(after));
  return counts ? SIDES.find(([, pattern]) => pattern.test(word))?.[0] : undefined;
}

/** Sources, and what archivers and editors leave behind. */
const isLitter = (path: string): boolean => /(^|\/)(\.|__MACOSX\/)|~$/.test(path) || languageOfFile(path) !== undefined;

const natural = new Intl.Collator('en', { numeric: true }).compare;

interface TestFile {
  path: string;
  side: Side | undefined;
  /** The path without the words that tell the side. The two files of a case have the same one, but for letter case. */
  name: string;
}

/** The last word that names a side decides, so `input/1.out` is an answer. */
function classify(path: string): TestFile {
  // Windows hides the extension that Notepad adds, so `1.in` is often `1.in.txt`.
  const parts = path.replace(/\.txt$/i, '').split(/(\p{Lu}?\p{Ll}+|\p{L}+)/u);
  const sides = parts.map((part, at) => sideOf(part.toLowerCase(), parts[at - 1], parts[at + 1]));
  const name = parts
    .filter((_part, at) => !sides[at])
    .join('')
    .split('/')
    .map((folder) => folder.replace(/^[-_. ]+|[-_. ]+$/g, '').replace(/([-_. ])[-_. ]+/g, '$1'))
    .filter(Boolean)
    .join('/');
  return { path, side: sides.findLast(Boolean), name };
}

export interface TestFolder {
  pairs: { name: string; input: string; answer: string | undefined }[];
  /** Inputs with no answer where one is needed, and answers with no input. */
  unpaired: string[];
}

/** Paths are relative to the folder. It throws if two files claim the same place in a case. */
export function pairFiles(paths: string[], needsAnswers: boolean): TestFolder {
  const files = paths.filter((path) => !isLitter(path)).map(classify);
  const byName = new Map<string, TestFile[]>();
  for (const file of files) {
    const key = file.name.toLowerCase().normalize();
    byName.set(key, [...(byName.get(key) ?? []), file]);
  }
  const folder: TestFolder = { pairs: [], unpaired: [] };
  for (const group of byName.values()) {
    const [inputs, answers, plain] = (['input', 'answer', undefined] as const).map((side) =>
      group.filter((file) => file.side === side),
    ) as [TestFile[], TestFile[], TestFile[]];
    // Polygon calls an input `01` and its answer `01.a`. Any other file that names no side is no test.
    if (inputs.length === 0) inputs.push(...plain.filter(({ name }) => answers.length > 0 || /(^|\/)\d+$/.test(name)));
    const twins = [inputs, answers].find((side) => side.length > 1);
    if (twins) {
      const names = twins
        .map(({ path }) => JSON.stringify(path))
        .sort()
        .join(' and ');
      throw new Error(
        `${names} are both the ${twins === inputs ? 'input' : 'answer'} of one case. Remove or rename one.`,
      );
    }
    const [input, answer] = [inputs[0], answers[0]];
    if (input && (answer || !needsAnswers))
      folder.pairs.push({ name: input.name || input.path, input: input.path, answer: answer?.path });
    else folder.unpaired.push(...[input, answer].flatMap((file) => file?.path ?? []));
  }
  folder.pairs.sort((a, b) => natural(a.name, b.name));
  folder.unpaired.sort(natural);
  return folder;
}

export function listFiles(folder: string): string[] {
  const found = statSync(folder, { throwIfNoEntry: false });
  if (!found?.isDirectory())
    throw new Error(
      `Cannot read ${JSON.stringify(folder)}: ${found ? 'it is not a folder' : 'there is no such folder'}`,
    );
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  // A link that leads nowhere is kept, so that reading it says what is wrong.
  return paths.filter((path) => !statSync(join(folder, path), { throwIfNoEntry: false })?.isDirectory());
}

/** A solution expects the line ends of the system that it runs on, and no byte order mark. Binary data stays as it is. */
async function readTest(path: string): Promise<Buffer> {
  const bytes = await readInput(path);
  if (/^(fffe|feff)/.test(bytes.toString('hex', 0, 2))) {
    throw new Error(`Cannot read ${JSON.stringify(path)}: it is UTF-16 text. Save it as UTF-8.`);
  }
  if (bytes.includes(0)) return bytes;
  const text = bytes.subarray(bytes.toString('hex', 0, 3) === 'efbbbf' ? 3 : 0);
  return text.includes('\r') ? Buffer.from(text.toString('latin1').replace(/\r{0,2}\n|\r/g, '\n'), 'latin1') : text;
}

export async function readCases(folder: string, { pairs }: TestFolder): Promise<JudgeCase[]> {
  const read = (path: string): Promise<Buffer> => readTest(join(folder, path));
  const cases: JudgeCase[] = [];
  for (const { name, input, answer } of pairs) {
    cases.push({ name, stdin: await read(input), expected: answer === undefined ? undefined : await read(answer) });
  }
  return cases;
}
