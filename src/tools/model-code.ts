/** Allows for the ways in which models write code. */

/** After any white space and comments: the start of an arrow function with no parameters. */
const OPENS_WITH_FUNCTION = /^(?:\s|\/\/.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*(?:async\s*)?\(\s*\)\s*=>/;
const SEARCHED_CHARS = 4096;

/**
 * Other code tools take the code as `async () => { ... }`, and models have learnt that. Run as it stands, it would make
 * a function and do nothing. This makes JavaScript or TypeScript call such a function, and keeps the lines' numbers.
 */
export const callIfFunction = (code: string): string =>
  OPENS_WITH_FUNCTION.test(code.slice(0, SEARCHED_CHARS).replaceAll('\r', ''))
    ? `{ const $code = ${code}\n;return await $code(); }`
    : code;
