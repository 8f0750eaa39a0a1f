import { readlinkSync } from 'node:fs';
import { basename } from 'node:path';

/** Linux's number for the calling thread. Undefined on other systems. */
export function ownThreadId(): number | undefined {
  try {
    return Number(basename(readlinkSync('/proc/thread-self')));
  } catch {
    return undefined;
  }
}
