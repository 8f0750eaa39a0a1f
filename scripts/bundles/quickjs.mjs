// The portable engine: its two halves in the worker, its files in the guest, and QuickJS itself.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { build } from 'esbuild';
import { licenceNotices } from '../notices.mjs';

const Section = { Import: 2, Memory: 5, Export: 7, Data: 11, DataCount: 12 };
const FUNCTION = 0;

function readNumber(bytes, start) {
  let value = 0;
  for (let at = start; ; at++) {
    value += (bytes[at] & 127) * 128 ** (at - start);
    if (bytes[at] < 128) return [value, at + 1];
  }
}

const number = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...number(Math.floor(value / 128))]);
const name = (text) => [text.length, ...Buffer.from(text)];

/** Adds `env.memory`, shared, with any size. */
function withMemoryImport(body) {
  const [count, start] = readNumber(body, 0);
  const entry = [...name('env'), ...name('memory'), 2, 3, ...number(1), ...number(65536)];
  return Buffer.from([...number(count + 1), ...body.subarray(start), ...entry]);
}

/** Each exported function makes every instance slower to create. */
function withFewerExports(body, isUsed) {
  const kept = [];
  for (let at = readNumber(body, 0)[1]; at < body.length; ) {
    const [length, start] = readNumber(body, at);
    const end = readNumber(body, start + length + 1)[1];
    if (body[start + length] !== FUNCTION || isUsed(body.toString('latin1', start, start + length))) {
      kept.push(body.subarray(at, end));
    }
    at = end;
  }
  return Buffer.concat([Buffer.from(number(kept.length)), ...kept]);
}

/**
 * quickjs-wasi's module owns its memory, which ties a guest to one thread. This one has the same code, but imports a
 * shared memory and writes nothing into it, so any thread can attach to a guest's memory and carry on.
 */
function withSharedMemory(wasm, isUsed) {
  const parts = [wasm.subarray(0, 8)];
  for (let at = 8; at < wasm.length; ) {
    const id = wasm[at];
    const [length, start] = readNumber(wasm, at + 1);
    at = start + length;
    if ([Section.Memory, Section.Data, Section.DataCount].includes(id)) continue;
    let body = wasm.subarray(start, at);
    if (id === Section.Import) body = withMemoryImport(body);
    if (id === Section.Export) body = withFewerExports(body, isUsed);
    parts.push(Buffer.from([id, ...number(body.length)]), body);
  }
  const patched = Buffer.concat(parts);
  if (!WebAssembly.validate(patched)) throw new Error('This quickjs.wasm cannot be given a shared memory');
  return patched;
}

/**
 * QuickJS ignores `sourceURL`, and its C interface takes a file name for scripts and modules only: an assertion in
 * JS_EvalThis2 refuses the mode of an indirect `eval`, which the engine's own `eval` passes to the very function that
 * it guards. Snippets need both the mode and the name, so this makes that assertion's test of `flags & 2` always pass.
 */
function withNamedEval(wasm) {
  const test = Buffer.from('200428020422024102710d01', 'hex');
  const at = wasm.indexOf(test);
  if (at < 0 || at !== wasm.lastIndexOf(test)) throw new Error('This quickjs.wasm has another JS_EvalThis2');
  wasm[at + 8] = 0;
  return wasm;
}

/** What the module would have written into its memory: everything above the stack, which comes first. */
function staticData(wasm) {
  const module = new WebAssembly.Module(wasm);
  const anything = new Proxy({}, { get: () => () => 0 });
  const { exports } = new WebAssembly.Instance(module, { env: anything, wasi_snapshot_preview1: anything });
  return new Uint8Array(exports.memory.buffer, exports.__stack_pointer.value);
}

export default async function bundleQuickJs() {
  await build({
    entryPoints: {
      quickjs: 'src/worker/engines/quickjs/engine.ts',
      'quickjs-thread': 'src/worker/engines/quickjs/thread.ts',
    },
    outdir: 'dist/worker',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node20',
  });
  await build({
    entryPoints: ['src/guest/portable/prelude.ts', 'src/guest/portable/intl.ts'],
    outdir: 'dist/guest/portable',
    bundle: true,
    format: 'esm',
    target: 'es2023',
    minifyWhitespace: true,
    minifySyntax: true,
    banner: { js: '(function(FERAL_THREAD){"use strict";var EXPORTS;' },
    footer: { js: 'return EXPORTS})' },
  });

  const wasm = readFileSync(createRequire(import.meta.url).resolve('quickjs-wasi/quickjs.wasm'));
  const declared = readFileSync('src/worker/engines/quickjs/abi.ts', 'utf8');
  mkdirSync('dist/worker', { recursive: true });
  writeFileSync(
    'dist/worker/quickjs.wasm',
    withNamedEval(withSharedMemory(wasm, (exported) => declared.includes(` ${exported}(`))),
  );
  writeFileSync('dist/worker/quickjs.data', staticData(wasm));
  const notice = licenceNotices({ inputs: { 'node_modules/quickjs-wasi/quickjs.wasm': {} } });
  writeFileSync('dist/worker/quickjs.licenses.txt', `${notice}\n${readFileSync('scripts/quickjs-ng.license.txt')}`);
}
