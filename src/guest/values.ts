/** How the author's values enter and leave the guest: `params`, `globals`, host calls and the result. */
import type { Makers } from '../protocol/value/build.js';
import { decode } from '../protocol/value/decode.js';
import { type Draft, draftOf } from '../protocol/value/encode.js';
import type { Wire } from '../protocol/value/format.js';
import { type EncodeOptions, rulesOf } from '../protocol/value/rules.js';
import { type Tree, toTree } from '../protocol/value/tree.js';
import { evaluate } from './evaluate.js';
import { library } from './libraries.js';
import { isQuickJs } from './port.js';
import { state } from './state.js';

interface BufferClass {
  from(bytes: ArrayBuffer): object;
  isBuffer(value: unknown): boolean;
}

/** Until the run has loaded that library, nothing is a Buffer. */
const isBuffer = (view: ArrayBufferView): boolean =>
  (state.world.libraries.buffer?.Buffer as BufferClass | undefined)?.isBuffer(view) === true;

const makeBuffer = (bytes: ArrayBuffer): object => (library('buffer').Buffer as BufferClass).from(bytes);

export const readValue = (wire: Wire, makeFunction?: Makers['makeFunction']): unknown =>
  decode(wire, { makeBuffer, makeFunction, evaluate });

const optionsFor = (name: string): EncodeOptions => ({ name, stacks: true, callsToJson: true, isBuffer });

/** Throws an error named `DataCloneError`, with a path that starts at `name`, if a part cannot cross. */
export const treeOf = (value: unknown, name: string): Tree => toTree(value, rulesOf(optionsFor(name)));

/** As `treeOf`, but it packs a large value within `maxLength`. QuickJS has no compiler, so there JSON is the quicker. */
export const writeValue = (value: unknown, name: string, maxLength: number): Draft =>
  isQuickJs ? treeOf(value, name) : draftOf(value, optionsFor(name), maxLength);
