/** How the author's values enter and leave the guest: `params`, `globals`, host calls and the result. */
import type { Makers } from '../protocol/value/build.js';
import { decode } from '../protocol/value/decode.js';
import { type Draft, draftOf } from '../protocol/value/encode.js';
import type { Wire } from '../protocol/value/format.js';
import { library } from './libraries.js';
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
  decode(wire, { makeBuffer, makeFunction });

/**
 * The value is packed only if its wire is no longer than `maxLength`. Throws an error named `DataCloneError`, with a
 * path that starts at `name`, if a part cannot cross.
 */
export const writeValue = (value: unknown, name: string, maxLength: number): Draft =>
  draftOf(value, { name, stacks: true, callsToJson: true, isBuffer }, maxLength);
