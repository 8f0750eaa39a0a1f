/** Parts of the worker that are bundled apart, so that a worker that never needs one never loads it. */
import { join } from 'node:path';

/** `name` is the path of the part's source below src/worker/, without its extension. */
export const bundleOf = (name: string): string => join(__dirname, `${name}.cjs`);

export const loadBundle = <Exports>(name: string): Exports => require(bundleOf(name));
