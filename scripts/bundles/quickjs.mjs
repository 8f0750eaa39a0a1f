// The portable engine: its two halves in the worker, its files in the guest, and QuickJS itself.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { build } from 'esbuild';
import { licenceNotices } from '../notices.mjs';

const Section = { Import: 2, Memory: 5, Export: 7, Code: 10, Data: 11, DataCount: 12 };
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

/** The module's sections, in order. */
function sectionsOf(wasm) {
  const sections = [];
  for (let at = 8; at < wasm.length; ) {
    const [length, start] = readNumber(wasm, at + 1);
    sections.push({ id: wasm[at], body: wasm.subarray(start, start + length) });
    at = start + length;
  }
  return sections;
}

/** A module with each section's body replaced by what `edit` gives, or left out if that is undefined. */
function withSections(wasm, edit) {
  const parts = sectionsOf(wasm).flatMap(({ id, body }) => {
    const edited = edit(id, body);
    return edited ? [Buffer.from([id, ...number(edited.length)]), edited] : [];
  });
  const patched = Buffer.concat([wasm.subarray(0, 8), ...parts]);
  if (!WebAssembly.validate(patched)) throw new Error('This quickjs.wasm cannot be patched');
  return patched;
}

function exportsOf(body) {
  const entries = [];
  for (let at = readNumber(body, 0)[1]; at < body.length; ) {
    const [length, start] = readNumber(body, at);
    const [index, end] = readNumber(body, start + length + 1);
    const name = body.toString('latin1', start, start + length);
    entries.push({ name, isFunction: body[start + length] === FUNCTION, index, bytes: body.subarray(at, end) });
    at = end;
  }
  return entries;
}

/** Adds `env.memory`, shared, with any size. */
function withMemoryImport(body) {
  const [count, start] = readNumber(body, 0);
  const entry = [...name('env'), ...name('memory'), 2, 3, ...number(1), ...number(65536)];
  return Buffer.from([...number(count + 1), ...body.subarray(start), ...entry]);
}

/** Each exported function makes every instance slower to create. */
function withFewerExports(body, isUsed) {
  const kept = exportsOf(body).flatMap((entry) => (!entry.isFunction || isUsed(entry.name) ? [entry.bytes] : []));
  return Buffer.concat([Buffer.from(number(kept.length)), ...kept]);
}

/**
 * quickjs-wasi's module owns its memory, which ties a guest to one thread. This one has the same code, but imports a
 * shared memory and writes nothing into it, so any thread can attach to a guest's memory and carry on.
 */
function withSharedMemory(wasm, isUsed) {
  return withSections(wasm, (id, body) => {
    if ([Section.Memory, Section.Data, Section.DataCount].includes(id)) return undefined;
    if (id === Section.Import) return withMemoryImport(body);
    return id === Section.Export ? withFewerExports(body, isUsed) : body;
  });
}

/**
 * JS_CopyDataProperties, behind `{ ...source }`, skips every primitive, where the language makes an object of a
 * string. This puts a step before its code: if the source is a string, it calls itself with the string's object.
 */
function withStringSpread(wasm) {
  const sections = new Map(sectionsOf(wasm).map(({ id, body }) => [id, body]));
  const exported = (wanted) => exportsOf(sections.get(Section.Export)).find((entry) => entry.name === wanted).index;
  const imported = WebAssembly.Module.imports(new WebAssembly.Module(wasm)).filter(({ kind }) => kind === 'function');

  // The function has no name in the module. It is known by its locals and its first instructions.
  const locals = Buffer.from('010b7f', 'hex');
  const opening = Buffer.concat([
    locals,
    Buffer.from('2300 4110 6b 2207 2400 0240 2002 428080808070 54 0d00 4113 2108'.replaceAll(' ', ''), 'hex'),
  ]);
  const code = sections.get(Section.Code);
  const found = [];
  for (let at = readNumber(code, 0)[1], index = imported.length; at < code.length; index++) {
    const [length, start] = readNumber(code, at);
    if (opening.equals(code.subarray(start, start + opening.length))) found.push({ index, at, start, length });
    at = start + length;
  }
  if (found.length !== 1) throw new Error('This quickjs.wasm has another JS_CopyDataProperties');
  const [{ index, at, start, length }] = found;

  const [context, target, source, excluded, setsProperties] = [0, 1, 2, 3, 4].map((local) => [0x20, local]);
  const call = (callee) => [0x10, ...number(callee)];
  // A value's tag is its upper half: -1 for an object, and -7 or -6 for the two kinds of string.
  const tagOfSource = [...source, 0x42, 32, 0x88, 0xa7];
  const step = [
    [...tagOfSource, 0x41, 7, 0x6a, 0x41, 2, 0x49, 0x04, 0x40], // if (tag + 7 <u 2) {
    [...context, ...source, ...call(exported('JS_ToObject')), 0x21, source[1]], // source = JS_ToObject(source)
    [...context, ...target, ...source, ...excluded, ...setsProperties, ...call(index)], // result = itself(...)
    [...tagOfSource, 0x41, 0x7f, 0x47, 0x6b], // result -= tag != -1, for JS_ToObject may have failed
    [...context, ...source, ...call(exported('JS_FreeValue')), 0x0f, 0x0b], // JS_FreeValue(source); return result }
  ].flat();
  const patched = Buffer.concat([
    code.subarray(0, at),
    Buffer.from([...number(length + step.length), ...locals, ...step]),
    code.subarray(start + locals.length),
  ]);
  return withSections(wasm, (id, body) => (id === Section.Code ? patched : body));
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
    entryPoints: ['src/guest/portable/boot.ts', 'src/guest/portable/intl.ts'],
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
    withNamedEval(withSharedMemory(withStringSpread(wasm), (exported) => declared.includes(` ${exported}(`))),
  );
  writeFileSync('dist/worker/quickjs.data', staticData(wasm));
  const notice = licenceNotices({ inputs: { 'node_modules/quickjs-wasi/quickjs.wasm': {} } });
  writeFileSync('dist/worker/quickjs.licenses.txt', `${notice}\n${readFileSync('scripts/quickjs-ng.license.txt')}`);
}
