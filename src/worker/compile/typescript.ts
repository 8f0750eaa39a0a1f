/**
 * Turns TypeScript into JavaScript, with the TypeScript compiler. Types are not checked.
 *
 * Most sources are JavaScript with annotations. For those, ts-blank-space overwrites the annotations in the compiler's
 * syntax tree with spaces, which is several times quicker than emitting and leaves every position as it was. Any other
 * source goes through the compiler's own emitter, and its source map gives the author's positions.
 */
import { decode } from '@jridgewell/sourcemap-codec';
import { blankSourceFile } from 'ts-blank-space';
import ts from 'typescript-6';
import type { Fault } from '../../protocol/compiled-code.js';
import type { LineMap } from '../../protocol/place.js';
import { parseSnippet } from '../../syntax/parse.js';
import { findReferences } from '../../syntax/references.js';
import { faultAt, isFault, unexpectedToken } from '../../syntax/syntax-errors.js';
import { declaredNames, unexported } from '../../syntax/tree.js';

export interface JavaScript {
  text: string;
  lineMap: LineMap | null;
}

type ParseOptions = ts.ScriptTarget | ts.CreateSourceFileOptions;

const FILE = 'source.ts';

const OPTIONS: ts.CompilerOptions = {
  // The newest target for which decorators, `accessor` and `using` are rewritten, since an engine may lack them.
  target: ts.ScriptTarget.ES2025,
  module: ts.ModuleKind.Preserve,
  // This makes a top-level `await` a keyword. It does not make the output a module.
  moduleDetection: ts.ModuleDetectionKind.Force,
  noCheck: true,
  noLib: true,
  noResolve: true,
  types: [],
  // Another module, or a session's later run, may read it.
  preserveConstEnums: true,
  removeComments: true,
  sourceMap: true,
  newLine: ts.NewLineKind.LineFeed,
};

/**
 * Libraries such as class-validator are written for TypeScript's older decorators, which a project turns on in its
 * tsconfig.json. A snippet has none, but such code starts with this import, which serves no other kind of decorator.
 */
