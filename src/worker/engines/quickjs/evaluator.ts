/** Evaluates code for a guest. Libraries and modules come again in run after run, so they are loaded as bytecode. */
import type { Answer } from '../../../protocol/turns.js';
import { EvalFlag, type Handle } from './abi.js';
import type { Machine } from './machine.js';
import type { SnapshotBuilder } from './snapshot-builder.js';

/** Shorter code is parsed in less time than it takes to compile apart. */
const MIN_HELD_LENGTH = 1024;
/** What a guest gets in place of code that is held. No code that parses starts so. */
const HELD = '\\held';
const LAST_MATCH = /\bRegExp\s{0,9}(?:\[|\.\s{0,9}(?:\$|input|last|left|right))/;

export class Evaluator {
  readonly #snapshots: SnapshotBuilder;
  #held = '';

  constructor(snapshots: SnapshotBuilder) {
    this.#snapshots = snapshots;
  }

  /** A guest does nothing with a service's code but evaluate it at once, so long code need not cross and come back. */
  holdCode(answer: Answer): Answer {
    if (typeof answer !== 'string' || answer.length < MIN_HELD_LENGTH) return answer;
    this.#held = answer;
    return HELD;
  }

  /** Call it when a guest leaves the thread. */
  forget(): void {
    this.#held = '';
  }

  readsLastMatch(code: string): boolean {
    return LAST_MATCH.test(code.startsWith(HELD) ? this.#held : code);
  }

  evaluate(machine: Machine, code: Handle, url: string, memoryLimitMib: number): Handle {
    if (url.startsWith('snippet') || !machine.text(code).startsWith(HELD)) {
      return machine.evaluate(code, url, EvalFlag.Indirect);
    }
    // It is a single expression, so it means the same as a script.
    const bytecode = this.#snapshots.bytecode(this.#held, url, memoryLimitMib);
    if (bytecode) return machine.runBytecode(bytecode);
    // It does not compile, and the guest gets the error that says why.
    const text = machine.toGuest(this.#held);
    const result = machine.evaluate(text, url, EvalFlag.Indirect);
    machine.c.qjs_free_value(text);
    return result;
  }

  parses(machine: Machine, code: Handle): boolean {
    const { c } = machine;
    const compiled = machine.evaluate(code, '', EvalFlag.Indirect | EvalFlag.CompileOnly);
    const failed = c.qjs_is_exception(compiled);
    c.qjs_free_value(compiled);
    if (failed) c.qjs_free_value(c.qjs_get_exception());
    return !failed;
  }
}
