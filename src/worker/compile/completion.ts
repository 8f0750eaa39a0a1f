/** A function has no completion value, so the statements that could give a script's are made to keep theirs. */
import type { AnyNode, ExpressionStatement } from 'acorn';

interface Found {
  source: string;
  statements: ExpressionStatement[];
}

const JUMP = /\b(?:break|continue)\b/;

/** Whether the statement decides the value, so that none before it can. */
function collect(node: AnyNode | null | undefined, found: Found): boolean {
  switch (node?.type) {
    case 'ExpressionStatement':
      found.statements.push(node);
      return true;
    case 'Program':
      return node.body.findLast((statement) => collect(statement, found)) !== undefined;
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

function collectFromEnd(statements: AnyNode[], found: Found): boolean {
  let decides = false;
  let isOpen = true;
  for (const statement of statements.toReversed()) {
    // A jump skips the statements after it, so those before it may decide too.
    const jumps =
      statement.type !== 'ExpressionStatement' && JUMP.test(found.source.slice(statement.start, statement.end));
    const decided: boolean = (isOpen || (jumps && decides)) && collect(statement, found);
    decides ||= decided;
    isOpen = (jumps || isOpen) && !decided;
  }
  return decides;
}

export function completionStatements(program: AnyNode, source: string): ExpressionStatement[] {
  const found: Found = { source, statements: [] };
  collect(program, found);
  return found.statements;
}
