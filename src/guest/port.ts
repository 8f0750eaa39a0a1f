/** The runtime's only links to its worker. No guest may get hold of the engine's functions, or of their errors. */
import type { ErrorData, Reply } from '../protocol/host-calls.js';
import { hasOwn, SafeError, setOwn } from '../protocol/primordials.js';
import {
  type Answer,
  ContextFlag,
  HOST_CALL,
  Post,
  type PostFunction,
  type ServiceFunction,
} from '../protocol/turns.js';
import { makeError } from '../protocol/value/build.js';
import { decode } from '../protocol/value/decode.js';
import { encode } from '../protocol/value/encode.js';
import { NOTHING, type Wire } from '../protocol/value/format.js';
import { postLongText } from '../protocol/value/pieces.js';

// The bundle is the body of a function with these parameters: see scripts/bundles/guest.mjs.
declare const FERAL_POST: PostFunction;
declare const FERAL_SERVICE: ServiceFunction;
declare const FERAL_CLAIM: () => boolean;
declare const CONTEXT_FLAGS: number;

export const contextFlags = CONTEXT_FLAGS;
export const isQuickJs = (CONTEXT_FLAGS & ContextFlag.QuickJs) !== 0;

/** Takes the next queued run, unless the worker has taken it back. */
export const claim = (): boolean => FERAL_CLAIM();

/** A post does not wait for the worker. After this many the guest waits once, so that posts cannot pile up. */
const POSTS_BETWEEN_PAUSES = 1024;
/** A log line counts as a post more for each this many characters: with `cutOutput`, no limit bounds their sum. */
const CHARS_PER_POST = 4096;
let posts = 0;
/** Pieces of a long text pile up likewise, and `malloc` would keep the room of a whole pile for each thread. */
const MAX_PIECES_AHEAD = 64;
let pieces = 0;

/**
 * A call to the engine can fail only by overflowing the stack. The error is replaced, because a frame of the engine's
 * own error would hand the guest the engine's function.
 */
const overflow = (): Error => makeError('RangeError', 'Maximum call stack size exceeded');

function postPiece(length: number, piece: string): void {
  FERAL_POST(Post.Piece, length, '', '', piece);
  if (++pieces % MAX_PIECES_AHEAD === 0) callService('catch-up', encode([], { name: 'arguments' }));
}

export function post(kind: Post, number = 0, note = '', wire = NOTHING): void {
  try {
    const { head, tail } = isQuickJs ? wire : postLongText(wire, postPiece);
    FERAL_POST(kind, number, note, head, tail);
  } catch {
    throw overflow();
  }
}

/** Call it after each post that a guest can make in a loop. */
export function pace(loggedChars = 0): void {
  posts += 1 + loggedChars / CHARS_PER_POST;
  if (posts < POSTS_BETWEEN_PAUSES) return;
  posts = 0;
  ask('pause', []);
}

export function errorFrom(data: ErrorData): Error {
  const error = makeError(data.name, data.message);
  if (hasOwn(data, 'code') && data.code !== undefined) setOwn(error, 'code', data.code);
  return error;
}

const read = (answer: Answer): unknown =>
  typeof answer === 'string' ? answer : decode({ head: answer[1], tail: answer[2] });

function callService(service: string, args: Wire): Answer {
  try {
    return FERAL_SERVICE(service, args.head, args.tail);
  } catch {
    throw overflow();
  }
}

function ask(service: string, args: unknown[]): Answer {
  const name = `${service}`;
  // A library can name any service, but only host-calls.ts keeps to the bounds on host calls.
  if (name[0] === HOST_CALL) throw new SafeError('No such service');
  const answer = callService(name, encode(args, { name: 'arguments' }));
  if (typeof answer !== 'string' && !answer[0]) throw errorFrom(read(answer) as ErrorData);
  return answer;
}

/** Calls a host function, and sleeps until the host's first reply. */
export function askHost(call: number, fn: number, args: Wire): { kind: Reply; reply: Wire } {
  const answer = callService(`${HOST_CALL}${call} ${fn}`, args) as Exclude<Answer, string>;
  return { kind: answer[0], reply: { head: answer[1], tail: answer[2] } };
}

/** Calls a service of the worker, and waits for its value. */
export const askValue = (service: string, args: unknown[]): unknown => read(ask(service, args));

/** Only a service that writes code can answer here, so a guest cannot have its own text evaluated. */
export function askCode(service: string, args: unknown[]): string {
  const answer = ask(service, args);
  if (typeof answer !== 'string') throw new SafeError(`${service} is not a code service`);
  return answer;
}
