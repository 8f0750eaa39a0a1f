/** The tenants, and the scripts with no tenant, that have lately cost a worker. */

const QUARANTINE_MS = 60_000;
const MAX_OFFENDERS = 10_000;
const KEY_CHARACTERS = 2000;

interface Offender {
  tenant: string | undefined;
  source: string;
}

const keyOf = ({ tenant, source }: Offender): string =>
  tenant === undefined ? `source ${source.length} ${source.slice(0, KEY_CHARACTERS)}` : `tenant ${tenant}`;

export class Quarantine {
  /** Key → when it expires. The soonest is first. */
  readonly #expiries = new Map<string, number>();

  add(offender: Offender, now: number): void {
    const key = keyOf(offender);
    this.#expiries.delete(key);
    this.#expiries.set(key, now + QUARANTINE_MS);
  }

  has(offender: Offender): boolean {
    return this.#expiries.size > 0 && this.#expiries.has(keyOf(offender));
  }

  expire(now: number): void {
    for (const [key, expiry] of this.#expiries) {
      if (expiry > now && this.#expiries.size <= MAX_OFFENDERS) return;
      this.#expiries.delete(key);
    }
  }
}
