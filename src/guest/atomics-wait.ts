/**
 * No other thread shares a guest's memory, so `Atomics.wait` can only be a sleep. The worker keeps it, and so knows that
 * the run needs no core meanwhile.
 */

import { MAX_SLEEP_MS } from '../protocol/limits.js';
import { askValue } from './port.js';
import { tripWire } from './trip-wire.js';

export function installAtomicsWait(): void {
  // The portable engine has no Atomics.
  tripWire(globalThis.Atomics, 'wait', (wait, _self, args: unknown[]) => {
    const result: string = wait(args[0], args[1], args[2], 0);
    if (result !== 'timed-out') return result;
    const ms = +(args[3] as number);
    // NaN means for ever.
    if (!(ms <= 0)) askValue('sleep', [ms < MAX_SLEEP_MS ? ms : MAX_SLEEP_MS]);
    return result;
  });
}
