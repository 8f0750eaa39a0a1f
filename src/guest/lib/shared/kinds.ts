/** What kind of built-in a value is. */

export const tagOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

/** Such as `Uint8Array`, for a subclass too. Undefined if the value is no typed array. */
export const typedArrayKind = (value: unknown): string | undefined =>
  Reflect.get(Uint8Array.prototype, Symbol.toStringTag, value);
