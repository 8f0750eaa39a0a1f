/**
 * The Handlebars compiler. What it writes is evaluated in a guest that may not generate code, so it is given only a
 * string, never a syntax tree, and only options that are switches.
 */
import Handlebars from 'handlebars';

const SWITCHES = [
  'assumeObjects',
  'compat',
  'data',
  'explicitPartialContext',
  'ignoreStandalone',
  'knownHelpersOnly',
  'noEscape',
  'preventIndent',
  'strict',
  'stringParams',
  'trackIds',
];

/** `names` are the switches that are on, and `helpers` says which helpers are known. */
function checked(untrustedJson: string): object {
  const [names, helpers] = JSON.parse(untrustedJson) as [string[], object];
  const knownHelpers = Object.fromEntries(Object.entries(helpers).map(([name, known]) => [name, known === true]));
  return { ...Object.fromEntries(SWITCHES.map((name) => [name, names.includes(name)])), knownHelpers };
}

export const precompile = (template: string, options: string): unknown =>
  Handlebars.precompile(template, checked(options));

/** As JSON, so that the worker has no large tree to walk outside the parser's time. */
export const parse = (template: string, options: string): string =>
  JSON.stringify(Handlebars.parse(template, checked(options)));

/** A template up to this long is parsed with no timer. Deep nesting takes quadratic time, but little at this length. */
export const QUICK_LENGTH = 512;
