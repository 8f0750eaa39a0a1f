/** Wires the page's controls to the editor, the service and the output. */
import { AddedFiles } from './added-files.js';
import { Client, type Language, needsKey, Outage } from './client.js';
import { Connection } from './connection.js';
import { byId } from './dom.js';
import { type Job, parseInput, runOnce } from './job.js';
import { isSnippet, labelOf } from './languages.js';
import { failingLine } from './output/failing-line.js';
import { OutputPanel } from './output/panel.js';
import { Sessions } from './session.js';
import { tabStore } from './storage.js';
import { themeToggle } from './theme.js';
import { Workspace } from './workspace.js';

const SHORTCUT = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘+Enter' : 'Ctrl+Enter';

const stopButton = byId<HTMLButtonElement>('stop');
const keepState = byId<HTMLInputElement>('keep-state');

const client = new Client();
const output = new OutputPanel();
const addedFiles = new AddedFiles();
const sessions = new Sessions(client, (text) => output.notice(text));
const workspace = new Workspace((example) => {
  if (example?.keepsState) setKeepState(true);
  reset();
});
const connection = new Connection(client, (before) => {
  workspace.offer(connection.languages);
  // After an outage, the output of the run that it cut short stays.
  if (before === 'needs key' && !running) reset();
  else showTerms();
});

/** Aborts the run in hand. */
let running: AbortController | undefined;

const currentLanguage = (): Language | undefined =>
  connection.languages.find(({ name, available }) => available && name === workspace.source.language);

function setRunning(controller: AbortController | undefined): void {
  running?.abort();
  running = controller;
  // A disabled button would drop the focus.
  if (!controller && document.activeElement === stopButton) byId('run').focus();
  stopButton.disabled = !controller;
}

/** Shows where the chosen language runs, and within what limits. */
function showTerms(): void {
  const isProgram = !isSnippet(workspace.source.language);
  const language = currentLanguage();
  const place = isProgram ? 'in a Linux jail' : 'in an isolate';
  byId('where').textContent = `Runs ${keepState.checked && language?.packages ? 'as a notebook cell' : place}`;
  addedFiles.show(isProgram, language?.limits);
  output.meters(language?.limits);
}

function reset(): void {
  setRunning(undefined);
  output.clear();
  output.status('Ready', matchMedia('(hover: none)').matches ? 'Tap Run.' : `Press ${SHORTCUT} to run.`);
  showTerms();
}

function setKeepState(isOn: boolean): void {
  keepState.checked = isOn;
  tabStore.write('keepState', isOn);
  if (!isOn) sessions.close();
}

async function perform(signal: AbortSignal): Promise<void> {
  const { source } = workspace;
  const language = currentLanguage();
  if (!language) throw new Error(`This service cannot run ${labelOf(source.language)}`);
  const job: Job = {
    language,
    code: source.code,
    input: parseInput(language, source.input),
    files: await addedFiles.all(),
    signal,
    onOutput: (kind, text) => signal.aborted || output.write(kind, text),
  };
  const session = keepState.checked ? sessions.of(language) : undefined;
  const outcome = await (session?.run(job) ?? runOnce(client, job)).catch((error) => {
    if (signal.aborted) void session?.check(language);
    throw error;
  });
  if (!['ok', 'error'].includes(outcome.result.status)) await session?.check(language);
  const line = failingLine(outcome.result, source, outcome.filename);
  await output.finish(outcome, line, signal);
  output.meters(language.limits, outcome.result);
  if (workspace.editor.code === source.code) workspace.editor.mark(line);
}

/** The code may have done things before an outage, so only the user runs it again. */
function showFailure(error: Error): void {
  output.flush();
  if (error instanceof Outage) output.status('No result', `${error.message}. The code may have run.`, 'bad');
  else output.status('Not run', error.message, 'bad');
  if (error instanceof Outage || needsKey(error)) connection.lost(error);
}

async function run(): Promise<void> {
  const controller = new AbortController();
  const { signal } = controller;
  setRunning(controller);
  workspace.editor.mark(undefined);
  output.clear();
  output.meters(currentLanguage()?.limits);
  output.status('Running', '');
  output.reveal();
  await connection.ready().then(
    () => perform(signal).catch((error) => signal.aborted || showFailure(error)),
    (error) => signal.aborted || output.status('Not run', error.message, 'bad'),
  );
  if (!signal.aborted) setRunning(undefined);
}

function stop(): void {
  if (!running) return;
  setRunning(undefined);
  output.flush();
  output.status('Stopped', '');
}

byId('run').addEventListener('click', run);
stopButton.addEventListener('click', stop);
keepState.addEventListener('change', () => {
  stop();
  setKeepState(keepState.checked);
  showTerms();
});
// It is caught on the way down, since the editor would take the same keys for a new line.
document.addEventListener(
  'keydown',
  (event) => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) run();
  },
  { capture: true },
);
byId('shortcut').textContent = SHORTCUT;
themeToggle(byId('theme'));
keepState.checked = tabStore.read('keepState') === true;
reset();
