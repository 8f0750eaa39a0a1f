/** A bound on the bytes that requests hold together, which one tenant cannot take from the others. */
export class HeldBytes {
  readonly #byTenant = new Map<string | undefined, number>();
  readonly #byHolder = new WeakMap<Holder, number>();
  readonly #limit: number;
  #total = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Counts the bytes if there is room. Past the limit, there is only for a tenant that holds less than an equal share. */
  take(holder: Holder, bytes: number): boolean {
    const held = this.#byTenant.get(holder.tenant) ?? 0;
    const share = this.#limit / (this.#byTenant.size + (held ? 0 : 1));
    if (this.#total + bytes > this.#limit && held + bytes > share) return false;
    this.#add(holder, bytes);
    return true;
  }

  /** Gives back all that it has taken. */
  release(holder: Holder): void {
    const bytes = this.#byHolder.get(holder);
    if (bytes) this.#add(holder, -bytes);
  }

  #add(holder: Holder, bytes: number): void {
    const held = (this.#byTenant.get(holder.tenant) ?? 0) + bytes;
    if (held > 0) this.#byTenant.set(holder.tenant, held);
    else this.#byTenant.delete(holder.tenant);
    this.#byHolder.set(holder, (this.#byHolder.get(holder) ?? 0) + bytes);
    this.#total += bytes;
  }
}

/** A request, or whatever else holds bytes for a tenant. */
export interface Holder {
  readonly tenant: string | undefined;
}
