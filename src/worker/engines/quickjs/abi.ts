/**
 * The C interface of quickjs-wasi's module. Its JavaScript wrapper is not used: that creates a memory of its own, and
 * cannot copy an image back into it. The build keeps only the exports that are declared here.
 */
import { MIB } from '../../../protocol/limits.js';

/** The address of a value that its holder must free. */
export type Handle = number;

export interface Exports {
  __stack_pointer: { value: number };
  _initialize(): void;
  wasm_malloc(bytes: number): number;
  wasm_free(address: number): void;

  qjs_init2(intrinsics: number): number;
  qjs_set_max_stack_size(bytes: number): void;
  qjs_set_memory_limit(bytes: number): void;
  qjs_set_interrupt_handler(on: number): void;
  qjs_set_promise_rejection_handler(on: number): void;
  qjs_get_allocated_size(): number;
  qjs_get_gc_threshold(): number;
  qjs_set_gc_threshold(bytes: number): void;
  qjs_run_gc(): void;

  qjs_eval(code: number, length: number, filename: number, flags: number): Handle;
  qjs_compile(code: number, length: number, filename: number, flags: number, strip: number, lengthOut: number): number;
  qjs_eval_bytecode(bytes: number, length: number): Handle;
  qjs_call(fn: Handle, self: Handle, count: number, handles: number): Handle;
  qjs_is_job_pending(): number;
  qjs_execute_pending_job(): number;
  qjs_get_exception(): Handle;
  qjs_is_uncatchable_error(value: Handle): number;

  qjs_new_host_function(name: number, nameLength: number, arity: number): Handle;
  qjs_new_string(utf8: number, length: number): Handle;
  qjs_new_array_buffer(bytes: number, length: number): Handle;
  qjs_new_array(): Handle;
  qjs_define_prop_uint32(object: Handle, index: number, value: Handle, flags: number): number;
  qjs_new_number(value: number): Handle;
  qjs_get_undefined(): Handle;
  qjs_get_prop_uint32(object: Handle, index: number): Handle;
  qjs_get_float64(value: Handle): number;
  qjs_get_string_len(value: Handle, lengthOut: number): number;
  qjs_get_bytes(value: Handle, lengthOut: number, errorOut: number): number;
  qjs_is_array_buffer(value: Handle): number;
  qjs_free_cstring(address: number): void;
  qjs_get_value_ptr(value: Handle): number;
  qjs_is_exception(value: Handle): number;
  qjs_free_value(value: Handle): void;
}

export enum EvalFlag {
  Global = 0,
  /** QuickJS's own mode for an indirect `eval`: top-level `let` and `const` stay inside. The build lets it in. */
  Indirect = 3,
  CompileOnly = 1 << 5,
}

/** Configurable, writable and enumerable. */
export const PLAIN_PROPERTY = 7;

export const STRIP_SOURCE = 1 << 4;

/** All that belong to the language. The rest (`performance`, `DOMException`, `atob`) come from the guest runtime. */
export const INTRINSICS = 2 ** 10 - 1;

export const PAGE_BYTES = 65536;

/**
 * A guest's memory, from the bottom up:
 *
 *   0           the stack that the module was linked with. It is too small, and serves only as the thread's scratch.
 *   DATA_START  static data, and the first piece of the heap
 *   DATA_END    the stack in use, which grows down from STACK_TOP
 *   STACK_TOP   the rest of the heap
 *
 * The allocator knows only the size that the module was linked with, DATA_END, and what it has added itself. So it
 * never hands out the stack.
 */
export const DATA_START = MIB;
export const DATA_END = DATA_START + 2 * PAGE_BYTES;
/** About 12,000 small frames, as in Node. */
export const STACK_BYTES = 3 * MIB;
/** The extra half MiB is the margin that quickjs-wasi advises for C code that does not check its depth. */
export const STACK_TOP = DATA_END + STACK_BYTES + MIB / 2;

// Node's types leave WebAssembly to the DOM's.
export interface Memory {
  readonly buffer: SharedArrayBuffer;
}
export type Module = object;
export const { WebAssembly: Wasm } = globalThis as unknown as {
  WebAssembly: {
    Module: new (bytes: Uint8Array) => Module;
    Memory: new (pages: { initial: number; maximum: number; shared: true }) => Memory;
    Instance: new (module: Module, imports: object) => { exports: Exports };
  };
};
