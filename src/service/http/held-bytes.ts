/** The queue bounds how many requests wait. This bounds how many bytes they and their unread answers hold. */
export class HeldBytes {
  readonly #byTenant = new Map<string | undefined, number>();
  readonly #limit: number;
  #total = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Past the limit, only a tenant that holds less than an equal share gets more. */
  hasRoom(tenant: string | undefined, bytes: number): boolean {
    if (this.#total + bytes <= this.#limit) return true;
    const held = this.#byTenant.get(tenant) ?? 0;
    return held + bytes <= this.#limit / (this.#byTenant.size + (held ? 0 : 1));
  }

  /** A negative count gives bytes back. */
  add(tenant: string | undefined, bytes: number): void {
    const held = (this.#byTenant.get(tenant) ?? 0) + bytes;
    if (held > 0) this.#byTenant.set(tenant, held);
    else this.#byTenant.delete(tenant);
    this.#total += bytes;
  }
}
