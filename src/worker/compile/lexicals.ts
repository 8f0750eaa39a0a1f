/** A top-level `let`, `const` or class is a local of its run. A session's later runs reach it through a global. */
import type { AnyNode } from 'acorn';
import { SCOPE } from '../../protocol/compiled-code.js';
import { declaredNames, namesIn } from '../../syntax/tree.js';
import type { Edits } from './edits.js';

export const isLexical = (node: AnyNode): boolean =>
  node.type === 'ClassDeclaration' || (node.type === 'VariableDeclaration' && node.kind !== 'var');

/** An expression that makes a global which stands for a local. */
export const bindGlobal = (name: string, local = name): string =>
  `${SCOPE}.bindGlobal("${name}",()=>${local},${SCOPE}=>{${local}=${SCOPE}})`;

const bindAll = (names: string[]): string => names.map((name) => bindGlobal(name)).join();

/**
 * Makes each global just after its local gets its value. Before then the global would throw when it is read, and other
 * code may read it: lodash looks at `globalThis._` while `const _ = require('lodash')` runs.
 *
 * Call it after the other appends, since those extend an initializer that may end where its declaration does.
 */
export function keepLexicals(statements: AnyNode[], edits: Edits): void {
  for (const node of statements.filter(isLexical)) {
    // In `const a = 1, b = f()`, an earlier run's `f` may read `a`. Only another declarator fits between the two.
    const declarators = node.type === 'VariableDeclaration' ? node.declarations : [];
    for (const { id, end } of declarators.slice(0, -1))
      edits.append(end, `,${SCOPE}${end}=void[${bindAll(namesIn(id))}]`);
    const last = declarators.at(-1);
    edits.append(node.end, `;${bindAll(last ? namesIn(last.id) : declaredNames(node))};`);
  }
}
