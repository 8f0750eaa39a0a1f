// The worker and each of its tools, as CommonJS files that need nothing else installed: the jail shows them little else.
import { readdirSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { licenceNotices } from '../notices.mjs';

export default async function bundleWorker() {
  const tools = readdirSync('src/worker/tools').filter((file) => file.endsWith('.ts'));
  const { metafile } = await build({
    metafile: true,
    entryPoints: ['src/worker/main.ts', ...tools.map((file) => `src/worker/tools/${file}`)],
    outdir: 'dist/worker',
    outbase: 'src/worker',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node20',
  });
  writeFileSync('dist/worker/licenses.txt', licenceNotices(metafile));
}
