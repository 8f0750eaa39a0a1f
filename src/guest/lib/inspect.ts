/** A port of Node's `util.inspect`. It is slow to load, so `console` asks for it only when it must. */
import port from 'untyped/node-inspect-extracted';

export const { formatWithOptions, getStringWidth, inspect, stripVTControlCharacters } = port;
