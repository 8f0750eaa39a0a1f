/** The runtime's only links to its worker. No guest may get hold of the engine's functions, or of their errors. */
import { SafeError, setOwn, slice } from '../protocol/primordials.js';
import { Answer, type Post, type PostFunction } from '../protocol/turns.js';
import { decode, makeError } from '../protocol/value/decode.js';
import { encode } from '../protocol/value/encode.js';

// The bundle is the body of a function with these parameters: see scripts/bundles/guest.mjs.
declare const FERAL_POST: PostFunction;
declare const FERAL_SERVICE: (name: string, args: string) => string;
declare const FERAL_CLAIM: () => boolean;
declare const FLAVOUR: number;

export const flavour = FLAVOUR;

/** Takes the next queued run, unless the worker has taken it back. */
export const claim = (): boolean => FERAL_CLAIM();

/** Posts do not wait for the worker, so after this many the guest does, and cannot outrun it. */
const POSTS_BETWEEN_PAUSES = 1024;
let posts = 0;

/** The only way that a call to the engine fails. Its own error would hold the engine's function in a stack frame. */
const overflow = (): Error => makeError('RangeError', 'Maximum call stack size exceeded');

export function post(kind: Post, number = 0, first = '', second = ''): void {
  try {
    FERAL_POST(kind, number, first, second);
  } catch {
    throw overflow();
  }
}

/** For what a guest can post in a loop. */
export function postPaced(kind: Post, number: number, first: string, second: string): void {
  post(kind, number, first, second);
  if (++posts % POSTS_BETWEEN_PAUSES === 0) ask('pause', []);
}

export interface ErrorData {
  name: string;
  message: string;
  code?: unknown;
}

export function errorFrom({ name, message, code }: ErrorData): Error {
  const error = makeError(name, message);
  if (code !== undefined) setOwn(error, 'code', code);
  return error;
}

function ask(service: string, args: unknown[]): string {
  const wire = encode(args, { name: 'arguments' });
  let answer: string;
  try {
    answer = FERAL_SERVICE(`${service}`, wire);
  } catch {
    throw overflow();
  }
  if (answer[0] === Answer.Error) throw errorFrom(decode(slice(answer, 1)) as ErrorData);
  return answer;
}

/** Calls a service of the worker, and waits for its value. */
export const askValue = (service: string, args: unknown[]): unknown => decode(slice(ask(service, args), 1));

/** Only a service that writes code can answer here, so a guest cannot have its own text evaluated. */
export function askCode(service: string, args: unknown[]): string {
  const answer = ask(service, args);
  if (answer[0] !== Answer.Code) throw new SafeError(`${service} is not a code service`);
  return slice(answer, 1);
}
