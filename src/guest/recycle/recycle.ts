/** Makes a context fit for its next run, or finds that it is not. */
import {
  deleteProperty,
  exec,
  getOwnPropertySymbols,
  hasOwn,
  keys,
  ownKeys,
  uncurry,
} from '../../protocol/primordials.js';
import { installTripWires, makeAudit } from './audit.js';
import { type AuditPlan, makePlan } from './plan.js';
import { suspicion } from './suspicion.js';

/** A parameter of the runtime: gives the plan that another context has made, or else makes it and keeps it for the next. */
declare const FERAL_SHARE: ((make: () => AuditPlan) => AuditPlan) | undefined;

const includes = uncurry(Array.prototype.includes);
const global = globalThis;
const NOTHING = /(?:)/;

/** Call it once, when the context is otherwise set up. The function that it returns is true of a clean context. */
export function prepareRecycling(): () => boolean {
  installTripWires();
  const audit = makeAudit(FERAL_SHARE ? FERAL_SHARE(makePlan) : makePlan());
  const original = ownKeys(global);

  /** False if one of them has taken the place of a built-in. */
  function removeGlobals(names: PropertyKey[]): boolean {
    for (let i = 0; i < names.length; i++) {
      const name = names[i] as PropertyKey;
      if (includes(original, name) || !deleteProperty(global, name)) return false;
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
