/** `util.format`. */
import { show, showWith } from './show.js';

/** `%s` calls an object's own idea of its text, and otherwise inspects it. */
function hasOwnText(value: object): boolean {
  const own = value as Record<PropertyKey, unknown>;
  const builtIn = [Object, Array, Error, Date, RegExp, Uint8Array, Number, String, Boolean, BigInt, Symbol];
  return ['toString', Symbol.toPrimitive].some(
    (key) =>
      typeof own[key] === 'function' && builtIn.every(({ prototype }) => Reflect.get(prototype, key) !== own[key]),
  );
}

function asString(value: unknown): string {
  if (typeof value === 'number' || typeof value === 'bigint') return show(value);
  if (typeof value !== 'object' || value === null || hasOwnText(value)) return String(value);
  return showWith(value, { depth: 0 });
}

function asJson(value: unknown): string {
  try {
    return `${JSON.stringify(value)}`;
  } catch (thrown) {
    if (thrown instanceof TypeError && /circular/i.test(thrown.message)) return '[Circular]';
    throw thrown;
  }
}

function convert(letter: string, value: unknown): string {
  switch (letter) {
    case 's':
      return asString(value);
    case 'j':
      return asJson(value);
    case 'o':
      return showWith(value, { showHidden: true, depth: 4 });
    case 'O':
      return show(value);
    case 'c':
      return '';
  }
  if (typeof value === 'symbol') return 'NaN';
  if (letter === 'f') return show(Number.parseFloat(value as string));
  if (typeof value === 'bigint') return show(value);
  // biome-ignore lint/correctness/useParseIntRadix: as in Node, "0x1f" is a number
  return show(letter === 'd' ? Number(value) : Number.parseInt(value as string));
}

export function format(args: unknown[]): string {
  const [first] = args;
  let used = 0;
  let text = '';
  if (typeof first === 'string') {
    if (args.length === 1) return first;
    used = 1;
    text = !first.includes('%')
      ? first
      : first.replace(/%([sdifjoOc%])/g, (found, letter) => {
          if (letter === '%') return '%';
          return used < args.length ? convert(letter, args[used++]) : found;
        });
  }
  for (; used < args.length; used++) {
    const value = args[used];
    text += (used > 0 ? ' ' : '') + (typeof value === 'string' ? value : show(value));
  }
  return text;
}
