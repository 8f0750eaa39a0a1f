/**
 * Reads the top level of what esbuild has bundled. All of the ES modules share one scope there. Their functions are
 * declared in it, and the rest of each module's top level is the body of a function that `__esm` runs at most once:
 *
 *     var a_exports = {};
 *     __export(a_exports, { f: () => f, table: () => table });
 *     function f() {}
 *     var table, init_a = __esm({ "a.js"() { table = {} } });
 */
import type { AnyNode, AssignmentExpression, Expression, FunctionDeclaration, Program } from 'acorn';
import { declaredNames, eachChild, namesIn } from '../../../syntax/tree.js';

/** esbuild does not document these, so a bundle in which one reads otherwise is left as it is. */
const HELPERS: Record<string, string> = {
  __esm:
    '(fn,res,err)=>function(){if(err)throwerr[0];try{returnfn&&(res=(0,fn[__getOwnPropNames(fn)[0]])(fn=0)),res;}catch(e){throwerr=[e],e;}}',
  __export: '(target,all)=>{for(varnameinall)__defProp(target,name,{get:all[name],enumerable:!0});}',
  __toCommonJS: '(mod)=>__copyProps(__defProp({},"__esModule",{value:!0}),mod)',
};

/** Spaces, and the number that a helper's variable gets where the package has one of that name. */
const VARYING = /\s|(?<=[A-Za-z])\d+/g;

export interface Namespace {
  kind: 'namespace';
  /** The two statements that make it. */
  start: number;
  end: number;
  exports: [name: string, value: Expression][];
  /** `export *` from CommonJS adds to it as its module runs. */
  isExtended: boolean;
}

/** What gives a top-level name its only value. */
export type Definition =
  Namespace | { kind: 'function'; node: FunctionDeclaration } | { kind: 'assignment'; node: AssignmentExpression };

export interface Layout {
  names: Set<string>;
  /** For the names that are never given a second value, in the order of the source. */
  constants: Map<string, Definition>;
}

export const isCallOf = (
  node: AnyNode | null | undefined,
  name: string,
): node is AnyNode & { type: 'CallExpression' } =>
  node?.type === 'CallExpression' && node.callee.type === 'Identifier' && node.callee.name === name;

function hasKnownHelpers({ body }: Program, source: string): boolean {
  const declarators = body.flatMap((node) => (node.type === 'VariableDeclaration' ? node.declarations : []));
  return declarators.every(({ id, init }) => {
    const name = namesIn(id).join();
    return !Object.hasOwn(HELPERS, name) || source.slice(init?.start, init?.end).replace(VARYING, '') === HELPERS[name];
  });
}

/** How often each name is assigned, in any scope. Nothing if the code can reach a variable by a name that it computes. */
function countWrites(program: Program): Map<string, number> | undefined {
  const writes = new Map<string, number>();
  let isDynamic = false;
  const count = (names: string[]): void => {
    for (const name of names) writes.set(name, (writes.get(name) ?? 0) + 1);
  };
  const visit = (node: AnyNode): void => {
    if (node.type === 'AssignmentExpression') count(namesIn(node.left));
    else if (node.type === 'UpdateExpression' && node.argument.type === 'Identifier') count([node.argument.name]);
    else if (node.type === 'VariableDeclarator' && node.init) count(namesIn(node.id));
    else if (node.type === 'FunctionDeclaration') count(declaredNames(node));
    else if (node.type === 'ForInStatement' || node.type === 'ForOfStatement')
      count(node.left.type === 'VariableDeclaration' ? declaredNames(node.left) : namesIn(node.left));
    else if (node.type === 'WithStatement' || isCallOf(node, 'eval')) isDynamic = true;
    eachChild(node, visit);
  };
  visit(program);
  return isDynamic ? undefined : writes;
}

function readNamespace(
  declaration: AnyNode | undefined,
  statement: AnyNode,
  source: string,
): [string, Namespace] | undefined {
  if (statement.type !== 'ExpressionStatement' || !isCallOf(statement.expression, '__export')) return undefined;
  const [target, getters] = statement.expression.arguments;
  if (!declaration || target?.type !== 'Identifier' || getters?.type !== 'ObjectExpression') return undefined;
  if (declaredNames(declaration).join() !== target.name) return undefined;
  const exports: Namespace['exports'] = [];
  for (const getter of getters.properties) {
    if (getter.type !== 'Property' || getter.value.type !== 'ArrowFunctionExpression') return undefined;
    const { key, value } = getter;
    if (value.body.type === 'BlockStatement') return undefined;
    exports.push([key.type === 'Literal' ? `${key.value}` : namesIn(key as never).join(), value.body]);
  }
  const isExtended = source.includes(`__reExport(${target.name},`);
  return [target.name, { kind: 'namespace', start: declaration.start, end: statement.end, exports, isExtended }];
}

const isUseStrict = (node: AnyNode): boolean => 'directive' in node && node.directive === 'use strict';

/** The assignments to a name that a module's top level makes outside any condition or loop. */
function readModule(call: AnyNode | null | undefined, isBundleStrict: boolean): [string, Definition][] {
  const [holder] = isCallOf(call, '__esm') ? call.arguments : [];
  const [method] = holder?.type === 'ObjectExpression' ? holder.properties : [];
  if (method?.type !== 'Property' || method.value.type !== 'FunctionExpression') return [];
  const statements = method.value.body.body;
  // Its code would stop being strict if it were moved out.
  if (!isBundleStrict && statements.some(isUseStrict)) return [];
  // A name that is declared in here could hide a top-level one.
  if (statements.some((statement) => declaredNames(statement).length > 0)) return [];
  return statements
    .flatMap((statement) => (statement.type === 'ExpressionStatement' ? statement.expression : []))
    .flatMap((node) => (node.type === 'SequenceExpression' ? node.expressions : node))
    .flatMap((node): [string, Definition][] =>
      node.type === 'AssignmentExpression' && node.operator === '=' && node.left.type === 'Identifier'
        ? [[node.left.name, { kind: 'assignment', node }]]
        : [],
    );
}

/** Nothing, if the bundle is not understood. */
export function readLayout(program: Program, source: string): Layout | undefined {
  const writes = hasKnownHelpers(program, source) ? countWrites(program) : undefined;
  if (!writes) return undefined;
  const isStrict = program.body.some(isUseStrict);
  const definitions = program.body.flatMap((node, index): [string, Definition][] => {
    if (node.type === 'FunctionDeclaration') return [[node.id.name, { kind: 'function', node }]];
    if (node.type === 'VariableDeclaration') return node.declarations.flatMap(({ init }) => readModule(init, isStrict));
    const namespace = readNamespace(program.body[index - 1], node, source);
    return namespace ? [namespace] : [];
  });
  const names = new Set(program.body.flatMap(declaredNames));
  return { names, constants: new Map(definitions.filter(([name]) => names.has(name) && writes.get(name) === 1)) };
}
