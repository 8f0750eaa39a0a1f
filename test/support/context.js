// Drives the guest runtime in a bare isolate, so that a test can see the audit's verdict and check it.
import { readFileSync } from 'node:fs';
import ivm from 'isolated-vm';
import { ContextFlag, Post, Turn } from '../../dist/protocol/turns.js';
import { decode } from '../../dist/protocol/value/decode.js';
import { plainAudit, reachable } from './intrinsics.js';

const guestFile = (name) => readFileSync(new URL(`../../dist/guest/${name}.js`, import.meta.url), 'utf8');

function service(name, head, tail) {
  return name === 'library' ? guestFile(`lib/${decode({ head, tail })[0]}`) : [1, '', ''];
}

export class Harness {
  #boot;
  #oracle;
  /** As in a worker, the first context makes the audit's plan and the others follow it. */
  #plan;
  #contexts = 0;

  constructor({ allowEval = false, inspector = false } = {}) {
    this.options = { inspector };
    this.contextFlags = ContextFlag.Recycled | (allowEval ? ContextFlag.AllowEval : 0);
    this.#newIsolate();
  }

  #newIsolate() {
    if (this.isolate && !this.isolate.isDisposed) this.isolate.dispose();
    this.isolate = new ivm.Isolate({ memoryLimit: 512, onUnhandledRejection: () => {}, ...this.options });
    this.#boot = this.isolate.compileScriptSync(`(post, service, contextFlags, plan, keep) => {
      const privateEval = eval;
      const turn = ${guestFile('runtime')}(post, service, () => true, contextFlags, (make) => plan ?? keep(make()));
      return { turn, list: () => ((eval) => (${reachable})())(privateEval) };
    }`);
    this.#oracle = this.isolate.compileScriptSync(`({ list }) => (${plainAudit})(list())`);
  }

  /** A new context. Without `oracle`, nothing but the runtime has touched it. */
  renew({ oracle = true } = {}) {
    if (++this.#contexts % 200 === 0 || this.isolate.isDisposed) this.#newIsolate();
    this.context?.release();
    this.context = this.isolate.createContextSync(this.options);
    const post = (kind) => {
      this.posts.push(kind);
    };
    const reference = { reference: true };
    this.parts = this.#boot
      .runSync(this.context, reference)
      .applySync(undefined, [post, service, this.contextFlags, this.#plan, (plan) => (this.#plan = plan)], {
        result: reference,
      });
    this.turn = this.parts.getSync('turn', reference);
    this.check =
      oracle &&
      this.#oracle
        .runSync(this.context, reference)
        .applySync(undefined, [this.parts.derefInto()], { result: reference });
    this.isClean = true;
  }

  /** An expression for each object that a guest can reach. */
  expressions() {
    this.renew();
    return this.context.evalClosureSync(
      'return $0.list().map(([expression]) => expression)',
      [this.parts.derefInto()],
      { result: { copy: true } },
    );
  }

  /** Runs a script. `fast` is whether the runtime would use the context again; `change` is what the plain audit finds. */
  run(code, timeout = 10_000) {
    if (!this.isClean) this.renew();
    this.isClean = false;
    this.posts = [];
    const setup = {
      name: 't',
      lineOffset: 0,
      columnOffset: 0,
      positions: '[0,[]]',
      outputLimit: 1e7,
      modules: [],
      seed: [1, 2, 3, 4],
    };
    const turn = (...args) => this.turn.applySync(undefined, args, { timeout });
    turn(
      Turn.Start,
      1,
      JSON.stringify({ ...setup, mayDelete: code.includes('delete') }),
      code,
      'J',
      '{}',
      '',
      '',
      '',
      '',
    );
    for (const next of [Turn.Settle, Turn.End, Turn.ScrubNow]) turn(next, 1);
    const ended = this.posts.includes(Post.Value) || this.posts.includes(Post.Throw);
    const fast = ended && !this.posts.includes(Post.NotReusable);
    const change = this.check.applySync();
    this.isClean = fast && change === '';
    return { fast, change };
  }
}
