/** What only the miniApps preset has. */

/** The last value given is the run's. The script goes on. */
export const ocpReturn = (value?: unknown): void => libraryHost.setValue(value);
