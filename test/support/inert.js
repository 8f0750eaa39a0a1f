/** Whether a value is data and nothing else. */
export function isInert(value, seen = new Set()) {
  if (typeof value === 'function' || typeof value === 'symbol') return false;
  if (Object(value) !== value || seen.has(value) || ArrayBuffer.isView(value)) return true;
  seen.add(value);
  const prototype = Object.getPrototypeOf(value);
  if (prototype !== globalThis[prototype.constructor.name]?.prototype) return false;
  const entries = value instanceof Map || value instanceof Set ? [...value] : [];
  return [...Object.values(value), ...entries].every((part) => isInert(part, seen));
}
