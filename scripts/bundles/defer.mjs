// The step of bundling a package that parses it. The parser is no dependency of the installed library, so it goes in here.
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { licenceNotices } from '../notices.mjs';

export default async function bundleDefer() {
  const { metafile } = await build({
    metafile: true,
    entryPoints: ['src/host/packages/defer/main.ts'],
    outdir: 'dist/host/packages/defer',
    bundle: true,
    external: ['esbuild'],
    platform: 'node',
    format: 'esm',
    target: 'node20',
  });
  writeFileSync('dist/host/packages/defer/licenses.txt', licenceNotices(metafile));
}
