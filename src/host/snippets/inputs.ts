/** Copies a run's inputs when the call is made, so that the caller may change them afterwards. */
import { GloveboxError } from '../../protocol/errors.js';
import { MIB } from '../../protocol/limits.js';
import type { Engine } from '../../protocol/types.js';
import { encode, encodeOrPack } from '../../protocol/value/encode.js';
import { NOTHING, type Wire } from '../../protocol/value/format.js';
import type { EncodeOptions } from '../../protocol/value/rules.js';
import type { SnippetRequest } from '../options.js';
import type { HostFunctions } from './host-functions.js';

export type Inputs = [params: Wire, globals: Wire, ocpvars: Wire];

export const NO_INPUTS: Inputs = [NOTHING, NOTHING, NOTHING];

const EMPTY_OBJECT = encode({}, { name: 'params' });

type OnFunction = EncodeOptions['onFunction'];

export type Encoder = typeof encode;

/**
 * A wire counts as its guest's memory, and short numbers are up to three times longer packed than as JSON. So a value
 * that would take more than this share of `memoryLimit` is left to JSON.
 */
const MAX_PACKED_SHARE = 1 / 4;

/** QuickJS reads the packed form too, but it has no compiler, so its own JSON parser is the quicker. */
export const encoderFor = (engine: Engine, { memoryLimit }: SnippetRequest): Encoder =>
  engine === 'v8' ? (value, options) => encodeOrPack(value, options, MAX_PACKED_SHARE * memoryLimit * MIB) : encode;

/** Writes one of the host's values: `params`, `globals`, or what a host function gives. */
export const encodeForGuest = (encoder: Encoder, value: unknown, name: string, onFunction?: OnFunction): Wire =>
  encoder(value, { name, onFunction, callsToJson: true, isBuffer: Buffer.isBuffer });

/** Writes an option, and names it if it cannot cross. */
export function copyOption(value: unknown, field: string, onFunction?: OnFunction, encoder = encode): Wire {
  try {
    return encodeForGuest(encoder, value, field, onFunction);
  } catch (cause) {
    const { name, message } = Object(cause) as Error;
    const problem = name === 'DataCloneError' ? message : `${field} cannot be cloned: ${message}`;
    throw new GloveboxError('GLOVEBOX_INVALID_OPTION', `Option "${field}": ${problem}`, {
      field,
      cause,
    });
  }
}

export function encodeInputs(request: SnippetRequest, functions: HostFunctions, encoder: Encoder): Inputs {
  const { params, globals, ocpvars, preset } = request;
  const copy = (value: unknown, field: string, onFunction?: OnFunction): Wire =>
    value === undefined ? EMPTY_OBJECT : copyOption(value, field, onFunction, encoder);
  return [
    copy(params, 'params'),
    globals ? copy({ ...globals }, 'globals', (fn, owner, name) => functions.add(fn, owner, name)) : NOTHING,
    preset ? copy(ocpvars, 'ocpvars') : NOTHING,
  ];
}
