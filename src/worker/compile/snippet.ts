/**
 * Compiles a snippet. Where `eval` gives the source its meaning, the source is left as it is. Otherwise it becomes
 * the body of an async arrow function, which also makes its top-level variables as fast as locals.
 */
import type { AnyNode, Program } from 'acorn';
import { SCOPE } from '../../protocol/compiled-code.js';
import { mayDelete } from '../../protocol/may-delete.js';
import type { LineMap } from '../../protocol/place.js';
import { parseSnippet } from '../../syntax/parse.js';
import { faultAt, isFault } from '../../syntax/syntax-errors.js';
import { declaredNames } from '../../syntax/tree.js';
import { asScript, type Compiled, type CompileOptions, cleaned, faulty, positions } from './compiled.js';
import { completionStatements } from './completion.js';
import { Edits } from './edits.js';
import { exportedNames, findMainAssignment, isModuleExports } from './exports.js';
import { link, linkDynamicImports } from './import-export.js';
import { bindGlobal, isLexical, keepLexicals } from './lexicals.js';
import { endsInFunction, markOwnCalls } from './main-function.js';
import { doGlobalsShow } from './needs-parser.js';
import { scanTopLevel, type TopLevel } from './top-level.js';

const COMPLETION = `${SCOPE}Value`;
/** The names before an `=`. A function that may be given a new value must be one variable with its global. */
const ASSIGNED = /(?<![\w$])[\w$]+(?=\s*=[^=>])/g;

/** `lineMap` leads from `text` to the author's source, if that was TypeScript. */
export function compileSnippet(text: string, options: CompileOptions, lineMap: LineMap | null = null): Compiled {
  const source = cleaned(text);
  const program = parseSnippet(source);
  // The engine has the last word on syntax, since it may know more than the parser does.
  if (isFault(program)) return options.mustParse ? faulty(program) : asScript(source, lineMap);
  const found = scanTopLevel(program, source);
  if (found.fault) return faulty(faultAt(source, ...found.fault));
  // Only now is it known to be a module, which is strict.
  const asStrict = options.mustParse && found.isModule ? parseSnippet(source, true) : program;
  if (isFault(asStrict)) return faulty(asStrict);

  const globalsShow = doGlobalsShow(source, options);
  const declares = found.vars.length > 0 || program.body.some(({ type }) => type === 'FunctionDeclaration');
  const keepsLexicals = options.session && program.body.some(isLexical);
  // A strict `eval` would keep its declarations to itself, where a strict script makes them globals.
  const keepsDeclarations = found.strict && declares && globalsShow;
  const hasMain = endsInFunction(program) || findMainAssignment(program) !== undefined;
  const needsFunction = found.beyondEval || hasMain || keepsLexicals || keepsDeclarations;
  const gainsByFunction = found.loops && !globalsShow && !endsInLoop(program) && !/\bawait\b/.test(source);
  const compiled =
    needsFunction || gainsByFunction
      ? asFunction(program, source, found, globalsShow, options, lineMap)
      : asScript(source, lineMap);
  return options.mustParse ? { ...compiled, exports: exportedNames(program) } : compiled;
}

/** The value then depends on how the loop was left, which only `eval` knows exactly. */
const endsInLoop = ({ body }: Program): boolean => body.at(-1)?.type !== 'ExpressionStatement';

/** Turns `var` declarations into assignments to globals. */
function assignVars({ vars }: TopLevel, source: string, edits: Edits): void {
  for (const [node, parent] of vars) {
    const inLoopHead = parent.type.startsWith('For') && (parent as { body?: AnyNode }).body !== node;
    edits.overwrite(node.start, node.start + 'var'.length, inLoopHead ? '' : '0,');
    if (!inLoopHead && source[node.end - 1] !== ';') edits.insert(node.end, ';');
  }
}

function asFunction(
  program: Program,
  source: string,
  found: TopLevel,
  globalsShow: boolean,
  { session, allowEval, liveImports }: CompileOptions,
  lineMap: LineMap | null,
): Compiled {
  const edits = new Edits(source);
  const vars = [...new Set(found.vars.flatMap(([node]) => declaredNames(node)))];
  if (globalsShow) assignVars(found, source, edits);
  for (const { start, end } of completionStatements(program, source)) {
    edits.insert(start, `${COMPLETION}=(`);
    edits.insert(source[end - 1] === ';' ? end - 1 : end, source[end - 1] === ';' ? ')' : ');');
  }
  const assignment = findMainAssignment(program);
  markOwnCalls(program, assignment, edits);
  // Code in a string would find the Binding under an imported name, and not its value.
  const linked = link(program, source, edits, liveImports && !(allowEval && /\beval\s*\(/.test(source)));
  linkDynamicImports(found.dynamicImports, edits);
  if (session) keepLexicals(linked.statements, edits);

  let outside = '';
  let prologue = `${found.strict ? "'use strict';" : ''}let ${COMPLETION};`;
  const functions = linked.statements.flatMap((node) =>
    node.type === 'FunctionDeclaration' && node.id ? [node.id] : [],
  );
  if (globalsShow) {
    if (vars.length > 0) outside = `var ${vars};`;
    // A later run of a session may replace a function. Under another local name, every use of it finds the global.
    const prefix = session ? SCOPE : '';
    const assigned = new Set(session || functions.length === 0 ? [] : source.match(ASSIGNED));
    for (const { name, start } of functions) {
      if (session) edits.insert(start, prefix);
      prologue += assigned.has(name) ? `${bindGlobal(name)};` : `${SCOPE}.declare("${name}",${prefix}${name});`;
    }
  } else {
    // As for a global, `var params` starts with the value that the name has.
    const hoisted = new Set(functions.map(({ name }) => name));
    for (const name of vars) if (!hoisted.has(name)) prologue += `var ${name}=this.${name};`;
  }
  if (session && !found.strict) for (const name of found.blockFunctions) prologue += `${bindGlobal(name)};`;
  prologue += linked.prologue;
  // Like a `const`, an import becomes a global only when it has its value.
  if (session) for (const [name, local] of linked.imported) prologue += `${bindGlobal(name, local)};`;

  const { text, shifts } = edits.apply();
  let epilogue = `;${linked.epilogue}${SCOPE}.end={completion:${COMPLETION}};`;
  if (assignment) epilogue += `${SCOPE}.main=module.exports${isModuleExports(assignment.left) ? '' : '.default'}`;
  else if (endsInFunction(program)) epilogue += `${SCOPE}.main=${COMPLETION}`;
  const body = `{${prologue}\n${text}\n${epilogue}}`;
  return {
    code: `${outside}async ${SCOPE}=>${body}`,
    positions: positions(1, shifts, lineMap),
    isFunction: true,
    beyondEval: found.beyondEval,
    endsInFunction: endsInFunction(program),
    mayDelete: mayDelete(source),
  };
}
