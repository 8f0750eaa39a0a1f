/** QuickJS attached to one memory, on this thread: moving data and values in and out, and calling. */
import type { Part } from '../../../protocol/value/format.js';
import {
  DATA_START,
  type EvalFlag,
  type Exports,
  type Handle,
  type Memory,
  type Module,
  PLAIN_PROPERTY,
  STACK_TOP,
  Wasm,
} from './abi.js';
import { readText, writeText } from './wtf8.js';

/** Thrown through QuickJS when it has no memory left. The memory is of no use afterwards. */
export class OutOfMemory extends Error {}

export interface Hooks {
  /** The guest has called its thread. Returns a new handle, which may be an exception. */
  call(machine: Machine, args: Handle[]): Handle;
  /** Called every so often while guest code runs. It throws to stop the guest for good. */
  poll(machine: Machine): void;
  /** The hook owns both handles. */
  rejection(machine: Machine, promise: Handle, reason: Handle, isHandled: boolean): void;
}

/** Addresses below the module's data, which are free for the thread's use. */
export enum Low {
  /** The handles that the boot code returned. They are in the memory, since another thread may need them. */
  TakeTurn = 16,
  Describe = 20,
  Length = 24,
  Error = 28,
  Arguments = 32,
  Filename = 128,
  Text = 1024,
  End = 16 * 1024,
}

const ERRNO_NOSYS = 52;

export class Machine {
  readonly c: Exports;
  readonly #memory: Memory;
  #bytes: Buffer;

  constructor(module: Module, memory: Memory, hooks: Hooks) {
    this.#memory = memory;
    this.#bytes = Buffer.from(memory.buffer);
    const nothing = (): number => 0;
    const unsupported = (): number => ERRNO_NOSYS;
    const env = {
      memory,
      host_call: (_name: number, _nameLength: number, _self: Handle, count: number, handles: number): Handle => {
        const args: Handle[] = [];
        for (let i = 0; i < count; i++) args.push(this.word(handles + 4 * i));
        const result = hooks.call(this, args);
        if (!this.c.qjs_is_exception(result)) return result;
        // Zero passes on the exception that is pending.
        this.c.qjs_free_value(result);
        return 0;
      },
      host_interrupt: (): number => {
        hooks.poll(this);
        return 0;
      },
      host_promise_rejection: (promise: Handle, reason: Handle, isHandled: number): void =>
        hooks.rejection(this, promise, reason, isHandled !== 0),
      // QuickJS works in UTC. The boot code sends local times to the thread's own Date.
      host_get_timezone_offset: nothing,
      // No module loader is switched on.
      host_module_normalize: nothing,
      host_module_load: nothing,
    };
    const wasi_snapshot_preview1 = {
      clock_time_get: (_clock: number, _precision: bigint, out: number): number => {
        this.bytes(out + 8).writeBigUInt64LE(BigInt(Date.now()) * 1_000_000n, out);
        return 0;
      },
      // The C library's stack guard asks for it. Math.random is the guest runtime's own.
      random_get: nothing,
      fd_close: unsupported,
      fd_fdstat_get: unsupported,
      fd_seek: unsupported,
      fd_write: unsupported,
    };
    this.c = new Wasm.Instance(module, { env, wasi_snapshot_preview1 }).exports;
    if (this.c.__stack_pointer.value !== DATA_START) throw new Error('This quickjs.wasm has another layout');
    this.c.__stack_pointer.value = STACK_TOP;
  }

  get size(): number {
    return this.#memory.buffer.byteLength;
  }

