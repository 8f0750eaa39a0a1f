// The Debian packages that the tests and the linter drive.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { run, succeeds, tools } from './shell.mjs';

const PACKAGES = [
  'bubblewrap',
  'ca-certificates',
  'chromium',
  'curl',
  'default-jdk-headless',
  'firejail',
  'flake8',
  'g++',
  'golang-go',
  'iproute2',
  'lua5.4',
  'mypy',
  'openssl',
  'perl',
  'php-cli',
  'python3',
  'python3-ipykernel',
  'python3-jupyter-client',
  'python3-matplotlib',
  'python3-numpy',
  'python3-openpyxl',
  'python3-pandas',
  'python3-pil',
  'python3-requests',
  'python3-sympy',
  'python3-venv',
  'redis-tools',
  'ruby',
  'rustc',
];

// Installing these would start a daemon with its default configuration, so they are only unpacked.
// redis-server's program is a link to a file of redis-tools.
const DAEMONS = [
  { program: 'usr/bin/tor', packages: ['tor'] },
  { program: 'usr/bin/redis-server', packages: ['redis-server', 'redis-tools'] },
];

const unpacked = join(tools, 'debian');

const installed = (name) =>
  spawnSync('dpkg-query', ['-W', '-f=${Status}', name], { encoding: 'utf8' }).stdout?.endsWith('ok installed');

function apt(args) {
  const command = ['env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', '-y', ...args];
  if (process.getuid() !== 0) command.unshift('sudo', '-n');
  run(command[0], command.slice(1));
}

function unpack(name) {
  const downloads = join(tools, 'downloads');
  mkdirSync(downloads, { recursive: true });
  run('apt-get', ['-qq', '-o', 'APT::Sandbox::User=root', 'download', name], { cwd: downloads });
  const archive = join(downloads, readdirSync(downloads)[0]);
  const depends = execFileSync('dpkg-deb', ['-f', archive, 'Depends'], { encoding: 'utf8' });
  apt(['satisfy', '--no-install-recommends', depends.trim()]);
  run('dpkg-deb', ['-x', archive, unpacked]);
  rmSync(downloads, { recursive: true });
}

/** Installs what is missing where apt may be used, and otherwise prints the command. */
export function installSystemPackages() {
  const packages = PACKAGES.filter((name) => !installed(name));
  const daemons = DAEMONS.filter(({ program }) => ![unpacked, '/'].some((at) => existsSync(join(at, program))));
  if (packages.length + daemons.length === 0) return;

  const mayInstall = process.getuid?.() === 0 || succeeds('sudo', ['-n', 'true']);
  const toUnpack = daemons.flatMap((daemon) => daemon.packages);
  if (!mayInstall || !succeeds('apt-get', ['--version'])) {
    console.error(`Some tests need these:\n  sudo apt-get install ${[...packages, ...toUnpack].join(' ')}`);
    return;
  }
  console.error(`Installing ${[...packages, ...toUnpack].join(', ')}...`);
  apt(['update']);
  if (packages.length > 0) apt(['install', '--no-install-recommends', ...packages]);
  toUnpack.forEach(unpack);
}
