/** The most that a limit may be set to, wherever an option sets one. */
import { MIB } from '../protocol/limits.js';

export const MAX_TIMEOUT_MS = 86_400_000;
export const MAX_OUTPUT_BYTES = 256 * MIB;
