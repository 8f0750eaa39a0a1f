/** Finds the uses of a name that no inner declaration hides. */
import type { AnyNode, Identifier } from 'acorn';
import { declaredNames, eachChild, namesIn } from './tree.js';

export interface Reference {
  node: Identifier;
  parent: AnyNode | undefined;
  /** `shorthand` is `{ name }`, which needs its key written out once the name is changed. */
  use: 'call' | 'shorthand' | 'other';
}

const HOLDS_STATEMENTS = /Statement$|^(?:SwitchCase|CatchClause|StaticBlock)$/;

function varsIn(node: AnyNode, names: string[] = []): string[] {
  if (node.type === 'VariableDeclaration' && node.kind === 'var')
    for (const name of declaredNames(node)) names.push(name);
  else if (HOLDS_STATEMENTS.test(node.type)) eachChild(node, (child) => varsIn(child, names));
  return names;
}

/** The names that the node declares for what is inside it. A function's body has its `var`s. */
function scopeOf(node: AnyNode, parent: AnyNode | undefined): string[] | undefined {
  switch (node.type) {
    case 'FunctionDeclaration':
    case 'ArrowFunctionExpression':
      return node.params.flatMap(namesIn);
    case 'FunctionExpression':
      return [node.id, ...node.params].flatMap(namesIn);
    case 'ClassExpression':
      return namesIn(node.id);
    case 'CatchClause':
      return namesIn(node.param);
    case 'StaticBlock':
      return varsIn(node, node.body.flatMap(declaredNames));
    case 'BlockStatement': {
      const names = node.body.flatMap(declaredNames);
      return parent?.type.includes('Function') ? varsIn(node, names) : names;
    }
    case 'SwitchStatement':
      return node.cases.flatMap(({ consequent }) => consequent.flatMap(declaredNames));
    case 'ForStatement':
      return declaredNames(node.init);
    case 'ForInStatement':
    case 'ForOfStatement':
      return declaredNames(node.left);
    default:
      return undefined;
  }
}

const isLabel = (node: AnyNode, key: string): boolean =>
  key === 'label' ||
  key === 'meta' ||
  ((key === 'key' || key === 'property') && !('computed' in node && node.computed));

/** The names in an `import` or an `export { }` are not uses. Those in an `export const` are. */
export function findReferences(root: AnyNode, wanted: Iterable<string>): Reference[] {
  const found: Reference[] = [];
  const visible = new Set(wanted);
  let shorthandAt = -1;

  function visit(node: AnyNode, parent: AnyNode | undefined, key: string): void {
    if (node.type === 'Identifier') {
      if (!visible.has(node.name)) return;
      const isCalled = key === 'tag' || (key === 'callee' && parent?.type === 'CallExpression');
      found.push({ node, parent, use: isCalled ? 'call' : node.start === shorthandAt ? 'shorthand' : 'other' });
      return;
    }
    if (node.type.endsWith('Specifier') || node.type === 'ExportAllDeclaration' || visible.size === 0) return;
    if (node.type === 'Property' && node.shorthand) shorthandAt = node.start;
    // It is outside the scope of the cases.
    if (node.type === 'SwitchStatement') visit(node.discriminant, node, '');
    const hidden = scopeOf(node, parent)?.filter((name) => visible.delete(name));
    eachChild(node, (child, childKey) => {
      if (childKey !== 'discriminant' && !isLabel(node, childKey)) visit(child, node, childKey);
    });
    if (hidden) for (const name of hidden) visible.add(name);
  }

  visit(root, undefined, '');
  return found;
}
