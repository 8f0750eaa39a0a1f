// What the set-up scripts share.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
/** The ignored folder that holds downloaded programs. */
export const tools = join(root, '.tools');

/** Runs a set-up step. Its output goes to stderr, so that stdout is the user's command's alone. */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { stdio: ['ignore', 2, 2], ...options });
  if (status === 0) return;
  console.error(`Failed: ${command} ${args.join(' ')}${error ? ` (${error.message})` : ''}`);
  process.exit(status || 1);
}

export const succeeds = (command, args) => spawnSync(command, args, { stdio: 'ignore' }).status === 0;

export function prependPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH;
}

/** Installs a folder's locked packages, unless that was done for this lock file and this Node. */
export function installPackages(folder) {
  const stampFile = join(folder, 'node_modules/.installed');
  // npm leaves out isolated-vm on a Node that is too old for it, so the version is part of the stamp.
  const stamp = createHash('sha256')
    .update(readFileSync(join(folder, 'package-lock.json')))
    .update(execFileSync('node', ['--version']))
    .digest('hex');
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp) return;
  run('npm', ['ci', '--ignore-scripts', '--include=dev', '--loglevel=error'], { cwd: folder });
  writeFileSync(stampFile, stamp);
}
