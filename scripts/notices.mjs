import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The licence text of every npm package in a bundle, from esbuild's metafile. */
export function licenceNotices(metafile) {
  const folders = Object.keys(metafile.inputs).flatMap(
    (file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  );
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version}\n\n${file ? readFileSync(join(folder, file), 'utf8').trim() : `Licence: ${license}`}\n`;
  });
  return notices.join(`\n${'-'.repeat(80)}\n\n`);
}
