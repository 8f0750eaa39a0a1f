// The playground's page, with its editor bundled in, so that it needs no CDN.
import { copyFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { licenceNotices } from '../notices.mjs';

export default async function bundlePlayground() {
  const { metafile } = await build({
    entryPoints: [
      { in: 'src/playground/main.ts', out: 'playground' },
      { in: 'src/playground/playground.css', out: 'playground' },
    ],
    outdir: 'dist/playground',
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    metafile: true,
    banner: { js: '/*! The licences of the libraries in this file are in licenses.txt, beside it. */' },
  });
  for (const file of ['index.html', 'icon.svg']) copyFileSync(`src/playground/${file}`, `dist/playground/${file}`);
  writeFileSync('dist/playground/licenses.txt', licenceNotices(metafile));
}
