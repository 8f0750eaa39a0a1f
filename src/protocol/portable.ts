/** What the portable engine's code in a guest asks of the thread that runs it. */
import type { Part } from './value/format.js';

export enum Op {
  /** The guest runtime's links: see src/guest/port.ts. */
  Post,
  Service,
  /** Code, URL → its completion value, as an indirect `eval` gives it. */
  Evaluate,
  /** Code → whether it has no syntax error. */
  Parses,
  /** Code → whether it names `RegExp.$1` or one of its kind. */
  ReadsLastMatch,
  /** → the function that makes `Intl`. */
  LoadIntl,
  /** → an IntlShape, as JSON. */
  IntlShape,
  /** Owner, its Settings as JSON, member, tagged arguments → an IntlAnswer, as JSON. */
  Intl,
  /** Method, time, arguments → what the thread's own `Date` gives. */
  Date,
}

export type ThreadFunction = (op: Op, ...args: (Part | number)[]) => unknown;

/** The first character of a value that crosses to `Intl`. JSON alone has no NaN, BigInt or undefined. */
export enum Tag {
  Number = 'n',
  BigInt = 'b',
  String = 's',
  Boolean = 't',
  Undefined = 'u',
  Null = 'z',
  /** An option that is an object. Its text follows; as a boolean it is true whatever that is. */
  Object = 'o',
  /** JSON follows: a list of tagged values. */
  List = 'l',
  /** JSON follows: a list of pairs of a key and a tagged value. */
  Record = 'r',
}

/** What a service was constructed with, tagged. */
export type Settings = [locales: string, options: string];

/** The thread's `Intl`, so that a guest's has the same members on every version of Node. */
export type IntlShape = [
  owner: string,
  length: number,
  members: [name: string, kind: 'method' | 'getter' | 'static', length: number][],
][];

export type IntlAnswer = [value?: unknown] | [value: null, errorName: string, message: string];
