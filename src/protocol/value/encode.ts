/** Writes a structured clone as a wire. It runs in the host and in guests, so it uses only captured built-ins. */
import { lengthOfView, SafeArrayBuffer, SafeUint8Array, setBytes, stringify } from '../primordials.js';
import { Form, NOTHING, type Wire } from './format.js';
import { type EncodeOptions, isJsonPrimitive, type Tree, toTree } from './tree.js';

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

export function toWire(tree: Tree): Wire {
  if (typeof tree.root === 'string') return { head: Form.String, tail: tree.root };
  const json = stringify(tree.root);
  if (tree.nodeCount === 0) return { head: Form.Json, tail: json };
  return { head: json, tail: tree.viewCount > 0 ? allBytes(tree) : '' };
}

/** Throws an error named `DataCloneError`, with the path of the part that cannot be cloned. */
export function encode(value: unknown, options: EncodeOptions): Wire {
  if (value === undefined) return NOTHING;
  if (typeof value === 'string') return { head: Form.String, tail: value };
  if (isJsonPrimitive(value)) return { head: Form.Json, tail: `${value}` };
  return toWire(toTree(value, options));
}
