/** Copies a run's inputs when the call is made, so that the caller may change them afterwards. */
import { GloveboxError } from '../../protocol/errors.js';
import { type EncodeOptions, encode } from '../../protocol/value/encode.js';
import type { SnippetRequest } from '../options.js';
import type { HostFunctions } from './host-functions.js';

export type Inputs = [params: string, globals: string, ocpvars: string];

const EMPTY_OBJECT = encode({}, { name: 'params' });

function copy(value: unknown, options: EncodeOptions): string {
  try {
    return encode(value, options);
  } catch (cause) {
    const { name, message } = Object(cause) as Error;
    const problem = name === 'DataCloneError' ? message : `${options.name} cannot be cloned: ${message}`;
    throw new GloveboxError('GLOVEBOX_INVALID_OPTION', `Option "${options.name}": ${problem}`, {
      field: options.name,
      cause,
    });
  }
}

export function encodeInputs({ params, globals, ocpvars, preset }: SnippetRequest, functions: HostFunctions): Inputs {
  return [
    params === undefined ? EMPTY_OBJECT : copy(params, { name: 'params' }),
    globals ? copy({ ...globals }, { name: 'globals', onFunction: (fn, owner) => functions.add(fn, owner) }) : '',
    preset ? (ocpvars === undefined ? EMPTY_OBJECT : copy(ocpvars, { name: 'ocpvars' })) : '',
  ];
}
