/** The globals that libraries provide. Each loads its library when first read. */

export type GlobalRow = readonly [
  library: string,
  /** Exports of the library that are globals of the same name. */
  names: readonly string[],
  /** Where the row applies, if not everywhere. */
  only?: 'miniapps' | 'standard',
];

export const LIBRARY_GLOBALS: readonly GlobalRow[] = [
  ['console', ['console', 'print']],
  ['require', ['require']],
  ['require', ['module', 'exports'], 'standard'],
  ['buffer', ['Buffer', 'atob', 'btoa']],
  ['text', ['TextEncoder', 'TextDecoder']],
  ['url', ['URL', 'URLSearchParams']],
  ['clone', ['structuredClone']],
  ['abort', ['AbortController', 'AbortSignal']],
  ['dom-exception', ['DOMException']],
  ['crypto', ['crypto']],
  ['jwt', ['signJwt']],
  ['xml', ['parseXML']],
  ['miniapps', ['ocpReturn'], 'miniapps'],
  // miniApps scripts have no network and no timers.
  ['fetch', ['fetch', 'Headers', 'Request', 'Response'], 'standard'],
  [
    'timers',
    ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'setImmediate', 'clearImmediate'],
    'standard',
  ],
  ['timers', ['queueMicrotask']],
  ['performance', ['performance']],
  // The rest of WinterTC's minimum common API, which miniApps scripts do not have either.
  ['performance', ['Performance'], 'standard'],
  ['global-scope', ['self', 'navigator', 'reportError'], 'standard'],
  ['blob', ['Blob', 'File'], 'standard'],
  ['form-data', ['FormData'], 'standard'],
  ['url-pattern', ['URLPattern'], 'standard'],
  ['subtle', ['Crypto', 'CryptoKey', 'SubtleCrypto'], 'standard'],
  ['message-channel', ['MessageChannel', 'MessagePort'], 'standard'],
  ['event-target', ['EventTarget', 'Event'], 'standard'],
  ['event-kinds', ['CustomEvent', 'ErrorEvent', 'MessageEvent', 'PromiseRejectionEvent'], 'standard'],
  [
    'transform-streams',
    ['TextEncoderStream', 'TextDecoderStream', 'CompressionStream', 'DecompressionStream'],
    'standard',
  ],
  [
    'web-streams',
    [
      'ReadableStream',
      'ReadableStreamDefaultReader',
      'ReadableStreamDefaultController',
      'ReadableStreamBYOBReader',
      'ReadableStreamBYOBRequest',
      'ReadableByteStreamController',
      'WritableStream',
      'WritableStreamDefaultWriter',
      'WritableStreamDefaultController',
      'TransformStream',
      'TransformStreamDefaultController',
      'ByteLengthQueuingStrategy',
      'CountQueuingStrategy',
    ],
    'standard',
  ],
];
