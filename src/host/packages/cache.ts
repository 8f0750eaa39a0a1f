/**
 * Keeps bundles on disk between starts. An entry records the size and times of every file that went into it, so an
 * upgrade, a patch or an edit through a link makes it stale. The cache only saves time: whatever goes wrong with it,
 * the package is bundled again.
 */
import { createHash, randomUUID } from 'node:crypto';
import { readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cacheFolder } from '../cache-folder.js';

/** This file stands for the installed Glovebox, since another version may bundle in another way. */
const OWN_FILE = fileURLToPath(import.meta.url);

type Stamp = [size: number, modifiedMs: number, changedMs: number];

const hash = (text: string): string => createHash('sha256').update(text).digest('hex');
const pathOf = async (key: unknown): Promise<string> =>
  join(await cacheFolder('packages'), hash(JSON.stringify([OWN_FILE, key])));

const stampOf = (path: string): Promise<Stamp | null> =>
  stat(path).then(
    ({ size, mtimeMs, ctimeMs }) => [size, mtimeMs, ctimeMs],
    () => null,
  );

/** An entry is a line of JSON, and then the bundle. The hash covers the inputs' stamps and the bundle. */
interface Header {
  inputs: string[];
  hash: string;
}

const hashOf = (stamps: unknown, text: string): string => hash(JSON.stringify(stamps) + text);

export async function readCached(key: unknown): Promise<string | undefined> {
  try {
    const entry = await readFile(await pathOf(key), 'utf8');
    const end = entry.indexOf('\n');
    const header = JSON.parse(entry.slice(0, end)) as Header;
    const text = entry.slice(end + 1);
    return header.hash === hashOf(await Promise.all(header.inputs.map(stampOf)), text) ? text : undefined;
  } catch {
    return undefined;
  }
}

/** `startedAt` is when bundling began. If an input has changed since, the bundle may hold either version of it. */
export async function writeCached(key: unknown, text: string, ownInputs: string[], startedAt: number): Promise<void> {
  const inputs = [OWN_FILE, ...ownInputs];
  const stamps = await Promise.all(inputs.map(stampOf));
  // Date.now() rounds down, so a file that was written just before it can seem a fraction later.
  if (stamps.some((stamp) => stamp && stamp[2] >= startedAt + 1)) return;
  const header: Header = { inputs, hash: hashOf(stamps, text) };
  let temporary: string | undefined;
  try {
    const path = await pathOf(key);
    temporary = `${path}.${randomUUID()}`;
    await writeFile(temporary, `${JSON.stringify(header)}\n${text}`, { mode: 0o600 });
    await rename(temporary, path);
  } catch {
    if (temporary) await rm(temporary, { force: true }).catch(() => {});
  }
}
