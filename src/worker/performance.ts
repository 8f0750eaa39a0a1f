/** Stands in for the global in the worker's bundle. Node's own loads a dozen modules, which delays the first result. */
export const performance = { now: (): number => process.uptime() * 1000 };
