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
  ['web-streams', ['ReadableStream'], 'standard'],
  [
    'timers',
    ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'setImmediate', 'clearImmediate'],
    'standard',
  ],
  ['timers', ['queueMicrotask', 'performance']],
];
