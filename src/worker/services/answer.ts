/** Answers a guest's call to a service. */
import { errorWire } from '../../protocol/host-calls.js';
import { MIB } from '../../protocol/limits.js';
import type { Answer } from '../../protocol/turns.js';
import { encode } from '../../protocol/value/encode.js';
import { lengthOf, type Wire } from '../../protocol/value/format.js';
import { decodeFromGuest, newBudget } from '../../protocol/value/from-guest.js';
import { maxCodeLength } from '../prepare.js';
import type { Run } from '../run.js';
import { RUNTIME_CODE_SERVICES, RUNTIME_SERVICES } from './runtime.js';
import type { CodeService, Service } from './service.js';
import { GENERATORS, LIBRARY_SERVICES } from './table.js';

/** The longest arguments of one call, since decoding them holds up the worker. Libraries send long data in pieces. */
const MAX_WIRE_LENGTH = 8 * MIB;

const generators = new Map(Object.entries(GENERATORS));

/** The key is the generator's name, a colon, and its own key. */
const generated: CodeService = (run, key) => {
  const name = key.slice(0, key.indexOf(':'));
  const generator = generators.get(name);
  if (!generator) throw new Error('No such generator');
  return generator(run, key.slice(name.length + 1));
};

const valueServices = new Map<string, Service>(Object.entries({ ...LIBRARY_SERVICES, ...RUNTIME_SERVICES }));
const codeServices = new Map<string, CodeService>(Object.entries({ ...RUNTIME_CODE_SERVICES, generated }));

function refusal(thrown: unknown): Answer {
  const { head, tail } = errorWire(thrown);
  return [0, head, tail];
}

function serve(run: Run, name: string, untrustedArgs: unknown, outOfMemory: () => void): Answer | Promise<Answer> {
  if (!Array.isArray(untrustedArgs)) throw new TypeError('Malformed arguments');
  const writer = codeServices.get(name);
  const service = valueServices.get(name);
  if (!writer && !service) throw new Error('No such service');
  const result = writer ? writer(run, String(untrustedArgs[0])) : service?.(run, ...(untrustedArgs as never[]));
  const write = (value: unknown): Answer => {
    const wire = encode(value, { name: 'result' });
    run.crossed(lengthOf(wire));
    if (!writer) return [1, wire.head, wire.tail];
    if (lengthOf(wire) > maxCodeLength(run)) outOfMemory();
    return `${value}`;
  };
  return result instanceof Promise ? result.then(write).catch(refusal) : write(result);
}

/** Never throws or rejects. With no run, the isolate is being disposed of. */
export function answer(
  run: Run | undefined,
  name: string,
  wire: Wire,
  outOfMemory: () => void,
): Answer | Promise<Answer> {
  if (!run) return refusal(new Error('The run has ended'));
  try {
    if (lengthOf(wire) > MAX_WIRE_LENGTH) throw new RangeError('The arguments are too long');
    run.crossed(lengthOf(wire));
    return serve(run, name, decodeFromGuest(wire, newBudget()), outOfMemory);
  } catch (thrown) {
    return refusal(thrown);
  }
}
