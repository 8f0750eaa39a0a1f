/** A host that is root runs its jails as `nobody`. This works out what that user could not reach by itself. */
import { type Stats, statSync } from 'node:fs';
import { isWithin, UNPRIVILEGED_ID } from './bwrap.js';

const [READ, WRITE, ENTER] = [4, 2, 1];

function allows({ uid, gid, mode }: Stats, rights: number): boolean {
  const shift = uid === UNPRIVILEGED_ID ? 6 : gid === UNPRIVILEGED_ID ? 3 : 0;
  return ((mode >> shift) & rights) === rights;
}

function firstClosedFolder(path: string): string | undefined {
  for (let end = path.indexOf('/', 1); end > 0; end = path.indexOf('/', end + 1)) {
    if (!allows(statSync(path.slice(0, end)), ENTER)) return path.slice(0, end);
  }
  return undefined;
}

/** The plan that launcher/as_root.py carries out. */
export interface Reach {
  /** Closed folders above the paths, to be covered with open, empty ones. */
  cover: string[];
  /** Paths to mount again where they are. One that is itself closed is lent: the jail's user acts as its owner. */
  paths: Array<[path: string, lend: boolean]>;
}

export function reachOf(sources: Array<{ host: string; writable: boolean }>): Reach {
  const needs = sources.map(({ host, writable }) => {
    const stats = statSync(host);
    const rights = READ | (writable ? WRITE : 0) | (stats.isDirectory() ? ENTER : 0);
    return { host, lend: !allows(stats, rights), closed: firstClosedFolder(host) };
  });
  const lent = new Set(needs.filter(({ lend }) => lend).map(({ host }) => host));
  const moved = new Set(needs.filter(({ lend, closed }) => lend || closed).map(({ host }) => host));
  return {
    cover: [...new Set(needs.flatMap(({ closed }) => closed ?? []))],
    paths: [...moved]
      // What lies in a lent folder comes with it.
      .filter((path) => ![...lent].some((outer) => outer !== path && isWithin(path, outer)))
      .sort((a, b) => a.length - b.length)
      .map((path) => [path, lent.has(path)]),
  };
}
