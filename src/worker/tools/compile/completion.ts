/** A function has no completion value, so the statements that could give a script's are made to keep theirs. */
import type { AnyNode, ExpressionStatement } from 'acorn';

/** Whether the statement decides the value, so that none before it can. */
function collect(node: AnyNode | null | undefined, found: ExpressionStatement[]): boolean {
  switch (node?.type) {
    case 'ExpressionStatement':
      found.push(node);
      return true;
    case 'Program':
    case 'BlockStatement':
      return collectFromEnd(node.body, found);
    case 'LabeledStatement':
      return collect(node.body, found);
    case 'IfStatement':
      collect(node.consequent, found);
      collect(node.alternate, found);
      return true;
    case 'TryStatement':
      collect(node.block, found);
      collect(node.handler?.body, found);
      return true;
    case 'SwitchStatement':
      for (const { consequent } of node.cases) collectFromEnd(consequent, found);
      return true;
    case 'ForStatement':
    case 'ForInStatement':
    case 'ForOfStatement':
    case 'WhileStatement':
    case 'DoWhileStatement':
    case 'WithStatement':
      collect(node.body, found);
      return true;
    default:
      return false;
  }
}

function collectFromEnd(statements: AnyNode[], found: ExpressionStatement[]): boolean {
  return statements.findLast((statement) => collect(statement, found)) !== undefined;
}

export function completionStatements(program: AnyNode): ExpressionStatement[] {
  const found: ExpressionStatement[] = [];
  collect(program, found);
  return found;
}
