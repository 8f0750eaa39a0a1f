/** Shares out the process's descriptors, so that all runs together leave the host enough of its own. */
import { closeSync, openSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { devNull } from 'node:os';

/**
 * The most descriptors that are shared out. Each socket also holds buffers, so a limit in the millions is not used up.
 */
const MOST = 32_768;
/** The limit that is assumed where there is no /proc to read it from. It is macOS's OPEN_MAX. */
const ASSUMED = 10_240;
/**
 * Half of the gateway's descriptors are kept for runs with fewer sockets than this, so that hoarders cannot take all.
 */
const FEW_SOCKETS = 16;

let limit: number | undefined;
let sockets = 0;

function descriptorLimit(): number {
  limit ??=
    process.platform === 'linux'
      ? Math.min(MOST, Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1]))
      : ASSUMED;
  return limit;
}

/** Programs may hold a quarter of the descriptors. Each has a socket to its jail and its bridge's listener. */
export const mostLivePrograms = (): number => descriptorLimit() / 8;

/** The gateway may hold half. This says whether a run that has `held` sockets may have another. */
export const maySpareSocket = (held: number): boolean => sockets < descriptorLimit() / (held < FEW_SOCKETS ? 2 : 4);

export function countSocket(socket: Socket): void {
  sockets++;
  socket.once('close', () => sockets--);
}

/** Node reads many files at once to import a module, and never again tries one that it could not read. */
const IMPORT_DESCRIPTORS = 48;

/** Call it before importing a part on demand. It throws EMFILE where the import would fail for good. */
export function checkRoomToImport(): void {
  const opened: number[] = [];
  try {
    while (opened.length < IMPORT_DESCRIPTORS) opened.push(openSync(devNull, 'r'));
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}
