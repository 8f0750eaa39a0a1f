/**
 * What every submission in a language shares, such as a precompiled header. Each is built once, in a jail, from no
 * guest's input, and kept in a folder on disk that all jails mount read-only.
 *
 * A shared build only saves time. Whatever goes wrong with one, the compiler does without it.
 */
import { createHash } from 'node:crypto';
import { channel } from 'node:diagnostics_channel';
import { chmod, mkdir, mkdtemp, open, readdir, realpath, rename, rm, stat, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Entry, isSystemPath, isWithin } from '../../../jail/bwrap.js';
import { canMount, type View } from '../../../jail/view.js';
import { cacheFolder } from '../../cache-folder.js';
import type { Language } from '../language.js';
import type { Files, Recipe } from './toolchains/toolchain.js';

const IN_JAIL = '/.glovebox/shared';
const DAY_MS = 86_400_000;
/** A toolchain that has been upgraded leaves its builds behind. */
const UNUSED_MS = 30 * DAY_MS;
const UNFINISHED = 'unfinished-';
const RETRY_MS = 600_000;
/** Tells whoever wants to explain the wait. */
const STARTS = channel('glovebox:shared-build');

/** Runs a recipe in a jail. Gives its files, `failed`, or `interrupted` if the recipe itself was not at fault. */
export type RunRecipe = (language: Language, recipe: Recipe) => Promise<Files | 'failed' | 'interrupted'>;

/** The entry that shows the folder of shared builds in a jail, or none if there is no such folder to be had. */
export async function sharedBuildsEntry(): Promise<Entry[]> {
  try {
    const host = await realpath(await cacheFolder('toolchains'));
    // Whatever the host's umask, the jail's user must be able to read it.
    await chmod(host, 0o755);
    return canMount([host]) ? [{ kind: 'readonly', path: IN_JAIL, host }] : [];
  } catch {
    return [];
  }
}

/** The folder on the host, unless the caller's mounts would let a guest change a build, or what it is made from. */
function trustedFolder({ entries, callersBinds }: View): string | undefined {
  const entry = entries.find(({ path }) => path === IN_JAIL);
  if (entry?.kind !== 'readonly') return undefined;
  const isExposed = callersBinds.some(
    ({ kind, host, path }) =>
      kind === 'writable' && (isSystemPath(path) || isWithin(entry.host, host) || isWithin(host, entry.host)),
  );
  return isExposed ? undefined : entry.host;
}

async function versionOf(path: string): Promise<unknown> {
  const found = await stat(path).catch(() => undefined);
  return found && [await realpath(path), found.size, found.mtimeMs];
}

/** Writes the files under another name and then renames their folder, so that no process ever sees half a build. */
async function store(folder: string, files: Files): Promise<void> {
  const unfinished = await mkdtemp(join(dirname(folder), UNFINISHED));
  try {
    const folders = new Set([unfinished]);
    for (const [name, data] of files) {
      const path = join(unfinished, name);
      await mkdir(dirname(path), { recursive: true });
      for (let above = dirname(path); above.length > unfinished.length; above = dirname(above)) folders.add(above);
      const file = await open(path, 'wx');
      try {
        await file.writeFile(data);
        await file.chmod(0o644);
        // Otherwise a power cut could leave the folder's name on disk without its contents.
        await file.sync();
      } finally {
        await file.close();
      }
    }
    for (const each of folders) await chmod(each, 0o755);
    // This fails if another process has stored the same build meanwhile, and that one serves as well.
    await rename(unfinished, folder);
  } finally {
    await rm(unfinished, { recursive: true, force: true });
  }
}

async function removeUnused(root: string): Promise<void> {
  for (const name of await readdir(root)) {
    const age = Date.now() - (await stat(join(root, name))).mtimeMs;
    if (age < (name.startsWith(UNFINISHED) ? DAY_MS : UNUSED_MS)) continue;
    // A build that is half removed must not be found by its name.
    const doomed = join(root, name.startsWith(UNFINISHED) ? name : UNFINISHED + name);
    await rename(join(root, name), doomed);
    await rm(doomed, { recursive: true, force: true });
  }
}

/** Marks a build as in use, and says whether it is there. */
function touch(folder: string): Promise<boolean> {
  const now = new Date();
  return utimes(folder, now, now).then(
    () => true,
    () => false,
  );
}

export class SharedBuilds {
  readonly #view: View;
  readonly #root: string | undefined;
  readonly #runRecipe: RunRecipe;
  readonly #building = new Map<string, Promise<void>>();
  readonly #inMemory = new Map<string, Promise<Files | undefined>>();
  readonly #failedAt = new Map<string, number>();

  constructor(view: View, runRecipe: RunRecipe) {
    this.#view = view;
    this.#root = trustedFolder(view);
    this.#runRecipe = runRecipe;
  }

  /** The build's folder in the jail, once it is there. Undefined if it cannot be had. */
  async folderOf(language: Language, recipe: Recipe): Promise<string | undefined> {
    if (!this.#root) return undefined;
    const name = await this.#nameOf(language, recipe);
    const folder = join(this.#root, name);
    if (await touch(folder)) return `${IN_JAIL}/${name}`;
    if (performance.now() - (this.#failedAt.get(name) ?? -RETRY_MS) < RETRY_MS) return undefined;

    let building = this.#building.get(name);
    if (!building) {
      building = this.#build(language, recipe, name, folder).finally(() => this.#building.delete(name));
      this.#building.set(name, building);
    }
    await building;
    return (await touch(folder)) ? `${IN_JAIL}/${name}` : undefined;
  }

  /** The files of a build that is kept in memory, and made again by each sandbox. Undefined if it cannot be made. */
  filesOf(language: Language, recipe: Recipe): Promise<Files | undefined> {
    const key = JSON.stringify([recipe, language.row.env]);
    let files = this.#inMemory.get(key);
    if (!files) {
      files = this.#runRecipe(language, recipe).then((built) => (typeof built === 'string' ? undefined : built));
      this.#inMemory.set(key, files);
      const forget = () => this.#inMemory.delete(key);
      files.then((built) => built ?? forget(), forget);
    }
    return files;
  }

  async #nameOf({ binary, row }: Language, recipe: Recipe): Promise<string> {
    const versions = await Promise.all([binary as string, ...(recipe.dependsOn ?? [])].map(versionOf));
    // A mount over a system folder can change the toolchain's headers.
    const mounts = this.#view.callersBinds.filter(({ path }) => isSystemPath(path));
    const key = JSON.stringify([recipe, row.env, versions, mounts]);
    return `${recipe.name}-${createHash('sha256').update(key).digest('hex').slice(0, 32)}`;
  }

  async #build(language: Language, recipe: Recipe, name: string, folder: string): Promise<void> {
    try {
      STARTS.publish({ lang: language.name, name: recipe.name });
      const files = await this.#runRecipe(language, recipe);
      if (files === 'interrupted') return;
      if (files === 'failed') throw new Error('The recipe failed');
      await store(folder, files);
      await removeUnused(dirname(folder));
    } catch {
      // The toolchain cannot make it, or the disk is full. Trying again for each run would only slow them all.
      this.#failedAt.set(name, performance.now());
    }
  }
}
