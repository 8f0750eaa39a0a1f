/**
 * Gives a common shape a function of its own that assigns its keys. V8 remembers at each assignment in the source which
 * key it met, so one loop for all shapes is five times slower than a function for each. It runs in guests too.
 *
 * The source depends only on the number of keys. No key, nor anything else of the wire, ever becomes code.
 */
import { keys as keysOf, mapGet, mapSet, SafeMap, stringify } from '../../primordials.js';
import type { Container, Unpacker } from './unpacker.js';

/** Reads members into the container until the reader must pause, and says how many it has read. */
export type Filler = (container: Container, unpacker: Unpacker, depth: number) => number;

type Read = (unpacker: Unpacker, depth: number) => unknown;

/** Fillers outlast a value, so that the next one like it finds them compiled. When it is full, the cache starts again. */
const MAX_CACHED = 128;
const MAX_ID_LENGTH = 4096;
let cache: Map<string, Filler> | undefined;
let made = 0;

function sourceFor(count: number): string {
  let body = '';
  for (let i = 0; i < count; i++) body += `if(r.nextWord>=r.pauseAt)return ${i};o[k[${i}]]=read(u,d);`;
  // V8 would give two functions with the same source the same memory of keys.
  return `'use strict';(k,read)=>(o,u,d)=>{const r=u.reader;${body}return ${count}}//${made}\n//# sourceURL=glovebox`;
}

/** `keys` has no prototype, and is kept. Undefined if they are too long to keep. */
export function fillerFor(keys: string[], read: Read, evaluate: (source: string) => unknown): Filler | undefined {
  const id = stringify(keys);
  let filler = cache && mapGet(cache, id);
  if (filler || id.length > MAX_ID_LENGTH) return filler;
  // V8 knows a key at a glance only by its one interned copy.
  for (let i = 0; i < keys.length; i++) keys[i] = keysOf({ [keys[i] as string]: 0 })[0] as string;
  filler = (evaluate(sourceFor(keys.length)) as (keys: string[], read: Read) => Filler)(keys, read);
  if (made++ % MAX_CACHED === 0 || !cache) cache = new SafeMap();
  mapSet(cache, id, filler);
  return filler;
}
