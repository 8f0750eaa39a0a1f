/** Rewrites a snippet's `import` and `export` as calls on its Scope. */
import type { AnyNode, Identifier, ImportDeclaration, Literal, Program } from 'acorn';
import { SCOPE } from '../../protocol/compiled-code.js';
import { findReferences } from '../../syntax/references.js';
import { declaredNames } from '../../syntax/tree.js';
import type { Edits } from './edits.js';

interface Linked {
  /** Goes before the snippet, since imports are hoisted. */
  prologue: string;
  epilogue: string;
  /** Each imported name → the code that reads it. */
  imported: Map<string, string>;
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

/** Has each use of the names read the Binding that the name now holds. */
export function readThroughBindings(program: Program, names: string[], edits: Edits): void {
  if (names.length === 0) return;
  for (const { node, use } of findReferences(program, names)) {
    // A call through a property would give the function a `this`.
    if (use === 'call') edits.append(node.end, '.get()');
    else edits.append(node.end, use === 'shorthand' ? `:${node.name}.value` : '.value');
  }
}

function linkImport({ source, specifiers }: ImportDeclaration, liveImports: boolean, linked: Linked): void {
  const from = JSON.stringify(source.value);
  if (specifiers.length === 0) linked.prologue += `${SCOPE}.import(${from});`;
  for (const specifier of specifiers) {
    const local = specifier.local.name;
    const imported = importedName(specifier);
    const isLive = liveImports && specifier.type === 'ImportSpecifier';
    const value =
      imported === null
        ? `${SCOPE}.import(${from})`
        : `${SCOPE}.bind(${from},${JSON.stringify(imported)})${isLive ? '' : '.value'}`;
    linked.prologue += `const ${local}=${value};`;
    linked.imported.set(local, isLive ? `${local}.value` : local);
  }
}

/** There may be comments between the two words. */
const KEYWORDS = /export(?:\s|\/\*[\s\S]*?\*\/|\/\/.*)+default/y;

export function endOfExportDefault({ start }: AnyNode, source: string): number {
  KEYWORDS.lastIndex = start;
  KEYWORDS.test(source);
  return KEYWORDS.lastIndex;
}

export function link(program: Program, source: string, edits: Edits, liveImports: boolean): Linked {
  const linked: Linked = { prologue: '', epilogue: '', imported: new Map(), statements: [] };
  /** Each exported name, and the local name that it stands for. */
  const locals: [exported: string, local: string][] = [];
  /** The fields of an object literal that has the named exports. The module's own come last, and so win. */
  const fields: string[] = [];
  const setDefault = `${SCOPE}.default=`;
  const addExport = (name: string, code: string): void => {
    if (name === 'default') linked.epilogue += `${setDefault}${code};`;
    else fields.push(`[${JSON.stringify(name)}]:${code}`);
  };
  for (const node of program.body) {
    if (node.type === 'ImportDeclaration') {
      linkImport(node, liveImports, linked);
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
      for (const name of declaredNames(node.declaration)) locals.push([name, name]);
    } else if (node.type === 'ExportNamedDeclaration' || node.type === 'ExportAllDeclaration') {
      const from = node.source && `${SCOPE}.import(${JSON.stringify(node.source.value)})`;
      if (from) linked.prologue += `${from};`;
      if (node.type === 'ExportNamedDeclaration') {
        for (const { exported, local } of node.specifiers) {
          if (from) addExport(nameOf(exported), `${from}[${JSON.stringify(nameOf(local))}]`);
          else locals.push([nameOf(exported), nameOf(local)]);
        }
      } else if (node.exported) addExport(nameOf(node.exported), `${from}`);
      else fields.unshift(`...${from}`);
      edits.overwrite(node.start, node.end, ';');
    } else linked.statements.push(node);
  }
  for (const [exported, local] of locals) addExport(exported, linked.imported.get(local) ?? local);
  if (fields.length > 0) linked.epilogue += `${SCOPE}.exports=()=>({${fields}});`;
  const live = [...linked.imported].filter(([name, code]) => code !== name).map(([name]) => name);
  readThroughBindings(program, live, edits);
  return linked;
}

/** `import(` becomes a call on the Scope. */
export function linkDynamicImports(starts: number[], edits: Edits): void {
  for (const start of starts) {
    edits.insert(start, `${SCOPE}.`);
    edits.overwrite(start, start + 'import'.length, 'load');
  }
}
