// The worker and each part that it loads on demand, as CommonJS files that need nothing else installed: the jail shows
// them little else.
import { readdirSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { licenceNotices } from '../notices.mjs';

/** Each file in these folders is a bundle: see src/worker/on-demand.ts. */
const ON_DEMAND = ['src/worker/compile/parsers', 'src/worker/services/on-demand'];
/** It is large enough for minifying to shorten its loading. */
const TYPESCRIPT = 'src/worker/compile/parsers/typescript.ts';

async function bundle(entryPoints, minify) {
  const { metafile } = await build({
    metafile: true,
    entryPoints,
    outdir: 'dist/worker',
    outbase: 'src/worker',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    minify,
    inject: minify ? [] : ['src/worker/performance.ts'],
    platform: 'node',
    format: 'cjs',
    target: 'node20',
  });
  return metafile.inputs;
}

export default async function bundleWorker() {
  const parts = ON_DEMAND.flatMap((folder) => readdirSync(folder).map((file) => `${folder}/${file}`));
  const plain = ['src/worker/main.ts', ...parts.filter((file) => file.endsWith('.ts') && file !== TYPESCRIPT)];
  const inputs = await Promise.all([bundle(plain, false), bundle([TYPESCRIPT], true)]);
  writeFileSync('dist/worker/licenses.txt', licenceNotices({ inputs: Object.assign({}, ...inputs) }));
}
