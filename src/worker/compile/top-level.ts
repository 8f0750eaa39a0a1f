/** Finds what a snippet does at its top level, that is, outside any function. */
import type { AnyNode, Program, VariableDeclaration } from 'acorn';
import { eachChild, isFunction } from '../../syntax/tree.js';
import { MAY_CALL_IMPORT } from './needs-parser.js';

export interface TopLevel {
  /** It has a `return`, `await`, `import` or `export`, which `eval` does not know. */
  beyondEval: boolean;
  /** Where it first waits. */
  firstAwait: number | undefined;
  loops: boolean;
  /** It has an `import` or `export` statement. */
  isModule: boolean;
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

export function scanTopLevel(program: Program, source: string): TopLevel {
  const strict = program.body.some((node) => node.type === 'ExpressionStatement' && node.directive === 'use strict');
  const found: TopLevel = {
    beyondEval: false,
    firstAwait: undefined,
    loops: false,
    isModule: false,
    strict,
    vars: [],
    dynamicImports: [],
    blockFunctions: [],
    fault: undefined,
  };
  const lookInFunctions = MAY_CALL_IMPORT.test(source);

  function noteTopLevel(node: AnyNode, parent: AnyNode): void {
    switch (node.type) {
      case 'ReturnStatement':
        found.beyondEval = true;
        break;
      case 'AwaitExpression':
        found.firstAwait ??= node.start;
        break;
      case 'VariableDeclaration':
        if (node.kind === 'var') found.vars.push([node, parent]);
        else if (node.kind === 'await using') found.firstAwait ??= node.start;
        // At the top of a script `using` is not allowed, but it is in a function.
        else if (node.kind === 'using' && parent === program) found.beyondEval = true;
        break;
      case 'FunctionDeclaration':
        if (parent.type === 'BlockStatement' && node.id && !node.async && !node.generator)
          found.blockFunctions.push(node.id.name);
        break;
      case 'ForOfStatement':
        if (node.await) found.firstAwait ??= node.start;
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
    } else if (
      node.type === 'ImportDeclaration' ||
      (node.type.startsWith('Export') && node.type !== 'ExportSpecifier')
    ) {
      if (parent !== program) found.fault ??= [node.start, "'import' and 'export' may only appear at the top level"];
      found.beyondEval = found.isModule = found.strict = true;
    }
    if (node.type === 'MetaProperty' && node.meta.name === 'import')
      found.fault ??= [node.start, 'There is no import.meta'];
    if (topLevel) noteTopLevel(node, parent);
    const inside = topLevel && !isFunction(node) && node.type !== 'StaticBlock';
    if (inside || lookInFunctions) eachChild(node, (child) => visit(child, node, inside));
  }

  for (const statement of program.body) visit(statement, program, true);
  found.beyondEval ||= found.firstAwait !== undefined;
  return found;
}
