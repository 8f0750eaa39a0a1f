/** The code between isolated-vm and the guest runtime, and the memory that it shares with the worker. */
import { HOST_CALL, Turn } from '../../../protocol/turns.js';

/** The words of that memory. */
export enum SharedWord {
  /** How many runs have started, counting the first of a batch from the outset; negative once the rest are revoked. */
  Starts,
  /** 1 when the answer of a slow service is ready. */
  Answered,
  /** Why the guest needs the worker: a `Need`. */
  Needed,
  /** How many turns the isolate has begun in its life, and how many the worker has let it. */
  Begun,
  Released,
  /** Of an answer that is in the mailbox: its first part, and the lengths of the other two. Negative if it is not. */
  AnswerKind,
  HeadLength,
  TailLength,
  Count,
}

export enum Need {
  None,
  /** It has taken all of its turns. A further turn withdraws this. */
  Idle,
  /** It waits for a service, whatever is queued meanwhile. */
  Service,
}

/** The mailbox follows the words, and holds this many characters. */
export const MAILBOX_LENGTH = 496;
export const MAILBOX_OFFSET = 4 * SharedWord.Count;
export const SHARED_BYTES = MAILBOX_OFFSET + 2 * MAILBOX_LENGTH;

/**
 * Evaluates to a function that boots the runtime.
 *
 * isolated-vm wakes the isolate's thread for each turn that is queued, and on a busy core the thread then displaces the
 * worker's, takes that one turn, and sleeps again. So a turn waits to be released, which a worker that is behind does
 * once it has queued them all.
 *
 * A service that answers with `undefined` is slow: the guest sleeps until the worker has the answer. A short one is in
 * the mailbox. For any other it asks again with no name. A host call is known to be slow, so it is sent without waiting
 * to hear that.
 */
export const glue = (
  runtime: string,
): string => `(function (post, service, slowService, shared, contextFlags, plan, keepPlan) {
  'use strict';
  const words = new Int32Array(shared), mailbox = new Uint16Array(shared, ${MAILBOX_OFFSET});
  const { fromCharCode } = String, { add, load, notify, store, wait } = Atomics, { now } = Date;
  const tell = (kind, number, note, head, tail) => post(kind, number, note, head, tail, now());
  const rouse = (need) => store(words, ${SharedWord.Needed}, need) && notify(words, ${SharedWord.Needed});
  const read = (start, length) => {
    let text = '';
    for (let at = start; at < start + length; at++) text += fromCharCode(mailbox[at]);
    return text;
  };
  const ask = (name, head, tail) => {
    store(words, ${SharedWord.Answered}, 0);
    const isSlow = name[0] === '${HOST_CALL}';
    if (isSlow) slowService(name, head, tail);
    rouse(${Need.Service});
    const answer = isSlow ? undefined : service(name, head, tail);
    if (answer !== undefined) return answer;
    wait(words, ${SharedWord.Answered}, 0);
    const kind = words[${SharedWord.AnswerKind}], headLength = words[${SharedWord.HeadLength}];
    return kind < 0 ? service() : [kind, read(0, headLength), read(headLength, words[${SharedWord.TailLength}])];
  };
  let starts = 0;
  const take = ${runtime}(tell, ask, () => starts++ === 0 || add(words, ${SharedWord.Starts}, 1) >= 0, contextFlags, (make) => plan ?? keepPlan(make()));
  return (turn, number, a, b, c, d, e, f, g, h) => {
    const begun = add(words, ${SharedWord.Begun}, 1);
    if (load(words, ${SharedWord.Released}) === begun) wait(words, ${SharedWord.Released}, begun);
    take(turn, number, a, b, c, d, e, f, g, h);
    if (turn === ${Turn.End}) starts = 0;
    if (load(words, ${SharedWord.Released}) === ((begun + 1) | 0)) rouse(${Need.Idle});
  };
})`;
