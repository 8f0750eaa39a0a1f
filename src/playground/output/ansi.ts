/** A terminal's escape sequences. Those for a text's colour and weight are followed, and the rest are removed. */
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are what these patterns are for

export interface Style {
  /** A CSS colour. It is made of numbers and the page's own names, and never of a guest's text. */
  colour?: string | undefined;
  bold?: boolean;
  dim?: boolean;
  italic?: boolean;
  underline?: boolean;
}

export const PLAIN: Style = {};

/**
 * Splits text so that every second piece is a control: a CSI sequence, an OSC sequence such as a title or a link, any
 * other escape, or one control character other than a tab.
 */
export const CONTROL =
  /(\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|[\0-\x08\n-\x1f\x7f])/;
/** The start of a sequence whose end has not arrived. */
export const UNFINISHED = /\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2048}\x1b?|[ -/]{0,4})$/;

/** Black and white take the theme's own tones, since one of them would vanish on its background. */
const NAMED = ['faint', 'bad', 'string', 'warn', 'name', 'keyword', 'accent', 'text'].map((name) => `var(--${name})`);

/** Mixed with the text's colour, so that it can be read in both themes. */
const rgb = (parts: number[]): string => `color-mix(in srgb, rgb(${parts.join(' ')}) 65%, var(--text))`;

/** The 256 colours are the named ones twice, a cube of six levels, and 24 greys. */
function indexed(index: number): string | undefined {
  if (index < 16) return NAMED[index % 8];
  if (index >= 232) return NAMED[index < 248 ? 0 : 7];
  return rgb([36, 6, 1].map((step) => (Math.floor((index - 16) / step) % 6) * 51));
}

const CODES: Record<number, Style> = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  39: { colour: undefined },
};

/** The style that follows a control. */
export function restyled(before: Style, control: string): Style {
  const codes = /^\x1b\[([\d;]{0,128})m$/.exec(control)?.[1]?.split(';').map(Number) ?? [];
  let style = before;
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    if (code === 0) style = PLAIN;
    else if (code === 38 || code === 48) {
      const colour = codes.shift() === 5 ? indexed(codes.shift() ?? 0) : rgb(codes.splice(0, 3));
      if (code === 38) style = { ...style, colour };
    } else if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97)) style = { ...style, colour: NAMED[code % 10] };
    else if (CODES[code]) style = { ...style, ...CODES[code] };
  }
  return style;
}
