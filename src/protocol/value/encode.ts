/** Writes a structured clone as a wire. It runs in the host and in guests, so it uses only captured built-ins. */
import { hasOwn, lengthOfView, SafeArrayBuffer, SafeUint8Array, setBytes, stringify } from '../primordials.js';
import { Form, NOTHING, type Wire } from './format.js';
import { pack } from './packed/pack.js';
import { type EncodeOptions, rulesOf } from './rules.js';
import { isJsonPrimitive, type Tree, toTree } from './tree.js';

/**
 * A heavier value is packed. In a context that has been used a few times that is the quicker way from a quarter of this,
 * but in a new one, where the packer has yet to be compiled, JSON is the quicker up to about a megabyte.
 */
const MAX_JSON_WEIGHT = 4096;

/** A packed wire, or a tree whose bytes have yet to be copied. */
export type Draft = Wire | Tree;

export const isTree = (draft: Draft): draft is Tree => hasOwn(draft, 'root');

/** A large value is packed, if that form can hold it within `maxLength`. Throws as `encode` does. */
export function draftOf(value: unknown, options: EncodeOptions, maxLength: number): Draft {
  const rules = rulesOf(options);
  return toTree(value, rules, MAX_JSON_WEIGHT) ?? pack(value, rules, maxLength) ?? toTree(value, rules);
}

function allBytes({ views, viewCount, byteCount }: Tree): ArrayBuffer {
  const buffer = new SafeArrayBuffer(byteCount);
  const bytes = new SafeUint8Array(buffer);
  for (let i = 0, at = 0; i < viewCount; i++) {
    const view = views[i] as Uint8Array;
    setBytes(bytes, view, at);
    at += lengthOfView(view);
  }
  return buffer;
}

export function toWire(tree: Draft): Wire {
  if (!isTree(tree)) return tree;
  if (typeof tree.root === 'string') return { head: Form.String, tail: tree.root };
  const json = stringify(tree.root);
  if (tree.nodeCount === 0) return { head: Form.Json, tail: json };
  return { head: json, tail: tree.viewCount > 0 ? allBytes(tree) : '' };
}

function primitiveWire(value: unknown): Wire | undefined {
  if (value === undefined) return NOTHING;
  if (typeof value === 'string') return { head: Form.String, tail: value };
  return isJsonPrimitive(value) ? { head: Form.Json, tail: `${value}` } : undefined;
}

/**
 * Writes one of the forms that are JSON, which Python reads too. Throws an error named `DataCloneError`, with the path
 * of the part that cannot be cloned.
 */
export const encode = (value: unknown, options: EncodeOptions): Wire =>
  primitiveWire(value) ?? toWire(toTree(value, rulesOf(options)));

/** As `encode`, for a reader in JavaScript, which also knows the packed form. */
export const encodeOrPack = (value: unknown, options: EncodeOptions, maxPackedLength = 1 / 0): Wire =>
  primitiveWire(value) ?? toWire(draftOf(value, options, maxPackedLength));
