/** Whose run it is. With no tenant, a source text stands alone. */
export interface Owner {
  tenant: string | undefined;
  source: unknown;
}

/**
 * May a run start on a worker whose core these `busy` runs hold? More of the same work gains nothing by sharing the
 * core, and would only spend its wall time. Other work may be quick, and another tenant must not starve.
 */
export function admits(busy: readonly Owner[], run: Owner): boolean {
  if (busy.length === 0) return true;
  const own = busy.filter(({ tenant }) => tenant === run.tenant);
  if (own.length === 0) return new Set(busy.map(({ tenant }) => tenant)).size < 3;
  return busy.length < 2 && own.every(({ source }) => source !== run.source);
}
