/** Finds what a snippet does at its top level, that is, outside any function. */
import type { AnyNode, Pattern, Program, VariableDeclaration } from 'acorn';

export interface Survey {
  /** It has a `return`, `await`, `import` or `export`, which `eval` does not know. */
  beyondEval: boolean;
  loops: boolean;
  strict: boolean;
  /** Each `var` declaration, with the node that holds it. */
  vars: [VariableDeclaration, AnyNode][];
  /** Where each `import()` starts, at any depth. */
  dynamicImports: number[];
  /** The names of plain functions declared in blocks. */
  blockFunctions: string[];
  /** What the parser lets through and a snippet may not have. */
  fault: [offset: number, message: string] | undefined;
}

const isNode = (value: unknown): value is AnyNode => typeof (value as AnyNode | null)?.type === 'string';

export function survey(program: Program, source: string): Survey {
  const strict = program.body.some((node) => node.type === 'ExpressionStatement' && node.directive === 'use strict');
  const found: Survey = {
    beyondEval: false,
    loops: false,
    strict,
    vars: [],
    dynamicImports: [],
    blockFunctions: [],
    fault: undefined,
  };
  const lookInFunctions = source.includes('import');

  function noteTopLevel(node: AnyNode, parent: AnyNode): void {
    switch (node.type) {
      case 'ReturnStatement':
      case 'AwaitExpression':
        found.beyondEval = true;
        break;
      case 'VariableDeclaration':
        if (node.kind === 'var') found.vars.push([node, parent]);
        // At the top of a script `using` is not allowed, but it is in a function.
        else if (node.kind === 'await using' || (node.kind === 'using' && parent === program)) found.beyondEval = true;
        break;
      case 'FunctionDeclaration':
        if (parent.type === 'BlockStatement' && node.id && !node.async && !node.generator)
          found.blockFunctions.push(node.id.name);
        break;
      case 'ForOfStatement':
        found.beyondEval ||= node.await;
        found.loops = true;
        break;
      case 'ForStatement':
      case 'ForInStatement':
      case 'WhileStatement':
      case 'DoWhileStatement':
        found.loops = true;
    }
  }

  function visit(node: AnyNode, parent: AnyNode, topLevel: boolean): void {
    if (node.type === 'ImportExpression') {
      found.dynamicImports.push(node.start);
      found.beyondEval = true;
    } else if (/^(Import|Export\w+)Declaration$/.test(node.type)) {
      if (parent !== program) found.fault ??= [node.start, "'import' and 'export' may only appear at the top level"];
      found.beyondEval = true;
    }
    if (node.type === 'MetaProperty' && node.meta.name === 'import')
      found.fault ??= [node.start, 'There is no import.meta'];
    if (topLevel) noteTopLevel(node, parent);
    const inside = topLevel && !node.type.includes('Function') && node.type !== 'StaticBlock';
    if (!inside && !lookInFunctions) return;
    for (const child of Object.values(node)) {
      if (isNode(child)) visit(child, node, inside);
      else if (Array.isArray(child)) for (const item of child) if (isNode(item)) visit(item, node, inside);
    }
  }

  for (const statement of program.body) visit(statement, program, true);
  return found;
}

function namesIn(pattern: Pattern | null): string[] {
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

export const declaredNames = ({ declarations }: VariableDeclaration): string[] =>
  declarations.flatMap(({ id }) => namesIn(id));
