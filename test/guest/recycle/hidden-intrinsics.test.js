// The audit finds its objects by walking from samples. A heap snapshot shows, independently, every object that V8
// keeps for a context. Each must be audited, or be one of the kinds below, which no guest can get hold of.
import { deepStrictEqual, ok } from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { getHeapSnapshot } from 'node:v8';
import { constants, createContext, runInContext } from 'node:vm';
import { ContextFlag } from '../../../dist/protocol/turns.js';
import { Harness } from '../../support/context.js';

/** By the path of edges from the native context. The walk does not go on through these. */
const OUT_OF_REACH = [
  [
    /^\.(function_function|global_eval_fun|async_function_constructor|(async_)?generator_function_function)$/,
    'code generators, taken away',
  ],
  [/^\.wasm_|^\.fast_template_instantiations_cache$/, 'WebAssembly, which is taken away or else retires the isolate'],
  [/^\.extras_binding_object$/, "the embedder's, with V8's console"],
  [/^\.(extension|global_object)$/, 'the global object, of which guests get the proxy'],
  [/^\.(promise_hook_|security_token)/, "node:vm's, which an isolate does not have"],
  [
    /\.map\.constructor$|_map\.constructor$|^\.(global_proxy|context_extension)_function$/,
    'made only to describe a map',
  ],
  [/_internal$|^\.perform_promise_then$|_delegate$|^\.array_buffer_noinit_fun$/, 'called only by the engine'],
  [/^\.async_from_sync_iterator_map$/, 'an iterator that the language never hands out'],
  [/^\.abstract_module_source_/, 'needs source-phase imports, which isolates refuse'],
];

async function snapshot() {
  const {
    snapshot: { meta },
    nodes,
    edges,
    strings,
  } = await json(getHeapSnapshot({ exposeInternals: true }));
  const width = meta.node_fields.length;
  const graph = [];
  for (let at = 0, edge = 0; at < nodes.length; at += width) {
    const node = { type: meta.node_types[0][nodes[at]], name: strings[nodes[at + 1]], edges: [] };
    for (let left = nodes[at + meta.node_fields.indexOf('edge_count')]; left > 0; left--, edge += 3) {
      const isNumbered = ['element', 'hidden'].includes(meta.edge_types[0][edges[edge]]);
      node.edges.push({ name: isNumbered ? edges[edge + 1] : strings[edges[edge + 1]], to: edges[edge + 2] / width });
    }
    graph.push(node);
  }
  return graph;
}

test('a heap snapshot shows no intrinsic that the audit misses', async () => {
  const context = createContext(constants.DONT_CONTEXTIFY);
  const runtime = runInContext(
    readFileSync(new URL('../../../dist/guest/runtime.js', import.meta.url), 'utf8'),
    context,
  );
  const turn = runtime(
    () => {},
    () => '',
    () => true,
    ContextFlag.Recycled,
  );
  const graph = await snapshot();
  ok(turn);

  const follow = (node, name) => graph[node.edges.find((edge) => edge.name === name).to];
  const list = graph
    .filter((node) => node.edges.some(({ name }) => name === 'builtIns'))
    .map((node) => follow(node, 'builtIns'))
    .find(({ name }) => name === 'Array');
  const audited = new Set(follow(list, 'elements').edges.map(({ to }) => graph[to]));
  const native = follow(
    [...audited].find(({ type, name }) => type === 'closure' && name === 'Array'),
    'context',
  );

  // A trip-wire's handler is private.
  const isHandler = (node) =>
    !audited.has(node) &&
    node.name === 'Object' &&
    node.edges.some(({ name }) => name === 'apply' || name === 'construct');
  const paths = new Map([[native, '']]);
  const missed = [];
  for (const [node, path] of paths) {
    const isObject = ['object', 'closure', 'regexp'].includes(node.type) && node !== native;
    if (OUT_OF_REACH.some(([pattern]) => pattern.test(path)) || isHandler(node)) continue;
    if (isObject && !audited.has(node)) {
      missed.push(`${node.name} at ${path}`);
      continue;
    }
    for (const { name, to } of node.edges) {
      const next = graph[to];
      // Closures' variables, compiled code and the engine's caches are no part of the objects.
      const isInner =
        /^system \/ (Native)?Context|Weak(Array|Fixed)|Transition/.test(next.name) ||
        next.type === 'code' ||
        next.type === 'native' ||
        /^transition/.test(name);
      if (!isInner && !paths.has(next)) paths.set(next, `${path}.${name}`);
    }
  }
  deepStrictEqual(missed, []);
  const reached = [...paths.keys()].filter((node) => audited.has(node)).length;
  ok(reached > audited.size / 2, `the walk reached ${reached} of ${audited.size} built-ins`);
});

test("stack frames hand out none of the engine's private functions", () => {
  const harness = new Harness();
  const { fast, change } = harness.run(`
    Error.prepareStackTrace = ((usual) => (globalThis.restore = () => { Error.prepareStackTrace = usual }, (_, sites) => sites))(Error.prepareStackTrace);
    function mark() {
      for (const site of new Error().stack) for (const found of [site.getThis(), site.getFunction(), mark.caller]) {
        if (Object(found) === found && found !== globalThis && !/mark|look/.test(found) && !found.own) Math.leaked = found;
      }
      return { done: true };
    }
    const own = { own: true, [Symbol.iterator]: () => own, next: mark, get then() { mark() } };
    (async function look() { for await (const x of own); await own; await Array.fromAsync(own); await Promise.all(own); restore() })()`);
  deepStrictEqual({ fast, change }, { fast: true, change: '' });
});
