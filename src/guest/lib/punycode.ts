/** The module `punycode`: Node's own code, as unenv carries it. */
export { default } from 'untyped/unenv/node/punycode';
