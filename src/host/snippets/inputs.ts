/** Copies a run's inputs when the call is made, so that the caller may change them afterwards. */
import { GloveboxError } from '../../protocol/errors.js';
import type { EncodeOptions } from '../../protocol/value/encode.js';
import { encodeInNode } from '../../protocol/value/in-node.js';
import type { SnippetRequest } from '../options.js';
import type { HostFunctions } from './host-functions.js';

export type Inputs = [params: string, globals: string, ocpvars: string];

const EMPTY_OBJECT = encodeInNode({}, 'params');

function copy(value: unknown, field: string, onFunction?: EncodeOptions['onFunction']): string {
  try {
    return encodeInNode(value, field, onFunction);
  } catch (cause) {
    const { name, message } = Object(cause) as Error;
    const problem = name === 'DataCloneError' ? message : `${field} cannot be cloned: ${message}`;
    throw new GloveboxError('GLOVEBOX_INVALID_OPTION', `Option "${field}": ${problem}`, {
      field,
      cause,
    });
  }
}

export function encodeInputs({ params, globals, ocpvars, preset }: SnippetRequest, functions: HostFunctions): Inputs {
  return [
    params === undefined ? EMPTY_OBJECT : copy(params, 'params'),
    globals ? copy({ ...globals }, 'globals', (fn, owner) => functions.add(fn, owner)) : '',
    preset ? (ocpvars === undefined ? EMPTY_OBJECT : copy(ocpvars, 'ocpvars')) : '',
  ];
}
