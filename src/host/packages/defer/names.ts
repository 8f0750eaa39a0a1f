/**
 * Gives functions and classes their authors' names back. esbuild renames any that hides an outer name, so that an error's
 * constructor is `YAMLException2`, and it writes a class that names itself as `A = class _A`. Its own remedy,
 * `keepNames`, adds a call for every function to every load. This costs nothing, since it only renames.
 */
import type { AnyNode, Identifier, Program } from 'acorn';
import { eachChild, isFunction } from '../../../syntax/tree.js';

export interface Renaming {
  /** The function's or class's own identifier, or a use of it. */
  node: Identifier;
  name: string;
}

/** Gives a function that finds the name which esbuild has made another from, if it has. */
function authorsNameFinder(originals: string[]): (name: string) => string | undefined {
  const [words, declared] = [new Set<string>(), new Set<string>()];
  for (const text of originals) {
    for (const [, keyword, word] of text.matchAll(/(class\s+|function[\s*]+)?([\w$]+)/g)) {
      words.add(word as string);
      if (keyword) declared.add(word as string);
    }
  }
  return (name) => {
    if (words.has(name)) return undefined;
    for (let stem = name; ; stem = stem.slice(0, -1)) {
      if (declared.has(stem)) return stem;
      if (stem[0] === '_' && declared.has(stem.slice(1))) return stem.slice(1);
      if (!/\d$/.test(stem)) return undefined;
    }
  };
}

const isPropertyName = (parent: AnyNode, key: string): boolean =>
  (key === 'key' || key === 'property') && !('computed' in parent && parent.computed);

/** A top-level declaration keeps esbuild's name, which tells it from another module's. */
export function findRenamings(program: Program, originals: string[]): Renaming[] {
  const authorsNameOf = authorsNameFinder(originals);
  const variables = new Map<string, Identifier[]>();
  const variablesNamed = (name: string): Identifier[] =>
    variables.get(name) ?? (variables.set(name, []).get(name) as Identifier[]);
  /** `scope` holds every use of the identifier. */
  const renamed: { id: Identifier; name: string; scope: AnyNode }[] = [];

  function visit(node: AnyNode, enclosingFunction: AnyNode | undefined): void {
    if (node.type === 'Identifier') variablesNamed(node.name).push(node);
    else if (/^(?:Function|Class)/.test(node.type) && 'id' in node && node.id?.type === 'Identifier') {
      const name = authorsNameOf(node.id.name);
      const scope = node.type.endsWith('Expression') ? node : enclosingFunction;
      if (name && scope) renamed.push({ id: node.id, name, scope });
    }
    const inner = isFunction(node) ? node : enclosingFunction;
    eachChild(node, (child, key) => {
      if (child.type !== 'Identifier' || !isPropertyName(node, key)) visit(child, inner);
    });
  }
  visit(program, undefined);

  return renamed.flatMap(({ id, name, scope }) => {
    const isInScope = ({ start }: AnyNode): boolean => start >= scope.start && start < scope.end;
    // Where no variable has the name, taking it can neither hide another nor be hidden.
    if (variablesNamed(name).some(isInScope)) return [];
    const uses = variablesNamed(id.name).filter(isInScope);
    for (const use of uses) variablesNamed(name).push(use);
    return uses.map((node) => ({ node, name }));
  });
}
