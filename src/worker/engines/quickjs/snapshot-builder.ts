/**
 * Makes what guests start from: the memory image of a context that is ready for a run, and bytecode. Both are made in
 * a memory where no guest has run, since they go to every tenant.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MIB } from '../../../protocol/limits.js';
import { readGuestFile } from '../../engine.js';
import { dropped } from '../../garbage.js';
import {
  DATA_END,
  DATA_START,
  EvalFlag,
  INTRINSICS,
  type Module,
  PAGE_BYTES,
  STACK_BYTES,
  STACK_TOP,
  STRIP_SOURCE,
} from './abi.js';
import { type Hooks, Low, Machine } from './machine.js';
import { heapLimit, INITIAL_BYTES, newMemory } from './memory.js';

const FIRST_COLLECTION_BYTES = 2 * MIB;
const MAX_KEPT_BYTES = 32 * MIB;
/** Enough to compile the runtime and the libraries. */
const OWN_LIMIT_MIB = 64;

export interface Image {
  /** What lies below the stack, from DATA_START, and above it. */
  data: Uint8Array;
  heap: Uint8Array;
  takeTurn: number;
  describe: number;
}

interface Compiled {
  url: string;
  bytecode: Uint8Array;
}

export class SnapshotBuilder {
  readonly #module: Module;
  readonly #hooks: Hooks;
  readonly #staticData = readFileSync(join(__dirname, 'quickjs.data'));
  readonly #images = new Map<number, Image>();
  /** By source text, least recently used first. */
  readonly #bytecode = new Map<string, Compiled>();
  #keptBytes = 0;

  constructor(module: Module, hooks: Hooks) {
    this.#module = module;
    this.#hooks = hooks;
  }

  /** Gives a machine a context that no run has used. */
  restore(machine: Machine, contextFlags: number, memoryLimitMib: number): void {
    const { data, heap, takeTurn, describe } = this.image(contextFlags);
    machine.write(data, DATA_START);
    machine.write(heap, STACK_TOP);
    machine.setWord(Low.TakeTurn, takeTurn);
    machine.setWord(Low.Describe, describe);
    machine.c.qjs_set_memory_limit(heapLimit(memoryLimitMib));
  }

  image(contextFlags: number): Image {
    const image = this.#images.get(contextFlags) ?? this.#boot(contextFlags);
    this.#images.set(contextFlags, image);
    return image;
  }

  /** Undefined if the code does not compile within the limit. Only Glovebox's own code loses its source text. */
  bytecode(code: string, url: string, memoryLimitMib = OWN_LIMIT_MIB): Uint8Array | undefined {
    const kept = this.#take(code);
    const bytecode = kept?.url === url ? kept.bytecode : this.#compile(code, url, memoryLimitMib);
    if (!bytecode) return undefined;
    this.#bytecode.set(code, { url, bytecode });
    this.#keptBytes += code.length + bytecode.length;
    for (const oldest of this.#bytecode.keys()) {
      if (this.#keptBytes <= MAX_KEPT_BYTES) break;
      this.#take(oldest);
    }
    return bytecode;
  }

  #take(code: string): Compiled | undefined {
    const kept = this.#bytecode.get(code);
    if (kept && this.#bytecode.delete(code)) this.#keptBytes -= code.length + kept.bytecode.length;
    return kept;
  }

  #compile(code: string, url: string, memoryLimitMib: number): Uint8Array | undefined {
    const machine = this.#blank(memoryLimitMib);
    machine.c.qjs_set_memory_limit(heapLimit(memoryLimitMib));
    const bytecode = machine.compile(code, url, EvalFlag.Global, url === 'glovebox' ? STRIP_SOURCE : 0);
    dropped(machine.size - STACK_BYTES);
    return bytecode;
  }

  #blank(memoryLimitMib: number): Machine {
    if (this.#staticData.length !== DATA_END - DATA_START) throw new Error('This quickjs.wasm has another layout');
    const machine = new Machine(this.#module, newMemory(memoryLimitMib, STACK_TOP), this.#hooks);
    const { c } = machine;
    machine.write(this.#staticData, DATA_START);
    c._initialize();
    if (c.qjs_init2(INTRINSICS) !== 0) throw new Error('QuickJS did not start');
    c.qjs_set_max_stack_size(STACK_BYTES);
    return machine;
  }

  #boot(contextFlags: number): Image {
    const [bootCode, runtime] = ['portable/boot.js', 'runtime.js'].map((file) =>
      this.bytecode(readGuestFile(file), 'glovebox'),
    );
    const machine = this.#blank(OWN_LIMIT_MIB);
    const { c } = machine;
    const load = (bytecode?: Uint8Array): number => machine.must(machine.runBytecode(bytecode as Uint8Array));
    const boot = machine.must(machine.call(load(bootCode), [c.qjs_new_host_function(Low.Text, 0, 0)]));
    const booted = machine.must(machine.call(boot, [load(runtime), machine.toGuest(contextFlags)]));
    const takeTurn = c.qjs_get_prop_uint32(booted, 0);
    const describe = c.qjs_get_prop_uint32(booted, 1);
    c.qjs_set_interrupt_handler(1);
    c.qjs_set_promise_rejection_handler(1);
    c.qjs_run_gc();
    c.qjs_set_gc_threshold(FIRST_COLLECTION_BYTES);

    // This shows the allocator the rest of a guest's memory. So large a block can only come from the free end of the
    // heap, so nothing above its header needs copying.
    const end = c.wasm_malloc(INITIAL_BYTES - machine.size - PAGE_BYTES);
    c.wasm_free(end);
    if (machine.size > INITIAL_BYTES) throw new Error('The guest runtime does not fit in a new memory');
    const copy = (from: number, to: number): Uint8Array => new Uint8Array(machine.bytes(to).subarray(from, to));
    return { data: copy(DATA_START, DATA_END), heap: copy(STACK_TOP, end), takeTurn, describe };
  }
}
