// Follows each docs/guide-*.md from top to bottom in an empty folder, as a reader would. A fenced block is one of:
//
// - a file, if the paragraph before it ends with "as `NAME`:";
// - `sh`: commands that must succeed;
// - `console`: `$ command` lines, each followed by all that it prints. `...` stands for any text in a line, or, alone
//   on a line, for any lines;
// - code that cannot run here, after the comment `<!-- not run: the reason -->`.
import { equal, fail, match, ok } from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const INSTALL = /^npm install git\+file:\/\/\/path\/to\/glovebox\b(.*)$/m;

/** Runs bash in the folder, and gives stdout and stderr in the order in which they were written. */
function bash(folder, commands, flags = []) {
  const { status, stdout, error } = spawnSync('bash', [...flags, '-c', `exec 2>&1\n${commands}`], {
    cwd: folder,
    env: {
      ...process.env,
      PATH: dirname(process.execPath) + delimiter + process.env.PATH,
      NODE_TEST_CONTEXT: undefined,
      FORCE_COLOR: undefined,
      npm_config_loglevel: 'error',
      npm_config_update_notifier: 'false',
    },
    encoding: 'utf8',
    timeout: 120_000,
  });
  equal(status, 0, `${commands}\n${error ?? ''}${stdout}`);
  return stdout;
}

/** Links this checkout in place of an installed Glovebox. test/packaging covers the install itself. */
function linkGlovebox(folder) {
  const command = `#!/bin/sh\nexec node "${join(root, 'dist/cli/main.js')}" "$@"\n`;
  mkdirSync(join(folder, 'node_modules/.bin'), { recursive: true });
  rmSync(join(folder, 'node_modules/glovebox'), { force: true });
  symlinkSync(root, join(folder, 'node_modules/glovebox'));
  writeFileSync(join(folder, 'node_modules/.bin/glovebox'), command, { mode: 0o755 });
}

function runSetup(folder, commands) {
  const [before, packages, after] = commands.split(INSTALL);
  bash(folder, before, ['-e']);
  if (packages === undefined) return;
  if (packages.trim()) bash(folder, `npm install --ignore-scripts --prefer-offline --no-audit --no-fund ${packages}`);
  linkGlovebox(folder);
  bash(folder, after, ['-e']);
}

const trimLines = (text) => text.replace(/[ \t]+$/gm, '').trimEnd();

function patternOf(expected) {
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const line = (text) => (text === '...' ? '(?:.*\\n)*' : `${text.split('...').map(literal).join('.*')}\\n`);
  return new RegExp(`^${trimLines(expected).split('\n').map(line).join('')}$`);
}

function runTranscript(folder, transcript) {
  const [beforeFirst, ...steps] = transcript.split(/^\$ /m);
  equal(beforeFirst, '', 'A console block starts with "$ "');
  for (const step of steps) {
    const [command, ...expected] = step.split('\n');
    const printed = `${trimLines(bash(folder, command))}\n`;
    match(printed, patternOf(expected.join('\n')), `$ ${step}\nBut it printed:\n${printed}`);
  }
}

const guides = readdirSync(join(root, 'docs')).filter((name) => /^guide-.*\.md$/.test(name));

test('there are guides to follow', () => ok(guides.length > 0));

for (const guide of guides) {
  test(`${guide} works from an empty folder`, (t) => {
    const folder = mkdtempSync(join(tmpdir(), 'glovebox-guide-'));
    t.after(() => rmSync(folder, { recursive: true, force: true }));
    const page = readFileSync(join(root, 'docs', guide), 'utf8');
    let transcripts = 0;
    for (const { 1: language, 2: text, index } of page.matchAll(/^```(\S*)\n(.*?)^```$/gms)) {
      const lead = page.slice(0, index).trimEnd();
      const file = /\bas\s+`([^`]+)`:$/.exec(lead)?.[1];
      if (/<!-- not run: .+ -->$/.test(lead)) continue;
      if (file) {
        mkdirSync(dirname(join(folder, file)), { recursive: true });
        writeFileSync(join(folder, file), text);
      } else if (language === 'sh') runSetup(folder, text);
      else if (language === 'console') {
        runTranscript(folder, text);
        transcripts++;
      } else fail(`This block is neither a file nor a command:\n${text}`);
    }
    ok(transcripts > 0, 'The guide shows no output to check');
  });
}

const REFERENCE_PAGES = ['api', 'engines', 'errors', 'install', 'libraries', 'migrating', 'modules', 'snippets'];

for (const name of REFERENCE_PAGES) {
  test(`the code that opens ${name}.md prints what its comments say`, () => {
    const [, code] = /^```js\n(.*?)^```$/ms.exec(readFileSync(join(root, `docs/${name}.md`), 'utf8'));
    const expected = [...code.matchAll(/^console\.log.* \/\/ (.*)$/gm)].map(([, line]) => `${line}\n`);
    ok(expected.length > 0);
    equal(
      execFileSync(process.execPath, ['--input-type=module', '-e', code], { cwd: root, encoding: 'utf8' }),
      expected.join(''),
    );
  });
}