const IMPORTS_REFLECT_METADATA = /^[ \t]*import ?['"]reflect-metadata['"]/m;

function createProgram(getFile: (options: ParseOptions) => ts.SourceFile, more: ts.CompilerOptions): ts.Program {
  const host: ts.CompilerHost = {
    getSourceFile: (name, options) => (name === FILE ? getFile(options) : undefined),
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    fileExists: (name) => name === FILE,
    readFile: () => undefined,
    writeFile() {},
    getDefaultLibFileName: () => 'lib.d.ts',
    getCurrentDirectory: () => '/',
    getCanonicalFileName: (name) => name,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => '\n',
    resolveModuleNameLiterals: (names) => names.map(() => ({ resolvedModule: undefined })),
  };
  return ts.createProgram([FILE], { ...OPTIONS, ...more }, host);
}

/**
 * A program takes longer to create than a short source takes to parse, and only the emitter needs the source to be in
 * one. This program says how to parse, and reads out the syntax errors of any file.
 */
let parseOptions: ParseOptions;
const emptyProgram = createProgram((options) => {
  parseOptions = options;
  return parse('');
}, {});

function parse(source: string): ts.SourceFile {
  return ts.createSourceFile(FILE, source, parseOptions);
}

if (!syntaxFault(parse('let a: = 1'))) throw new Error('This TypeScript compiler does not report syntax errors');

function syntaxFault(file: ts.SourceFile): Fault | undefined {
  const [first] = emptyProgram.getSyntacticDiagnostics(file).toSorted((a, b) => a.start - b.start);
  if (!first) return undefined;
  const message = ts.flattenDiagnosticMessageText(first.messageText, ' ');
  const namesNoToken = /expected\.$|^Unexpected (?:token|keyword)|^Invalid character/.test(message);
  return faultAt(
    file.text,
    first.start,
    namesNoToken ? `${unexpectedToken(file.text, first.start)}: ${message}` : message,
  );
}

/** Syntax that an engine may lack, and enums: the uses of a `declare const enum` must become its values. */
const MAY_NEED_REWRITING = /@|\b(?:accessor|using|enum)\b/;

/** Whether the file has such syntax. The emitter would drop a misplaced decorator in silence, so that is a fault. */
function needsRewriting(file: ts.SourceFile, experimentalDecorators: boolean): boolean | Fault {
  let found = false;
  function visit(node: ts.Node, parent: ts.Node, grandparent: ts.Node): Fault | undefined {
    if (ts.isDecorator(node)) {
      const isMember = ts.isMethodDeclaration(parent) || ts.isAccessor(parent) || ts.isPropertyDeclaration(parent);
      const message = 'A decorator is not valid here: standard decorators go on classes and their members';
      const isInMethod = ts.isMethodDeclaration(grandparent) || ts.isConstructorDeclaration(grandparent);
      const isOnParameter = experimentalDecorators && ts.isParameter(parent) && isInMethod;
      if (!isMember && !isOnParameter && !ts.isClassLike(parent))
        return faultAt(file.text, node.getStart(file), message);
      found = true;
    }
    found ||= node.kind === ts.SyntaxKind.AccessorKeyword || ts.isEnumDeclaration(node);
    found ||= ts.isVariableDeclarationList(node) && (node.flags & ts.NodeFlags.Using) !== 0;
    return ts.forEachChild(node, (child) => visit(child, node, parent));
  }
  return (MAY_NEED_REWRITING.test(file.text) && visit(file, file, file)) || found;
}

/** Whether the statement lists names, any of which may be a type. */
function mayNameType(statement: ts.Statement): boolean {
  if (ts.isImportDeclaration(statement))
    return !!statement.importClause && statement.importClause.phaseModifier !== ts.SyntaxKind.TypeKeyword;
  if (ts.isExportDeclaration(statement)) return !statement.isTypeOnly;
  return ts.isExportAssignment(statement) && ts.isIdentifier(statement.expression);
}

/**
 * The emitter drops an imported name that is never used as a value, and an exported one that is only a type. Blanking
 * cannot, so its output stands only if it has no such name.
 */
function listsOnlyValues(blankedText: string): boolean {
  const program = parseSnippet(blankedText);
  if (isFault(program)) return false;
  const declared = new Set(program.body.map(unexported).flatMap(declaredNames));
  const imported: string[] = [];
  for (const node of program.body) {
    if (node.type === 'ImportDeclaration') {
      // `import {} from 'a'` is what is left of `import { type A } from 'a'`. Only `import 'a'` is there for its effects.
      if (node.specifiers.length === 0 && blankedText.slice(node.start, node.source.start).includes('{')) return false;
      for (const { local } of node.specifiers) imported.push(local.name);
    } else if (node.type === 'ExportNamedDeclaration' && !node.declaration) {
      const isDeclared = node.specifiers.every(({ local }) => local.type === 'Identifier' && declared.has(local.name));
      if (node.source || !isDeclared) return false;
    } else if (node.type === 'ExportDefaultDeclaration' && node.declaration.type === 'Identifier') {
      if (!declared.has(node.declaration.name)) return false;
    }
  }
  return new Set(findReferences(program, imported).map(({ node }) => node.name)).size === imported.length;
}

/** Whether the author wrote an ES module, which stays one even if all that it imports or exports is types. */
function isEsModule({ statements }: ts.SourceFile): boolean {
  const isExported = (node: ts.Node): boolean =>
    ts.canHaveModifiers(node) && !!ts.getModifiers(node)?.some(({ kind }) => kind === ts.SyntaxKind.ExportKeyword);
  if (statements.some((node) => ts.isExportAssignment(node) && node.isExportEquals)) return false;
  return statements.some((node) => ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || isExported(node));
}

function blanked(file: ts.SourceFile, keepUnusedImports: boolean): JavaScript | undefined {
  let isBlankable = true;
  const text = blankSourceFile(file, () => {
    isBlankable = false;
  });
  isBlankable &&= keepUnusedImports || !file.statements.some(mayNameType) || listsOnlyValues(text);
  return isBlankable ? { text, lineMap: null } : undefined;
}

/** Keeps only the points at which a line of the output stops following the author's. */
function toLineMap(mappings: string): LineMap {
  return decode(mappings).map((segments) => {
    const row: number[] = [];
    let previous: [line: number, distance: number] | undefined;
    for (const [outputColumn, , line, column] of segments) {
      if (line === undefined || column === undefined) continue;
      if (previous?.[0] === line && previous[1] === column - outputColumn) continue;
      previous = [line, column - outputColumn];
      row.push(outputColumn + 1, line + 1, column + 1);
    }
    return row;
  });
}

function emitted(file: ts.SourceFile, options: ts.CompilerOptions): JavaScript {
  const output: JavaScript = { text: '', lineMap: null };
  createProgram(() => file, options).emit(undefined, (name, text) => {
    if (name.endsWith('.map')) output.lineMap = toLineMap(JSON.parse(text).mappings);
    else output.text = text;
  });
  return output;
}

/** A session keeps the imports that its run does not use, since a later run may. */
export function toJavaScript(source: string, keepUnusedImports: boolean): JavaScript | Fault {
  const file = parse(source);
  const experimentalDecorators = IMPORTS_REFLECT_METADATA.test(source);
  const mustRewrite = syntaxFault(file) ?? needsRewriting(file, experimentalDecorators);
  if (typeof mustRewrite === 'object') return mustRewrite;
  const { text, lineMap } =
    (mustRewrite ? undefined : blanked(file, keepUnusedImports)) ??
    emitted(file, { experimentalDecorators, verbatimModuleSyntax: keepUnusedImports });
  return { text: isEsModule(file) ? `${text}\n;export {}` : text, lineMap };
}
