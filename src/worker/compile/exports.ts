/** What a snippet exports, read from its syntax tree without running it. */
import type { AnyNode, AssignmentExpression, Program } from 'acorn';
import { declaredNames, eachOutsideFunctions, unexported } from '../../syntax/tree.js';
import { nameOf } from './import-export.js';

/** The name in `a.name`, `a['name']` or `{ name: 1 }`, unless it is computed at run time. */
export function keyOf(node: AnyNode): string | undefined {
  if (node.type !== 'MemberExpression' && node.type !== 'Property') return undefined;
  const key = node.type === 'Property' ? node.key : node.property;
  return key.type === 'Literal' || (key.type === 'Identifier' && !node.computed) ? nameOf(key) : undefined;
}

const isNamed = (node: AnyNode, name: string): boolean => node.type === 'Identifier' && node.name === name;

export const isModuleExports = (node: AnyNode): boolean =>
  node.type === 'MemberExpression' && isNamed(node.object, 'module') && keyOf(node) === 'exports';

const isExportsObject = (node: AnyNode | undefined): boolean =>
  node !== undefined && (isNamed(node, 'exports') || isModuleExports(node));

/** `exports.name` or `module.exports.name`. */
const exportedKey = (node: AnyNode): string | undefined =>
  node.type === 'MemberExpression' && isExportsObject(node.object) ? keyOf(node) : undefined;

const keysOf = (node: AnyNode | undefined): string[] =>
  node?.type === 'ObjectExpression' ? node.properties.flatMap((property) => keyOf(property) ?? []) : [];

function esExports(statement: AnyNode): string[] {
  if (statement.type === 'ExportDefaultDeclaration') return ['default'];
  if (statement.type === 'ExportAllDeclaration') return statement.exported ? [nameOf(statement.exported)] : [];
  if (statement.type !== 'ExportNamedDeclaration') return [];
  return [...declaredNames(statement.declaration), ...statement.specifiers.map(({ exported }) => nameOf(exported))];
}

function commonJsExports(program: Program): string[] {
  let names: string[] = [];
  eachOutsideFunctions(program, (node) => {
    if (node.type === 'AssignmentExpression' && isModuleExports(node.left)) {
      // Any value but an object literal is taken for one function or class.
      names = node.right.type === 'ObjectExpression' ? keysOf(node.right) : ['default'];
      if (node.right.type === 'Identifier') names = keysOfConstant(program, node.right.name) ?? names;
    } else if (node.type === 'AssignmentExpression') names.push(exportedKey(node.left) ?? '__esModule');
    else if (node.type === 'CallExpression' && isExportsObject(node.arguments[0])) {
      const [, second] = node.arguments;
      if (keyOf(node.callee) === 'assign') names = names.concat(keysOf(second));
      else if (keyOf(node.callee) === 'defineProperty' && second?.type === 'Literal') names.push(nameOf(second));
    }
  });
  return names.filter((name) => name !== '__esModule');
}

/** For `const api = { a, b }; module.exports = api`. */
function keysOfConstant({ body }: Program, name: string): string[] | undefined {
  const declarators = body.flatMap((node) => (node.type === 'VariableDeclaration' ? node.declarations : []));
  const init = declarators.find(({ id }) => isNamed(id, name))?.init;
  return init?.type === 'ObjectExpression' ? keysOf(init) : undefined;
}

/** A snippet that declares its own `module` is not speaking of the runtime's. */
const hidesModule = ({ body }: Program): boolean =>
  body.some((node) => declaredNames(unexported(node)).includes('module'));

/** In the order of the source. Names that only `export *` or running the code would show are left out. */
export function exportedNames(program: Program): string[] {
  const names = program.body.flatMap(esExports);
  return [...new Set(names.length > 0 || hidesModule(program) ? names : commonJsExports(program))];
}

/**
 * The last statement of the form `module.exports = …` or `exports.default = …`. One inside an `if` or a function does
 * not count: that is how a pasted library publishes itself, and a library is not there to be called.
 */
export function findMainAssignment(program: Program): AssignmentExpression | undefined {
  let found: AssignmentExpression | undefined;
  for (const statement of program.body) {
    let node: AnyNode = statement.type === 'ExpressionStatement' ? statement.expression : statement;
    for (; node.type === 'AssignmentExpression'; node = node.right)
      if (isModuleExports(node.left) || exportedKey(node.left) === 'default') found = node;
  }
  return found && !hidesModule(program) ? found : undefined;
}
