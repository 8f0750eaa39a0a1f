/** A port of Node's `util.inspect`. It is slow to load, so `console` asks for it only when it must. */
export { getStringWidth, inspect } from 'untyped/node-inspect-extracted';
