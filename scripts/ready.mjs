// Makes a fresh checkout ready, then runs a command in it:
//   node scripts/ready.mjs [--system] [COMMAND...]
// It gets Node 24, the npm packages and (with --system) the programs that the tests drive, and builds.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { condaNode } from './conda-node.mjs';
import { installPackages, prependPath, root, run, tools } from './shell.mjs';
import { installSystemPackages } from './system-packages.mjs';

process.chdir(root);
const command = process.argv.slice(2);

if (Number.parseInt(process.versions.node, 10) < 24) {
  const bin = condaNode(24);
  if (bin) prependPath(bin);
  else {
    console.error(
      `Node ${process.versions.node} cannot run the V8 engine, so snippets will use the portable one. ` +
        'For V8, install Node 24 (https://nodejs.org), or micromamba, mamba or conda.',
    );
  }
}
if (command[0] === '--system') {
  command.shift();
  installSystemPackages();
}
for (const folder of ['debian/usr/bin', 'debian/usr/sbin']) {
  if (existsSync(join(tools, folder))) prependPath(join(tools, folder));
}
prependPath(join(root, 'node_modules/.bin'));
installPackages(root);
run('node', ['scripts/build.mjs']);

if (command.length > 0) {
  process.exitCode = spawnSync(command[0], command.slice(1), { stdio: 'inherit' }).status ?? 1;
}
