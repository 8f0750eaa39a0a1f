/**
 * A snippet's main function is the one that the runtime calls with `params`: its default export, what it assigns to
 * `module.exports`, or a function expression that is its last statement.
 *
 * Authors often call that function themselves too (`export default function main() {}; main()`), and it must not run
 * twice. So each top-level call that leads to it is marked, and the runtime makes its own call only if no mark was
 * reached. The mark is on the top-level call, not in the function, because the author's call may come after an `await`.
 */
import type { AnyNode, AssignmentExpression, Program } from 'acorn';
import { SCOPE } from '../../protocol/compiled-code.js';
import { findReferences, type Reference } from '../../syntax/references.js';
import { declaredNames, eachOutsideFunctions, isFunction, unexported } from '../../syntax/tree.js';
import type { Edits } from './edits.js';
import { isModuleExports, keyOf } from './exports.js';
import { nameOf } from './import-export.js';

/** Functions and methods that call the function that they are given. */
const CALLS_ITS_ARGUMENT = new Set(
  'then finally forEach map setTimeout setInterval setImmediate queueMicrotask'.split(' '),
);

export function endsInFunction({ body }: Program): boolean {
  const last = body.findLast(({ type }) => type !== 'EmptyStatement' && type !== 'ExportNamedDeclaration');
  return last?.type === 'ExpressionStatement' && isFunction(last.expression);
}

/** The name by which the snippet's own code can call its main function. */
function mainName({ body }: Program, assignment: AssignmentExpression | undefined): string | undefined {
  for (const node of body) {
    if (node.type === 'ExportDefaultDeclaration') {
      const declaration = node.declaration as AnyNode;
      return declaration.type === 'Identifier' ? declaration.name : declaredNames(declaration)[0];
    }
    if (node.type !== 'ExportNamedDeclaration' || node.source) continue;
    const main = node.specifiers.find(({ exported }) => nameOf(exported) === 'default');
    if (main) return nameOf(main.local);
  }
  return assignment?.right.type === 'Identifier' ? assignment.right.name : undefined;
}

function invokes({ use, node, parent }: Reference): boolean {
  if (use === 'call') return true;
  if (parent?.type === 'MemberExpression') return ['call', 'apply'].includes(keyOf(parent) ?? '');
  if (parent?.type !== 'CallExpression' || parent.arguments[0] !== node) return false;
  return CALLS_ITS_ARGUMENT.has(
    parent.callee.type === 'Identifier' ? parent.callee.name : (keyOf(parent.callee) ?? ''),
  );
}

/** The node among `sorted`, which do not overlap, that holds the offset. */
function holderOf<Node extends { start: number; end: number }>(sorted: Node[], offset: number): Node | undefined {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] as Node).end <= offset) low = middle + 1;
    else high = middle;
  }
  return (sorted[low]?.start ?? Infinity) <= offset ? sorted[low] : undefined;
}

type NamedRange = { name: string; start: number; end: number };

function topLevelFunctions({ body }: Program): NamedRange[] {
  return body.map(unexported).flatMap((node): NamedRange | NamedRange[] => {
    if (node.type === 'FunctionDeclaration' && node.id) return { ...node, name: node.id.name };
    if (node.type !== 'VariableDeclaration') return [];
    return node.declarations.flatMap(({ id, init }) =>
      id.type === 'Identifier' && init && isFunction(init) ? { ...init, name: id.name } : [],
    );
  });
}

/** Where the snippet invokes `main`, or a top-level function that does. */
function findInvocations(program: Program, main: string): number[] {
  const functions = topLevelFunctions(program);
  const invocationsOf = new Map<string, number[]>(
    [main, ...functions.map(({ name }) => name)].map((name) => [name, []]),
  );
  for (const reference of findReferences(program, invocationsOf.keys()))
    if (invokes(reference)) invocationsOf.get(reference.node.name)?.push(reference.node.start);

  const leadToMain = new Set([main]);
  const found: number[] = [];
  for (const name of leadToMain) {
    for (const offset of invocationsOf.get(name) ?? []) {
      const caller = holderOf(functions, offset);
      if (caller) leadToMain.add(caller.name);
      else found.push(offset);
    }
  }
  return found;
}

export function markOwnCalls(program: Program, assignment: AssignmentExpression | undefined, edits: Edits): void {
  const main = mainName(program, assignment);
  if (main === undefined && !assignment) return;
  const outermostCalls: AnyNode[] = [];
  const offsets = main === undefined ? [] : findInvocations(program, main);
  eachOutsideFunctions(program, (node) => {
    const call = node.type === 'ChainExpression' ? node.expression : node;
    if (call.type !== 'CallExpression') return;
    if (assignment && isModuleExports(call.callee)) offsets.push(call.start);
    if (node.start >= (outermostCalls.at(-1)?.end ?? 0)) outermostCalls.push(node);
  });
  for (const call of new Set(offsets.flatMap((offset) => holderOf(outermostCalls, offset) ?? []))) {
    edits.insert(call.start, `${SCOPE}.callingMain()(`);
    edits.append(call.end, ')');
  }
}
