/** A value as a person reads it: indented JSON, with the service's tags turned back into JavaScript's own words. */

/** Deeper levels are indented no further, or the text would grow with the square of the value. */
const MAX_INDENT = 40;

function block(open: string, items: string[], close: string, indent: string): string {
  return items.length > 0 ? `${open}\n${indent}  ${items.join(`,\n${indent}  `)}\n${indent}${close}` : open + close;
}

function fields(json: object, indent: string): string {
  const lines = Object.entries(json).map(([key, item]) => `${JSON.stringify(key)}: ${show(item, `${indent}  `)}`);
  return block('{', lines, '}', indent);
}

function show(json: unknown, deeper: string): string {
  const indent = deeper.slice(0, MAX_INDENT);
  if (typeof json !== 'object' || json === null) return JSON.stringify(json);
  if (Array.isArray(json))
    return block(
      '[',
      json.map((item) => show(item, `${indent}  `)),
      ']',
      indent,
    );
  if (!('$glovebox' in json)) return fields(json, indent);
  const { $glovebox: type, value } = json as { $glovebox: string; value: unknown };
  if (type === 'object') return fields(value as object, indent);
  if (type === 'cycle') return '[Circular]';
  if (type === 'bigint') return `${value}n`;
  if (type === 'undefined' || type === 'number' || type === 'RegExp') return String(value);
  return `${type} ${show(value, indent)}`;
}

export const valueText = (json: unknown): string => (typeof json === 'string' && json ? json : show(json, ''));
