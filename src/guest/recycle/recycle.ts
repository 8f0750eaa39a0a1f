/** Makes a context fit for its next run, or finds that it is not. */
import { deleteProperty, exec, getOwnPropertySymbols, hasOwn, keys, mapGet } from '../../protocol/primordials.js';
import { installTripWires, makeAudit } from './audit.js';
import { suspicion } from './suspicion.js';

const global = globalThis;
const NOTHING = /(?:)/;

/** Call it once, when the context is otherwise set up. The function that it returns is true of a clean context. */
export function prepareRecycling(): () => boolean {
  installTripWires();
  const audit = makeAudit();
  const original = new Map<PropertyKey, true>(Reflect.ownKeys(global).map((key) => [key, true]));

  /** False if one of them has taken the place of a built-in. */
  function removeGlobals(names: PropertyKey[]): boolean {
    for (let i = 0; i < names.length; i++) {
      const name = names[i] as PropertyKey;
      if (mapGet(original, name) || !deleteProperty(global, name)) return false;
    }
    return true;
  }

  return () => {
    // This replaces RegExp.$1, RegExp.input and the rest.
    exec(NOTHING, '');
    if (suspicion.defined || !removeGlobals(keys(global)) || !removeGlobals(getOwnPropertySymbols(global)))
      return false;
    if (!hasOwn(global, 'params')) return false;
    (global as { params?: unknown }).params = undefined;
    return audit();
  };
}
