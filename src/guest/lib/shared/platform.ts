/** What one library takes from another. It asks the kernel, since a snippet may declare a `Buffer` of its own. */
import type * as BufferLibrary from '../buffer.js';
import type * as ConsoleLibrary from '../console.js';
import type * as DomExceptionLibrary from '../dom-exception.js';
import type * as TextLibrary from '../text.js';

export const platform = {
  get Buffer() {
    return kernel.library<typeof BufferLibrary>('buffer').Buffer;
  },
  get console() {
    return kernel.library<typeof ConsoleLibrary>('console').console;
  },
  get DOMException() {
    return kernel.library<typeof DomExceptionLibrary>('dom-exception').DOMException;
  },
  get TextDecoder() {
    return kernel.library<typeof TextLibrary>('text').TextDecoder;
  },
  /** For a package that searches the global object. */
  globalThis: {},
  /** For one that reads Node's version. */
  process: {},
};

/** The method by which an object shows itself in a log. */
export const INSPECT: unique symbol = Symbol.for('nodejs.util.inspect.custom');

export type Inspect = (value: unknown, options?: object) => string;
