/** Sets the `globals` option. A session keeps those that it was opened with; a later run's last for that run. */
import {
  defineProperty,
  deleteProperty,
  getOwnPropertyDescriptor,
  hasOwn,
  is,
  keys,
  setOwn,
  setPrototypeOf,
} from '../protocol/primordials.js';

interface Loan {
  name: string;
  value: unknown;
  /** The property that it hides. */
  hidden: PropertyDescriptor | undefined;
  next: Loan | undefined;
}

const global = globalThis as Record<string, unknown>;
let loans: Loan | undefined;

export function setGlobals(given: Record<string, unknown>, lasts: 'context' | 'run'): void {
  const names = keys(given);
  for (let i = 0; i < names.length; i++) {
    const name = names[i] as string;
    const value = given[name];
    if (lasts === 'run') loans = { name, value, hidden: getOwnPropertyDescriptor(global, name), next: loans };
    // An assignment lets an injected name keep its accessor, which a recycled context needs.
    if (lasts === 'context' && hasOwn(global, name)) global[name] = value;
    else setOwn(global, name, value);
  }
}

/** A name that the run has assigned or declared for itself stays, like any other of the session's. No guest code runs. */
export function withdrawRunGlobals(): void {
  for (; loans; loans = loans.next) {
    const { name, value, hidden } = loans;
    const current = getOwnPropertyDescriptor(global, name);
    if (!current || !hasOwn(current, 'value') || !is(current.value, value)) continue;
    if (hidden && setPrototypeOf(hidden, null)) defineProperty(global, name, hidden);
    else deleteProperty(global, name);
  }
}
