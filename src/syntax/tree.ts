/** Reading acorn's trees. */
import type { AnyNode, Pattern } from 'acorn';

const isNode = (value: unknown): value is AnyNode => typeof (value as AnyNode | null)?.type === 'string';

export function eachChild(node: AnyNode, visit: (child: AnyNode, key: string) => void): void {
  for (const key in node) {
    const child: unknown = node[key as keyof AnyNode];
    if (typeof child !== 'object') continue;
    if (isNode(child)) visit(child, key);
    else if (Array.isArray(child)) for (const item of child) if (isNode(item)) visit(item, key);
  }
}

export function namesIn(pattern: Pattern | null | undefined): string[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern.name];
    case 'ObjectPattern':
      return pattern.properties.flatMap((part) => namesIn(part.type === 'Property' ? part.value : part));
    case 'ArrayPattern':
      return pattern.elements.flatMap(namesIn);
    case 'AssignmentPattern':
      return namesIn(pattern.left);
    case 'RestElement':
      return namesIn(pattern.argument);
    default:
      return [];
  }
}

/** None, unless the statement is a declaration. */
export function declaredNames(node: AnyNode | null | undefined): string[] {
  if (node?.type === 'VariableDeclaration') return node.declarations.flatMap(({ id }) => namesIn(id));
  return node?.type === 'FunctionDeclaration' || node?.type === 'ClassDeclaration' ? namesIn(node.id) : [];
}

/** The declaration that an `export` holds, or else the statement itself. */
export const unexported = (node: AnyNode): AnyNode =>
  (node.type === 'ExportNamedDeclaration' && node.declaration) || node;

export const isFunction = (node: AnyNode): boolean => node.type.includes('Function');

/** Visits the nodes that are in no function, each before those inside it. */
export function eachOutsideFunctions(node: AnyNode, visit: (node: AnyNode) => void): void {
  if (isFunction(node)) return;
  visit(node);
  eachChild(node, (child) => eachOutsideFunctions(child, visit));
}
