/** Where Glovebox keeps what it has built, between starts. Anything there may be deleted while no sandbox is open. */
import { rmSync } from 'node:fs';
import { access, constants, lstat, mkdir, mkdtemp } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { isAbsolute, join } from 'node:path';

/** What is cached is later run as every tenant's code, so no other user may be able to change it. */
async function isPrivate(folder: string): Promise<boolean> {
  await mkdir(folder, { recursive: true, mode: 0o755 });
  await access(folder, constants.W_OK);
  const stats = await lstat(folder);
  // Windows has neither user numbers nor these mode bits, and its profile folders are private.
  return stats.isDirectory() && (!process.getuid || (stats.uid === process.getuid() && (stats.mode & 0o022) === 0));
}

function userCache(): string {
  const { XDG_CACHE_HOME = '' } = process.env;
  if (isAbsolute(XDG_CACHE_HOME)) return join(XDG_CACHE_HOME, 'glovebox');
  // Root's jails run as nobody, who cannot enter root's home.
  return process.getuid?.() === 0 ? '/var/cache/glovebox' : join(homedir(), '.cache', 'glovebox');
}

const temporaryCache = (): string => join(tmpdir(), `glovebox-cache-${process.getuid?.() ?? 'user'}`);

async function findRoot(): Promise<string> {
  for (const candidate of [userCache, temporaryCache]) {
    try {
      if (await isPrivate(candidate())) return candidate();
    } catch {
      // A service's user often has no home, or a read-only one.
    }
  }
  const forThisProcess = await mkdtemp(join(tmpdir(), 'glovebox-cache-'));
  process.once('exit', () => rmSync(forThisProcess, { recursive: true, force: true }));
  return forThisProcess;
}

let root: Promise<string> | undefined;

/**
 * A folder for one kind of cached thing. Other processes may use it at the same time, so write an entry under a
 * temporary name and rename it. Rejects if nothing on this machine can be written.
 */
export async function cacheFolder(kind: string): Promise<string> {
  root ??= findRoot().catch((error: unknown) => {
    root = undefined;
    throw error;
  });
  const folder = join(await root, kind);
  await mkdir(folder, { recursive: true, mode: 0o755 });
  return folder;
}
