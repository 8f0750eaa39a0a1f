/** Copies a run's inputs when the call is made, so that the caller may change them afterwards. */
import { GloveboxError } from '../../protocol/errors.js';
import { encode } from '../../protocol/value/encode.js';
import { NOTHING, type Wire } from '../../protocol/value/format.js';
import type { EncodeOptions } from '../../protocol/value/tree.js';
import type { SnippetRequest } from '../options.js';
import type { HostFunctions } from './host-functions.js';

export type Inputs = [params: Wire, globals: Wire, ocpvars: Wire];

const EMPTY_OBJECT = encode({}, { name: 'params' });

/** Writes one of the host's values: `params`, `globals`, or what a host function gives. */
export const encodeForGuest = (value: unknown, name: string, onFunction?: EncodeOptions['onFunction']): Wire =>
  encode(value, { name, onFunction, callsToJson: true, isBuffer: Buffer.isBuffer });

/** Writes an option, and names it if it cannot cross. */
export function copyOption(value: unknown, field: string, onFunction?: EncodeOptions['onFunction']): Wire {
  try {
    return encodeForGuest(value, field, onFunction);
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
    params === undefined ? EMPTY_OBJECT : copyOption(params, 'params'),
    globals ? copyOption({ ...globals }, 'globals', (fn, owner, name) => functions.add(fn, owner, name)) : NOTHING,
    preset ? (ocpvars === undefined ? EMPTY_OBJECT : copyOption(ocpvars, 'ocpvars')) : NOTHING,
  ];
}
