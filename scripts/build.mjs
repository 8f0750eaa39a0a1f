// Builds dist/. Host code keeps the layout of src/; each file of scripts/bundles/ adds one bundle.
import { chmodSync, cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root, run } from './shell.mjs';

process.chdir(root);
rmSync('dist', { recursive: true, force: true });

const source = readdirSync('src', { recursive: true }).map((file) => join('src', file));
const bundledOnly = /^src[\\/](guest|worker|playground|syntax|host[\\/]packages[\\/]defer)[\\/]/;

for (const [extension, format, built] of [
  ['.ts', 'esm', '.js'],
  ['.cts', 'cjs', '.cjs'],
]) {
  await build({
    entryPoints: source.filter((file) => file.endsWith(extension) && !bundledOnly.test(file)),
    outdir: 'dist',
    outbase: 'src',
    outExtension: { '.js': built },
    platform: 'node',
    format,
    target: 'node20',
  });
}
for (const file of source.filter((name) => /\.(py|c)$/.test(name))) cpSync(file, file.replace('src', 'dist'));
// A launcher starts sooner from bytecode, which it cannot write in its jail. Another version of Python ignores these.
const compileAll = ['-I', '-m', 'compileall', '-q', '-d', 'launcher', '--invalidation-mode', 'checked-hash'];
const pythonPackages = ['launcher', 'session', 'notebook'].map((name) => `dist/jail/launcher/glovebox_${name}`);
if (existsSync('/usr/bin/python3')) run('/usr/bin/python3', [...compileAll, ...pythonPackages]);
if (existsSync('dist/cli/main.js')) chmodSync('dist/cli/main.js', 0o755);

const bundles = existsSync('scripts/bundles') ? readdirSync('scripts/bundles') : [];
await Promise.all(bundles.map(async (file) => (await import(`./bundles/${file}`)).default()));

if (process.argv.includes('--types')) run('tsc', ['-p', 'tsconfig.types.json']);
