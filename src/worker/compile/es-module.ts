/**
 * Turns an ES module into the body of a generator, so that it is linked before it is evaluated: see `EsModule`. Its
 * declarations stay as they are, and each use of an imported name reads the exporter's own variable.
 */
import type { AnyNode, ExportDefaultDeclaration, Program } from 'acorn';
import { SCOPE } from '../../protocol/compiled-code.js';
import type { ImportedName, ModuleRequest } from '../../protocol/modules.js';
import { declaredNames } from '../../syntax/tree.js';
import type { Edits } from './edits.js';
import { endOfExportDefault, importedName, nameOf, readThroughBindings } from './import-export.js';

const DEFAULT = `${SCOPE}Default`;

/** The code of its local name, and what must be done before the module is linked. */
function exportDefault(node: ExportDefaultDeclaration, source: string, edits: Edits): [local: string, early: string] {
  const { declaration } = node;
  const end = endOfExportDefault(node, source);
  edits.overwrite(node.start, end, ';');
  const [name] = declaredNames(declaration as AnyNode);
  if (name) return [name, ''];
  // As a property, a function or class with no name is called "default".
  if (declaration.type === 'FunctionDeclaration') {
    edits.insert(end, `function ${DEFAULT}Maker(){return{default:`);
    edits.insert(node.end, '}.default}');
    return [DEFAULT, `const ${DEFAULT}=${DEFAULT}Maker();`];
  }
  edits.insert(end, `const{default:${DEFAULT}}={default:`);
  edits.insert(source[node.end - 1] === ';' ? node.end - 1 : node.end, '};');
  return [DEFAULT, ''];
}

/** Makes the edits, and gives the code that goes before the source. */
export function linkModule(program: Program, source: string, edits: Edits): string {
  const requests: ModuleRequest[] = [];
  const imports = new Map<string, ImportedName>();
  const locals: [exported: string, local: string][] = [];
  const passedOn: [exported: string, ImportedName][] = [];
  let early = '';

  for (const node of program.body) {
    if (node.type === 'ExportDefaultDeclaration') {
      const [local, code] = exportDefault(node, source, edits);
      locals.push(['default', local]);
      early = code;
    } else if (node.type === 'ExportNamedDeclaration' && node.declaration) {
      edits.overwrite(node.start, node.start + 'export'.length, ';');
      for (const name of declaredNames(node.declaration)) locals.push([name, name]);
    } else if (
      node.type === 'ImportDeclaration' ||
      node.type === 'ExportNamedDeclaration' ||
      node.type === 'ExportAllDeclaration'
    ) {
      edits.overwrite(node.start, node.end, ';');
      const from = requests.length;
      const isStar = node.type === 'ExportAllDeclaration' && !node.exported;
      if (node.source) requests.push({ name: String(node.source.value), isStar });
      if (node.type === 'ExportAllDeclaration') {
        if (node.exported) passedOn.push([nameOf(node.exported), [from, null]]);
        continue;
      }
      for (const specifier of node.specifiers) {
        const local = nameOf(specifier.local);
        if (specifier.type !== 'ExportSpecifier') imports.set(local, [from, importedName(specifier)]);
        else if (node.source) passedOn.push([nameOf(specifier.exported), [from, local]]);
        else locals.push([nameOf(specifier.exported), local]);
      }
    }
  }

  const named = [...imports].filter(([, [, name]]) => name !== null).map(([local]) => local);
  readThroughBindings(program, named, edits);

  const getters: string[] = [];
  for (const [exported, local] of locals) {
    const imported = imports.get(local);
    if (imported) passedOn.push([exported, imported]);
    else getters.push(`[${JSON.stringify(exported)},()=>${local}]`);
  }
  const tables = JSON.stringify({ requests, imports: [...imports.values()], passedOn }).slice(1, -1);
  return `${early}const[${[...imports.keys()]}]=yield{${tables},own:[${getters}]};yield;`;
}
