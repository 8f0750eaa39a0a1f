/** Where the reading of a packed wire stands. unpack.ts takes the steps. It runs in guests too. */
import { bufferOfView, create, SafeBigInt, SafeUint8Array } from '../../primordials.js';
import { type Makers, makeBytes } from '../build.js';
import type { Wire } from '../format.js';
import type { Filler } from './fillers.js';
import { SLOTS } from './layout.js';
import { newReader, type Reader } from './reader.js';
import { privateList } from './writer.js';

export type Container = Record<string | number, unknown>;

/** Makes the leaves that `JSON.stringify` cannot write, so that a caller can have text in their place. */
export interface Leaves {
  bigInt(decimal: string): unknown;
  /** `bytes` is a view of the wire. */
  bytes(type: string, bytes: Uint8Array, makers: Makers): unknown;
}

export interface Shape {
  keys: string[];
  /** Of its keys as JSON, with their colons. */
  textLength: number;
  /** Assigning to a key that Object.prototype has could call a setter, such as that of `__proto__`. */
  hasInheritedKey: boolean;
  /** The next object's keys are defined, not assigned. */
  defines: boolean;
  uses: number;
  filler: Filler | undefined;
}

/** A container whose filling has paused. */
export interface Frame {
  container: Container;
  /** Undefined for an array. */
  shape: Shape | undefined;
  next: number;
  count: number;
  number: number;
  /** The unpacker's `textLength` and `deepest` where the container began. */
  textStart: number;
  deepestBefore: number;
}

/** An object that is complete, with what it adds to a value each time that it is repeated. */
interface Repeatable {
  object: unknown;
  textLength: number;
  height: number;
}

export interface Unpacker {
  reader: Reader;
  /** Holds the value as its item 0. */
  root: unknown[];
  /** By depth, up to `pausedDepth`, which is -1 at the end. */
  paused: Frame[];
  pausedDepth: number;
  /** The greatest depth in the container in hand, and at the end in the value, with every repeat written out. */
  deepest: number;
  /** The value's length as JSON, with no escapes, and with DOUBLE_LENGTH for each double. */
  textLength: number;
  /** How much of that is for repeats. */
  repeatedLength: number;
  /** What the head's items, with their commas, would take if no character were escaped or had more than one byte. */
  lengthInHead: number;
  /** Words that no container has yet claimed for its members. So a short wire cannot ask for much memory. */
  freeWords: number;
  shapes: Shape[];
  /** The shape whose keys are being read. */
  newShape: Shape;
  /** By slot: a string, and its `textLength` once it has come again. */
  recent: (string | undefined)[];
  recentLengths: number[];
  /** By number, if the wire has repeats. */
  objects: Record<number, Repeatable | undefined> | undefined;
  objectCount: number;
  fillerCount: number;
  makers: Makers;
  leaves: Leaves;
}

const LEAVES: Leaves = {
  bigInt: (decimal) => SafeBigInt(decimal),
  bytes: (type, bytes, makers) => makeBytes(type, bufferOfView(new SafeUint8Array(bytes)), makers),
};

export const newShape = (): Shape => ({
  keys: privateList(),
  textLength: 0,
  hasInheritedKey: false,
  defines: false,
  uses: 0,
  filler: undefined,
});

/** It leaves the wire as it is, and the value shares no bytes with it. */
export function startUnpacking(wire: Wire, makers: Makers, leaves = LEAVES): Unpacker {
  const reader = newReader(wire);
  const root = [undefined];
  const paused = privateList<Frame>();
  paused[0] = {
    container: root as never,
    shape: undefined,
    next: 0,
    count: 1,
    number: -1,
    textStart: 0,
    deepestBefore: 0,
  };
  return {
    reader,
    root,
    paused,
    pausedDepth: 0,
    deepest: 0,
    textLength: 0,
    repeatedLength: 0,
    lengthInHead: 0,
    freeWords: reader.wordCount - 1,
    shapes: privateList(),
    newShape: newShape(),
    recent: privateList(SLOTS),
    recentLengths: privateList(SLOTS),
    objects: reader.hasRepeats ? create(null) : undefined,
    objectCount: 0,
    fillerCount: 0,
    makers,
    leaves,
  };
}
