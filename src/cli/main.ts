#!/usr/bin/env node
import { subscribe } from 'node:diagnostics_channel';
import { USAGE_ERROR } from './exit-codes.js';
import { inert } from './terminal.js';

const HELP = `Usage: glovebox COMMAND [options]

Runs other people's code safely.

  run      run a snippet or a program
  judge    run a solution on a folder of tests
  doctor   show what works on this machine, and how to fix the rest
  serve    run code for HTTP clients, with a playground
  worker   run the jobs that "serve --redis" accepts
  mcp      give an agent a code-running tool over stdio

Examples:
  glovebox run -e '6 * 7'
  glovebox run rule.js --params '{"amount": 120}'
  glovebox run script.py --timeout 2000
  glovebox judge solution.cpp tests/

"glovebox COMMAND --help" lists a command's options.`;

type Command = { default(args: string[]): Promise<number> };

async function steady(): Promise<void> {
  (await import('./steady-heap.js')).steadyHeap();
}

/** Each loads only when it is the one chosen. */
const COMMANDS = new Map<string, () => Promise<Command>>([
  ['run', () => import('./run.js')],
  ['judge', () => import('./judge.js')],
  ['doctor', () => import('./doctor.js')],
  ['serve', () => steady().then(() => import('./serve.js'))],
  ['worker', () => steady().then(() => import('./worker.js'))],
  ['mcp', () => import('./mcp.js')],
]);

async function main([name, ...args]: string[]): Promise<number> {
  if (name === '--version' || name === '-v') {
    console.log((await import('../service/version.js')).VERSION);
    return 0;
  }
  if (name === 'help' && args[0]) return main([args[0], '--help']);
  if (name === '--help' || name === '-h' || name === 'help') {
    console.log(HELP);
    return 0;
  }
  if (name === undefined) {
    console.error(HELP);
    return USAGE_ERROR;
  }
  const load = COMMANDS.get(name);
  if (!load) throw new Error(`There is no command "${name}". The commands are: ${[...COMMANDS.keys()].join(', ')}`);
  return (await load()).default(args);
}

// A reader that has had enough, such as `head`, is no error. Workers end with this process.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

// The notice is shown only on a terminal: a script may take all of standard error for the program's own.
subscribe('glovebox:shared-build', (build) => {
  const { lang } = build as { lang: string };
  if (process.stderr.isTTY) console.error(`glovebox: building ${lang}'s libraries for later runs. This is done once.`);
});

try {
  process.exitCode = await main(process.argv.slice(2));
} catch (error) {
  console.error(`glovebox: ${inert((error as Error).message)}`);
  process.exitCode = USAGE_ERROR;
}
