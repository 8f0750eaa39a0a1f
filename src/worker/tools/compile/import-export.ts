/** Rewrites a snippet's `import` and `export` as calls on its Scope. Named exports are only declarations. */
import type { AnyNode, Identifier, ImportDeclaration, Literal, Program } from 'acorn';
import { SCOPE } from '../../../protocol/turns.js';
import type { Edits } from './edits.js';

export interface Linked {
  /** Goes before the snippet, since imports are hoisted. */
  prologue: string;
  epilogue: string;
  imported: string[];
  /** Some imported names are getters on the Scope's `live`. */
  isLive: boolean;
  /** The program's statements, with an exported declaration in the place of its export. */
  statements: AnyNode[];
}

export const nameOf = (node: Identifier | Literal): string =>
  node.type === 'Identifier' ? node.name : String(node.value);

/** Null for `* as name`. */
export function importedName(specifier: ImportDeclaration['specifiers'][number]): string | null {
  if (specifier.type === 'ImportNamespaceSpecifier') return null;
  return specifier.type === 'ImportSpecifier' ? nameOf(specifier.imported) : 'default';
}

function importCode({ source, specifiers }: ImportDeclaration, live: boolean): string {
  const from = JSON.stringify(source.value);
  let code = specifiers.length === 0 ? `${SCOPE}.import(${from});` : '';
  for (const specifier of specifiers) {
    const local = specifier.local.name;
    const imported = importedName(specifier);
    if (imported === null) code += `const ${local}=${SCOPE}.import(${from});`;
    else {
      const name = JSON.stringify(imported);
      const namespace = `${SCOPE}.import(${from},[${name}])`;
      code += live ? `${SCOPE}.bind("${local}",${namespace},${name});` : `const ${local}=${namespace}[${name}];`;
    }
  }
  return code;
}

/** There may be comments between the two words. */
const KEYWORDS = /export(?:\s|\/\*[\s\S]*?\*\/|\/\/.*)+default/y;

export function endOfExportDefault({ start }: AnyNode, source: string): number {
  KEYWORDS.lastIndex = start;
  KEYWORDS.test(source);
  return KEYWORDS.lastIndex;
}

export function link(program: Program, source: string, edits: Edits, liveImports: boolean): Linked {
  const linked: Linked = { prologue: '', epilogue: '', imported: [], isLive: false, statements: [] };
  const setDefault = `${SCOPE}.default=`;
  for (const node of program.body) {
    if (node.type === 'ImportDeclaration') {
      const live = liveImports && node.specifiers.some(({ type }) => type === 'ImportSpecifier');
      linked.isLive ||= live;
      linked.prologue += importCode(node, live);
      linked.imported.push(...node.specifiers.map(({ local }) => local.name));
      edits.overwrite(node.start, node.end, ';');
    } else if (node.type === 'ExportDefaultDeclaration') {
      const { declaration } = node;
      if ((declaration.type === 'FunctionDeclaration' || declaration.type === 'ClassDeclaration') && declaration.id) {
        linked.epilogue += `${setDefault}${declaration.id.name};`;
        linked.statements.push(declaration as AnyNode);
      } else {
        edits.insert(node.start, setDefault);
        edits.insert(node.end, ';');
      }
      edits.overwrite(node.start, endOfExportDefault(node, source));
    } else if (node.type === 'ExportNamedDeclaration' && node.declaration) {
      edits.overwrite(node.start, node.start + 'export'.length, ';');
      linked.statements.push(node.declaration);
    } else if (node.type === 'ExportNamedDeclaration' || node.type === 'ExportAllDeclaration') {
      const from = node.source && `${SCOPE}.import(${JSON.stringify(node.source.value)})`;
      const main = 'specifiers' in node && node.specifiers.find(({ exported }) => nameOf(exported) === 'default');
      if (from) linked.prologue += `${from};`;
      if (main)
        linked.epilogue += `${setDefault}${from ? `${from}[${JSON.stringify(nameOf(main.local))}]` : nameOf(main.local)};`;
      edits.overwrite(node.start, node.end, ';');
    } else linked.statements.push(node);
  }
  return linked;
}

/** `import(` becomes a call on the Scope. */
export function linkDynamicImports(starts: number[], edits: Edits): void {
  for (const start of starts) {
    edits.insert(start, `${SCOPE}.`);
    edits.overwrite(start, start + 'import'.length, 'load');
  }
}
