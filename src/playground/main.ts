/** Wires the page's controls to the editor, the service and the output. */
import { Client, type Language, NeedsKey } from './client.js';
import { byId } from './dom.js';
import { Editor } from './editor.js';
import { EXAMPLES } from './examples.js';
import { FILENAME, failingLine } from './failing-line.js';
import { IMAGE_GLOBS, Output } from './output.js';
import { themeToggle } from './theme.js';

const LABELS: Record<string, string> = {
  javascript: 'JavaScript',
  typescript: 'TypeScript',
  node: 'Node.js',
  python3: 'Python',
  bash: 'Bash',
  c: 'C',
  cpp: 'C++',
};
const KINDS = {
  snippet: { where: 'Runs in an isolate', input: 'Params', note: 'JSON, given to the code as params' },
  program: { where: 'Runs in a Linux jail', input: 'Stdin', note: 'Text that the program reads' },
};
const SHORTCUT = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘+Enter' : 'Ctrl+Enter';

const client = new Client();
const editor = new Editor(byId('editor'));
const output = new Output();
const languageMenu = byId<HTMLSelectElement>('language');
const exampleMenu = byId<HTMLSelectElement>('example');
const input = byId<HTMLTextAreaElement>('input');
const stopButton = byId<HTMLButtonElement>('stop');

let languages: Language[] = [];
let language: Language | undefined;
let running: AbortController | undefined;
/** What was typed in each language, kept while another is shown. */
const drafts = new Map<string, { code: string; input: string; example: number }>();

function setRunning(controller: AbortController | undefined): void {
  running?.abort();
  running = controller;
  // A disabled button would drop the focus.
  if (!controller && document.activeElement === stopButton) byId('run').focus();
  stopButton.disabled = !controller;
}

function reset(shown: Language): void {
  setRunning(undefined);
  output.clear(shown);
  output.status('Ready', `Press ${SHORTCUT} to run.`);
}

function showLanguage(): void {
  if (language)
    drafts.set(language.name, { code: editor.code, input: input.value, example: exampleMenu.selectedIndex });
  language = languages[languageMenu.selectedIndex];
  if (!language) return;
  const examples = EXAMPLES[language.name] ?? [];
  const draft = drafts.get(language.name) ?? { code: '', input: '', example: 0, ...examples[0] };
  exampleMenu.replaceChildren(...examples.map(({ title }) => new Option(title)));
  exampleMenu.selectedIndex = draft.example;
  editor.open(draft.code, language.name);
  input.value = draft.input;
  const kind = KINDS[language.kind];
  byId('where').textContent = kind.where;
  byId('input-label').textContent = kind.input;
  byId('input-note').textContent = kind.note;
  reset(language);
}

function showExample(): void {
  const example = language && EXAMPLES[language.name]?.[exampleMenu.selectedIndex];
  if (!language || !example) return;
  editor.replace(example.code);
  input.value = example.input ?? '';
  reset(language);
}

function requestBody({ name, kind }: Language, code: string): string {
  if (kind === 'program') return JSON.stringify({ lang: name, code, stdin: input.value, collect: IMAGE_GLOBS });
  let params: unknown;
  try {
    params = JSON.parse(input.value.trim() || '{}');
  } catch (error) {
    throw new Error(`Params are not JSON: ${(error as Error).message}`);
  }
  return JSON.stringify({ lang: name, code, params, filename: FILENAME });
}

function showRefusal(error: unknown): void {
  output.status('Not run', (error as Error).message, 'bad');
  if (!(error instanceof NeedsKey)) return;
  byId('key-form').hidden = false;
  byId('key').focus();
}

async function run(): Promise<void> {
  if (!language) return;
  const controller = new AbortController();
  const { code } = editor;
  setRunning(controller);
  editor.mark(undefined);
  output.clear(language);
  output.status('Running', '');
  try {
    const result = await client.run(requestBody(language, code), controller.signal, (kind, text) =>
      output.write(kind, text),
    );
    const line = failingLine(result);
    output.result(result, language, line);
    if (editor.code === code) editor.mark(line);
  } catch (error) {
    if (controller.signal.aborted) return;
    showRefusal(error);
  }
  setRunning(undefined);
}

async function start(): Promise<void> {
  try {
    languages = await client.languages();
  } catch (error) {
    return showRefusal(error);
  }
  const options = languages.map(({ name, available }) => {
    const option = new Option((LABELS[name] ?? name) + (available ? '' : ' (not on this machine)'), name);
    option.disabled = !available;
    option.selected = name === language?.name;
    return option;
  });
  languageMenu.replaceChildren(...options);
  byId('key-form').hidden = true;
  byId<HTMLButtonElement>('run').disabled = false;
  showLanguage();
}

languageMenu.addEventListener('change', showLanguage);
exampleMenu.addEventListener('change', showExample);
byId('run').addEventListener('click', run);
stopButton.addEventListener('click', () => {
  setRunning(undefined);
  output.status('Stopped', '');
});
byId('key-form').addEventListener('submit', async (event) => {
  event.preventDefault();
  client.key = byId<HTMLInputElement>('key').value.trim();
  await start();
  if (byId('key-form').hidden) byId('run').focus();
});
// It is caught on the way down, since the editor would take the same keys for a new line.
document.addEventListener(
  'keydown',
  (event) => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    run();
  },
  { capture: true },
);
byId('shortcut').textContent = SHORTCUT;
themeToggle(byId('theme'));
start();
