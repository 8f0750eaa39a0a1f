/**
 * Rewrites a bundle so that its functions, classes, tables and namespaces are made when they are first read. A package
 * is evaluated anew in each run, and a run uses little of it. Making the rest is only half of the cost: V8 keeps a dead
 * class alive until a full collection, and with it everything else in the bundle's scope.
 *
 * The code that is taken out becomes a case of one function, `$gb_`. A function or a namespace exists from the start, so
 * each read of it becomes `(name ?? $gb_(7))`. Any other name is `undefined` until its module reaches the assignment,
 * which now assigns `null`, and each read becomes `(name === null ? $gb_(7) : name)`.
 */
import type { Program } from 'acorn';
import { transform } from 'esbuild';
import { SCOPE } from '../../../protocol/compiled-code.js';
import { parseSource } from '../../../syntax/parse.js';
import { findReferences } from '../../../syntax/references.js';
import { isFault } from '../../../syntax/syntax-errors.js';
import { Deferrable } from './deferrable.js';
import { type Definition, isCallOf, type Layout, readLayout } from './layout.js';
import { findRenamings } from './names.js';
import { namespaceMaker } from './namespace.js';

const MAKE = `${SCOPE}_`;
const NAMESPACE = `${SCOPE}Namespace`;
const INDEX = `${SCOPE}Index`;
const FOR_REQUIRE = `${SCOPE}ForRequire`;
/** esbuild would rename a function or class expression that has the name of a variable. This hides the name while it minifies. */
const MASK = `${SCOPE}Mask`;

/** A syntax tree takes some 30 times the memory of its source. */
const MAX_SOURCE_LENGTH = 8 * 1024 * 1024;
/** To make a value makes those that it holds, each a call deeper. */
const MAX_DEPTH = 32;
/** Nothing is saved by deferring these. */
const PRIMITIVES = /^(?:Identifier|MemberExpression|TemplateLiteral|UnaryExpression)$/;

interface Deferred {
  definition: Definition;
  number: number;
  dependencies: string[];
  depth: number;
}

interface Replacement {
  start: number;
  end: number;
  text: string;
}

function chooseDeferred(layout: Layout, source: string): Map<string, Deferred> {
  const deferrable = new Deferrable(layout, source);
  const chosen = new Map<string, Deferred>();
  for (const [name, definition] of layout.constants) {
    // As a key, this name would set an object's prototype.
    if (name === '__proto__') continue;
    const value = definition.kind === 'assignment' ? definition.node.right : undefined;
    if (value && (PRIMITIVES.test(value.type) || (value.type === 'Literal' && !value.regex))) continue;
    const dependencies = value ? deferrable.dependenciesOf(value) : [];
    if (!dependencies) continue;
    const depth = dependencies.reduce((most, other) => Math.max(most, chosen.get(other)?.depth ?? 0), 0) + 1;
    if (depth <= MAX_DEPTH) chosen.set(name, { definition, number: chosen.size, dependencies, depth });
  }
  return chosen;
}

function replaceReads(program: Program, deferred: Map<string, Deferred>): Replacement[] {
  const references = findReferences(program, deferred.keys());
  return references.flatMap(({ node, parent, use }): Replacement[] => {
    const { name, start, end } = node;
    const { number, definition } = deferred.get(name) as Deferred;
    const isDeclared = parent?.type === 'FunctionDeclaration' || parent?.type === 'VariableDeclarator';
    if (isDeclared ? parent.id === node : parent?.type === 'AssignmentExpression' && parent.left === node) return [];
    if (definition.kind === 'namespace' && isCallOf(parent, '__toCommonJS') && !definition.isExtended)
      return [{ start: parent.start, end: parent.end, text: `${MAKE}(${number},true)` }];
    const key = use === 'shorthand' ? `${name}:` : '';
    const make = `${MAKE}(${number})`;
    const value = definition.kind === 'assignment' ? `${name}===null?${make}:${name}` : `${name}??${make}`;
    return [{ start, end, text: `${key}(${value})` }];
  });
}

/** Gives parts of the source with their replacements made. The parts must be asked for in order. */
function reader(source: string, unordered: Replacement[]): (start: number, end: number) => string {
  const replacements = unordered.toSorted((a, b) => a.start - b.start);
  let next = 0;
  return (start, end) => {
    let text = '';
    let at = start;
    for (let each = replacements[next]; each && each.start < end; each = replacements[++next]) {
      if (each.start < start) continue;
      text += source.slice(at, each.start) + each.text;
      at = each.end;
    }
    return text + source.slice(at, end);
  };
}

function deferDeclarations(source: string, originals: string[]): string {
  if (source.length > MAX_SOURCE_LENGTH || source.includes(MAKE) || source.includes(MASK)) return source;
  const program = parseSource(source, {});
  const layout = isFault(program) ? undefined : readLayout(program, source);
  if (isFault(program) || !layout || layout.names.has('globalThis')) return source;
  const deferred = chooseDeferred(layout, source);
  const names = findRenamings(program, originals).map(({ node: { start, end }, name }) => ({
    start,
    end,
    text: MASK + name,
  }));
  const read = reader(source, [...replaceReads(program, deferred), ...names]);
  if (deferred.size === 0) return read(0, source.length);

  const firstCode = program.body.find((node) => !('directive' in node))?.start ?? 0;
  const hoisted = [`${NAMESPACE}=(${namespaceMaker})(globalThis)`];
  let cases = '';
  let rest = '';
  let at = firstCode;
  for (const [name, { definition, number, dependencies }] of deferred) {
    const { start, end } = definition.kind === 'namespace' ? definition : definition.node;
    rest += read(at, start);
    at = end;
    cases += `case ${number}:`;
    if (definition.kind === 'assignment') {
      // Where modules import each other, a constant can be read before it is assigned. That must not read it after.
      const isEarly = dependencies
        .filter((other) => layout.constants.get(other)?.kind === 'assignment')
        .map((other) => `${other}===void 0`);
      const early = isEarly.length > 0 ? `(${isEarly.join('||')})?${MAKE}(${number}):` : '';
      rest += `${name}=${early}null`;
      cases += `return ${read(start, end)};`;
      continue;
    }
    hoisted.push(name);
    if (definition.kind === 'function') {
      const nameAt = definition.node.id.start;
      cases += `return ${name}=${read(start, nameAt)}${MASK}${read(nameAt, end)};`;
    } else {
      const names = JSON.stringify(definition.exports.map(([exported]) => exported));
      const values = definition.exports.map(
        ([, value], index) => `case ${index}:return ${read(value.start, value.end)};`,
      );
      const made = `${NAMESPACE}(${names},${INDEX}=>{switch(${INDEX}){${values.join('')}}},${FOR_REQUIRE})`;
      cases += `return ${INDEX}=${made},${FOR_REQUIRE}?${INDEX}:${name}=${INDEX};`;
    }
  }
  return `${source.slice(0, firstCode)}
    var ${hoisted};
    function ${MAKE}(${INDEX},${FOR_REQUIRE}){switch(${INDEX}){${cases}}}
    ${rest}${read(at, source.length)}`;
}

/** `source` is esbuild's output with its comments and spaces. The result has none. `originals` went into it. */
export async function deferAndMinify(source: string, originals: string[]): Promise<string> {
  const { code } = await transform(deferDeclarations(source, originals), {
    minifyWhitespace: true,
    logLevel: 'silent',
  });
  return source.includes(MASK) ? code : code.replaceAll(MASK, '');
}
