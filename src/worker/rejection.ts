import { type Ending, failure } from './run.js';

const MAX_CHARACTERS = 4000;
/** What isolated-vm gives in place of a rejected object that is not like an error. */
const NOT_AN_ERROR = 'An object was thrown from supplied code within isolated-vm';

/** The ending for an unhandled rejection, from the engine's copy of the value: a primitive, or name, message and stack. */
export function rejectionEnding(copy: unknown): Ending {
  if (copy instanceof Error && !copy.message.startsWith(NOT_AN_ERROR)) {
    const { name, message, stack = '' } = copy;
    // A copy of something with no stack of its own gets the worker's.
    const isOurs = stack.includes(__dirname) || stack.includes('node:internal');
    return failure({
      name: name.slice(0, MAX_CHARACTERS),
      message: message.slice(0, MAX_CHARACTERS),
      stack: (isOurs ? `${name}: ${message}` : stack).slice(0, 2 * MAX_CHARACTERS),
    });
  }
  const message = copy instanceof Error ? 'Unhandled rejection' : String(copy).slice(0, MAX_CHARACTERS);
  return failure({ name: 'Error', message, stack: `Error: ${message}` });
}
