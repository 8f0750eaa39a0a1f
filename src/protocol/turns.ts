/**
 * What a worker and the guest runtime say to each other. The worker queues turns; microtasks drain after each.
 * A run is `Start, Settle`, then after each wait `Reply..., Timer?, Settle`. If `Settle` may have run guest
 * code, such as a getter, how the run stands is posted in the next turn (`Start` or `End`), after its microtasks.
 */
import type { Positions } from './place.js';
import type { Part } from './value/format.js';

/** A value takes two parts: its wire's head and tail. */
export enum Turn {
  /** number: the run. Parts: its RunSetup as JSON, code, params, globals, ocpvars. */
  Start,
  /** number: the call. Parts: its value. */
  Reply,
  /** number: the call. Parts: `{ name, message, code }`. */
  Reject,
  Timer,
  /** number: the run. */
  Settle,
  /** The worker has given the run up, and keeps its session: the run ends without a result. */
  Abandon,
  /**
   * Follows the last `Settle` of a batch, or answers `Settled`, so that the guest can post how the run stands. With
   * number 1 it then does as `ScrubNow` does.
   */
  End,
  /** Scrubs and audits the context now, so that the next `Start` need not. */
  ScrubNow,
}

export type TurnFunction = (turn: Turn, number: number, ...parts: Part[]) => void;

export enum Post {
  /** note: the level. tail: the line. */
  Log,
  /** number: the call. note: the function's number. Wire: the arguments. */
  Call,
  /** number: milliseconds to the next timer, or -1. Runs queued behind this one are declined. */
  Wait,
  /** A run that had waited needs an `End`, to post how it stands. */
  Settled,
  /** number: the run's peak bytes, if known. note: the output, if the wire does not give it. Wire: the value. */
  Value,
  /** number: as for `Value`. Wire: the exception. */
  Throw,
  /** number: as for `Value`. note: the status. The run has passed a limit. */
  Halt,
  /** The context cannot serve another run; with number 1, nor can the isolate. Runs queued behind are declined. */
  NotReusable,
  /** As for `Value`, but host calls keep the run going. This value stands if the deadline comes before they end. */
  Provisional,
  /** number and tail: as `PostPiece` in value/pieces.ts has them. */
  Piece,
}

export type PostFunction = (post: Post, number: number, note: string, head: string, tail: Part) => void;

/** Source text from a service that writes code. Otherwise a wire: of the value, or of `{ name, message, code }`. */
export type Answer = string | [isValue: number, head: string, tail: Part];

/**
 * A synchronous host call is a service whose name is this mark, the call's number, a space and the function's number.
 * Its answer is the host's first reply, with a Reply in the place of `isValue`.
 */
export const HOST_CALL = '#';

/** V8 is told not to optimise a function whose name starts with this. */
export const UNOPTIMIZED = '$unoptimized';

export type ServiceFunction = (name: string, head: string, tail: Part) => Answer;

/** What is fixed for the life of a context. */
export enum ContextFlag {
  AllowEval = 1,
  Miniapps = 2,
  /** It may serve more than one run, with a scrub and an audit between them. */
  Recycled = 4,
  /** It keeps its state between runs. */
  Session = 8,
  /** The engine is QuickJS, whose stack traces do not follow an `await`. */
  QuickJs = 16,
}

export interface RunSetup {
  name: string;
  lineOffset: number;
  columnOffset: number;
  positions: Positions;
  /** The code evaluates to an async function that takes the run's Scope, not to the completion value. */
  isFunction: boolean;
  /** Unless it is 0, the turn has no code: the runtime asks for it, and may keep it by this number. */
  longCode: number;
  /** The code could delete a property, which makes the audit longer. */
  mayDelete: boolean;
  outputLimit: number;
  /** Unless it is 0, a log line is cut to this length, and counts toward no limit. */
  cutOutput: number;
  network: boolean;
  /** Four random 32-bit words for `Math.random`. */
  seed: number[];
  modules: [name: string, source: number][];
  packages: [name: string, source: number][];
  /** The export to call. */
  entry: string | null;
}
