/** One Python cell, as the host knows it: its inputs, its host calls, and what it shows and gives. All of that is untrusted. */
import { errorWire, Reply } from '../../../protocol/host-calls.js';
import { EXCEPTION_ALLOWANCE, MIB, MIN_ARGUMENT_LIMIT } from '../../../protocol/limits.js';
import type { RunContext } from '../../../protocol/types.js';
import { encode } from '../../../protocol/value/encode.js';
import type { Wire } from '../../../protocol/value/format.js';
import { HostCalls } from '../../host-calls.js';
import type { ProgramRequest } from '../../options.js';
import type { RunScope } from '../../run-scope.js';
import { DecodeQueue } from '../../snippets/decode-queue.js';
import type { HostFunctions } from '../../snippets/host-functions.js';
import { type CellOutcome, readCellOutcome } from './cell-outcome.js';
import { Kind, type Message, MessageReader, packetsOf } from './packets.js';

/** What a running cell can do with its interpreter. */
export interface CellInterpreter {
  /** Resolves when they have left the host. */
  sendPackets(packets: Buffer[]): Promise<void>;
  killInterpreter(): void;
}

export interface CellInputs {
  request: ProgramRequest;
  /** The variables that the interpreter does not have already. */
  env: Record<string, string>;
  /** The packets of the run's own `params` and `globals`. */
  names: Buffer[];
  functions: HostFunctions;
  /** It has no session, and ends as a script does. */
  isLone: boolean;
}

/** Even an empty display costs the host memory. */
const LEAST_DISPLAY_BYTES = 32;

export class Cell {
  readonly #inputs: CellInputs;
  readonly #scope: RunScope;
  readonly #calls: HostCalls;
  readonly #messages: MessageReader;
  readonly #decoding = new DecodeQueue();
  readonly #displays: Wire[] = [];
  #interpreter: CellInterpreter | undefined;
  /** The message that ended the cell, with its value or its exception. */
  #last: Message | undefined;
  /** What is left of the output limit. The supervisor counts only stdout and stderr. */
  #roomBytes: number;
  #unsentReplyBytes = 0;

  /** Make it in the caller's async context, which is the one that host functions get. */
  constructor(inputs: CellInputs, scope: RunScope) {
    const { tenant, runId, outputLimit, hostCallLimit = Number.POSITIVE_INFINITY } = inputs.request;
    this.#inputs = inputs;
    this.#scope = scope;
    this.#roomBytes = outputLimit;
    this.#messages = new MessageReader(Math.max(outputLimit + EXCEPTION_ALLOWANCE, MIN_ARGUMENT_LIMIT));
    this.#calls = new HostCalls(inputs.functions, {
      tenant,
      id: runId,
      limit: hostCallLimit,
      reply: (call, kind, wire) => this.#reply(call, kind, wire),
      overLimit: () => scope.stop({ status: 'error', limit: 'hostCallLimit' }),
    });
    scope.onStop(() => this.#calls.close());
  }

  get hostCalls(): number {
    return this.#calls.count;
  }

  /** Whether this is the run that a host function is serving. */
  isCaller(context: RunContext | undefined): boolean {
    return this.#calls.serves(context);
  }

  /** Gives the packets that start it. */
  start(interpreter: CellInterpreter): Buffer[] {
    this.#interpreter = interpreter;
    const { request, env, names, isLone } = this.#inputs;
    const { code, filename = null, args = [] } = request;
    return [...names, ...packetsOf(Kind.Cell, 0, encode([code, filename, args, env, isLone], { name: 'cell' }))];
  }

  /** The part of some stdout or stderr that the displays have left room for. */
  fitting(output: Buffer): Buffer {
    // The supervisor has cut it already, and it takes no room.
    if (this.#inputs.request.cutOutput) return output;
    const kept = output.subarray(0, this.#roomBytes);
    this.#spend(output.length);
    return kept;
  }

  take(untrustedPacket: Buffer): void {
    try {
      const message = this.#messages.add(untrustedPacket);
      if (message) this.#takeMessage(message);
    } catch {
      this.#scope.stop({ status: 'error', error: "The cell has broken its interpreter's link to the host" });
      this.#interpreter?.killInterpreter();
    }
  }

  /** No more host functions are called, and no more replies go out. */
  end(): void {
    this.#calls.close();
  }

  /** Call it once the run has ended. Long values are read in slices, between the host's other work. */
  async outcome(): Promise<CellOutcome> {
    const last = this.#last;
    const allowance = last?.kind === Kind.Raised ? EXCEPTION_ALLOWANCE : 0;
    const fits = !last || last.bytes <= this.#roomBytes + allowance;
    const outcome = await readCellOutcome(this.#displays, fits ? last : undefined);
    return fits ? outcome : { ...outcome, ending: { status: 'output' } };
  }

  #spend(bytes: number): boolean {
    const fits = bytes <= this.#roomBytes;
    this.#roomBytes = fits ? this.#roomBytes - bytes : 0;
    if (!fits) this.#scope.stop({ status: 'output' });
    return fits;
  }

  #takeMessage(message: Message): void {
    const { kind, bytes, untrustedWire } = message;
    if (kind === Kind.Call) this.#call(message);
    else if (kind === Kind.Finished || kind === Kind.Raised) this.#last = message;
    else if (kind !== Kind.Display) throw new TypeError('Unknown message');
    else if (this.#spend(Math.max(bytes, LEAST_DISPLAY_BYTES))) this.#displays.push(untrustedWire);
  }

  #call({ first: call, second: untrustedFunction, untrustedWire, bytes }: Message): void {
    const { outputLimit } = this.#inputs.request;
    if (this.#scope.cause) return;
    if (bytes > Math.max(outputLimit, MIN_ARGUMENT_LIMIT)) {
      const tooLong = new RangeError(`The arguments of a host call exceed the output limit of ${outputLimit} bytes`);
      this.#reply(call, Reply.Throw, errorWire(tooLong));
      return;
    }
    void this.#decoding.add(untrustedWire, this.#calls.answer(call, untrustedFunction, untrustedWire));
  }

  #reply(call: number, kind: Reply, wire: Wire): void {
    const packets = packetsOf(kind === Reply.Value ? Kind.Return : Kind.Throw, call, wire);
    const bytes = packets.reduce((sum, { length }) => sum + length, 0);
    this.#unsentReplyBytes += bytes;
    if (this.#unsentReplyBytes > this.#inputs.request.memoryLimit * MIB) this.#scope.stop({ status: 'memory' });
    else {
      void this.#interpreter?.sendPackets(packets).then(() => {
        this.#unsentReplyBytes -= bytes;
      });
    }
  }
}