  /** A view that reaches at least to `end`, however the memory has grown. */
  bytes(end: number): Buffer {
    if (end > this.#bytes.length) this.#bytes = Buffer.from(this.#memory.buffer);
    return this.#bytes;
  }

  word(address: number): number {
    return this.bytes(address + 4).readUInt32LE(address);
  }

  setWord(address: number, value: number): void {
    this.#bytes.writeUInt32LE(value, address);
  }

  /** The result of a step that can fail only for want of memory. */
  must(handle: Handle): Handle {
    if (handle === 0 || this.c.qjs_is_exception(handle)) throw new OutOfMemory();
    return handle;
  }

  toGuest(value: Part | number | undefined | (Part | number)[]): Handle {
    const { c } = this;
    if (value === undefined) return c.qjs_get_undefined();
    if (typeof value === 'number') return c.qjs_new_number(value);
    if (Array.isArray(value)) return this.#list(value);
    const length = Buffer.byteLength(value);
    const address = length < Low.End - Low.Text ? Low.Text : this.#allocate(length);
    const isText = typeof value === 'string';
    if (isText) writeText(this.bytes(address + length), value, address, length);
    else if (length > 0) this.write(new Uint8Array(value), address);
    const handle = isText ? c.qjs_new_string(address, length) : c.qjs_new_array_buffer(address, length);
    if (address !== Low.Text) c.wasm_free(address);
    return this.must(handle);
  }

  part(handle: Handle): Part {
    if (!this.c.qjs_is_array_buffer(handle)) return this.text(handle);
    const start = this.c.qjs_get_bytes(handle, Low.Length, Low.Error);
    const end = start + (this.word(Low.Error) ? 0 : this.word(Low.Length));
    return new Uint8Array(this.bytes(end).subarray(start, end)).buffer;
  }

  text(handle: Handle): string {
    return this.withText(handle, (address, length) => readText(this.bytes(address + length), address, length));
  }

  /** Lends a guest's string as a C string. */
  withText<T>(handle: Handle, use: (address: number, length: number) => T): T {
    const address = this.c.qjs_get_string_len(handle, Low.Length);
    if (address === 0) throw new OutOfMemory();
    const result = use(address, this.word(Low.Length));
    this.c.qjs_free_cstring(address);
    return result;
  }

  /** It frees `args`. */
  call(fn: Handle, args: Handle[]): Handle {
    for (let i = 0; i < args.length; i++) this.setWord(Low.Arguments + 4 * i, args[i] as Handle);
    // Every function that is called from here is strict and ignores `this`.
    const result = this.c.qjs_call(fn, fn, args.length, Low.Arguments);
    for (const arg of args) this.c.qjs_free_value(arg);
    return result;
  }

  evaluate(code: Handle, url: string, flags: EvalFlag): Handle {
    return this.withText(code, (address, length) => this.c.qjs_eval(address, length, this.#filename(url), flags));
  }

  /** Undefined if the code does not compile. */
  compile(code: string, url: string, flags: EvalFlag, strip: number): Uint8Array | undefined {
    const start = this.withText(this.toGuest(code), (address, length) =>
      this.c.qjs_compile(address, length, this.#filename(url), flags, strip, Low.Length),
    );
    if (start === 0) return undefined;
    const end = start + this.word(Low.Length);
    return new Uint8Array(this.bytes(end).subarray(start, end));
  }

  runBytecode(bytecode: Uint8Array): Handle {
    const address = this.#allocate(bytecode.length);
    this.write(bytecode, address);
    const result = this.c.qjs_eval_bytecode(address, bytecode.length);
    this.c.wasm_free(address);
    return result;
  }

  write(source: Uint8Array, address: number): void {
    const end = address + source.length;
    // `fill` is a plain memcpy. `set` and `copy` move shared memory a word at a time.
    this.bytes(end).fill(source, address, end);
  }

  #list(items: (Part | number)[]): Handle {
    const list = this.must(this.c.qjs_new_array());
    for (const [index, item] of items.entries()) {
      const handle = this.toGuest(item);
      if (this.c.qjs_define_prop_uint32(list, index, handle, PLAIN_PROPERTY) < 0) throw new OutOfMemory();
      this.c.qjs_free_value(handle);
    }
    return list;
  }

  #filename(url: string): number {
    this.#bytes[Low.Filename + this.#bytes.write(url, Low.Filename, Low.Text - Low.Filename - 1)] = 0;
    return Low.Filename;
  }

  #allocate(bytes: number): number {
    const address = this.c.wasm_malloc(bytes);
    if (address === 0) throw new OutOfMemory();
    return address;
  }
}
