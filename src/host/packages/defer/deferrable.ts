/**
 * Decides whether an expression can be evaluated later than it was written to be. It must only make new objects, and
 * must read nothing that can change meanwhile: no variable that is assigned again, and no property of an older object.
 */
import type { AnyNode, CallExpression, Class, NewExpression } from 'acorn';
import { declaredNames, eachChild, isFunction, namesIn } from '../../../syntax/tree.js';
import type { Layout } from './layout.js';

/** Their result depends on their arguments alone. */
const BUILT_IN_CALLS =
  /^(?:Object\.(?:create|defineProperty|freeze)|Symbol(?:\.for)?|new (?:(?:Weak)?(?:Map|Set)|RegExp))$/;
const BUILT_IN_VALUES = /^(?:Object|(?:Range|Syntax|Type)?Error|undefined|NaN|Infinity)$/;
/** Packages add others, such as `Symbol.observable`, so those can change. */
const BUILT_IN_SYMBOLS = /^Symbol\.(?:asyncIterator|hasInstance|iterator|species|toPrimitive|toStringTag)$/;
/** The engine calls a function under one of these keys without any call in the source. */
const IMPLICIT_KEYS = /^(?:get|set|toString|valueOf)$/;
/** In a function's body, these do nothing but evaluate their parts. */
const PLAIN_NODES = new Set(
  `ArrayExpression AssignmentPattern BlockStatement ChainExpression ConditionalExpression ExpressionStatement IfStatement
  Literal LogicalExpression ObjectExpression ReturnStatement SequenceExpression VariableDeclaration VariableDeclarator`.split(
    /\s+/,
  ),
);

const isAnnotatedPure = ({ start }: AnyNode, source: string): boolean => source.endsWith('/* @__PURE__ */ ', start);

function everyChild(node: AnyNode, test: (child: AnyNode) => boolean): boolean {
  let all = true;
  eachChild(node, (child) => {
    all &&= test(child);
  });
  return all;
}

export class Deferrable {
  readonly #layout: Layout;
  readonly #source: string;
  readonly #selfContained = new Map<string, boolean>();

  constructor(layout: Layout, source: string) {
    this.#layout = layout;
    this.#source = source;
  }

  /** The constants whose values go into the expression's, or nothing if it cannot be deferred. */
  dependenciesOf(expression: AnyNode): string[] | undefined {
    const found = new Set<string>();
    return this.#isValue(expression, found) ? [...found] : undefined;
  }

  /** `Object` or `Object.freeze`, and `''` for anything but a global or its property. */
  #globalPath(node: AnyNode): string {
    if (node.type === 'Identifier') return this.#layout.names.has(node.name) ? '' : node.name;
    if (node.type !== 'MemberExpression' || node.computed || node.property.type !== 'Identifier') return '';
    const owner = this.#globalPath(node.object);
    return owner && `${owner}.${node.property.name}`;
  }

  #isBuiltInValue = (node: AnyNode): boolean =>
    [BUILT_IN_VALUES, BUILT_IN_SYMBOLS].some((names) => names.test(this.#globalPath(node)));

  /**
   * The constants that the value holds are added to `dependencies`. Without that set, the value is an argument, which
   * the function may look into: then it must be new all through, and looking must run none of its code.
   */
  #isValue(node: AnyNode, dependencies?: Set<string>): boolean {
    const isPart = (part: AnyNode | null): boolean => !part || this.#isValue(part, dependencies);
    if (node.type === 'Literal' || isFunction(node) || this.#isBuiltInValue(node)) return true;
    switch (node.type) {
      case 'Identifier':
        return this.#layout.constants.has(node.name) && !!dependencies?.add(node.name);
      case 'TemplateLiteral':
        return node.expressions.length === 0;
      case 'UnaryExpression':
        return node.argument.type === 'Literal' && !node.argument.regex;
      case 'ArrayExpression':
        return node.elements.every(isPart);
      case 'ObjectExpression':
        return node.properties.every((part) =>
          part.type === 'Property'
            ? (dependencies ? this.#hasFixedKey(part) : isInert(part)) && isPart(part.value)
            : (this.#exportsOf(part.argument)?.every(isPart) ?? false),
        );
      case 'ClassExpression':
        return !!dependencies && this.#isClass(node, dependencies);
      case 'CallExpression':
      case 'NewExpression':
        // The annotation is the author's word that the call changes nothing outside, such as a built-in.
        return (
          isAnnotatedPure(node, this.#source) &&
          this.#isKnownCall(node) &&
          node.arguments.every((argument) => this.#isValue(argument))
        );
      default:
        return false;
    }
  }

  /** The values that spreading the node would copy, if it is a namespace. */
  #exportsOf(node: AnyNode): AnyNode[] | undefined {
    const definition = node.type === 'Identifier' ? this.#layout.constants.get(node.name) : undefined;
    const isKnown = definition?.kind === 'namespace' && !definition.isExtended;
    return isKnown ? definition.exports.map(([, value]) => value) : undefined;
  }

  #hasFixedKey = ({ computed, key }: { computed: boolean; key: AnyNode }): boolean =>
    !computed || BUILT_IN_SYMBOLS.test(this.#globalPath(key));

  #isClass({ superClass, body }: Class, dependencies: Set<string>): boolean {
    if (superClass) {
      // A function's `prototype` can be replaced, and a class's cannot.
      const parent = superClass.type === 'Identifier' ? this.#layout.constants.get(superClass.name) : undefined;
      const isClass = parent?.kind === 'assignment' && parent.node.right.type === 'ClassExpression';
      if (!(isClass || this.#isBuiltInValue(superClass)) || !this.#isValue(superClass, dependencies)) return false;
    }
    return body.body.every(
      (member) =>
        member.type !== 'StaticBlock' &&
        this.#hasFixedKey(member) &&
        (!member.static || !member.value || this.#isValue(member.value, dependencies)),
    );
  }

  #isKnownCall({ type, callee }: CallExpression | NewExpression): boolean {
    if (BUILT_IN_CALLS.test((type === 'NewExpression' ? 'new ' : '') + this.#globalPath(callee))) return true;
    return type === 'CallExpression' && callee.type === 'Identifier' && this.#isSelfContained(callee.name);
  }

  /** Whether a call of the top-level function reads only its arguments. The functions that it makes may read anything. */
  #isSelfContained(name: string): boolean {
    const definition = this.#layout.constants.get(name);
    if (definition?.kind !== 'function' || definition.node.async || definition.node.generator) return false;
    if (this.#selfContained.has(name)) return this.#selfContained.get(name) === true;
    // This stands while the body is read, and so a function that calls itself is refused.
    this.#selfContained.set(name, false);
    const { params, body } = definition.node;
    const locals = new Set([...params.flatMap(namesIn), ...body.body.flatMap(declaredNames)]);
    const verdict =
      !locals.has('Object') &&
      !locals.has('Symbol') &&
      [...params, body].every((node) => this.#readsOnly(locals, node));
    this.#selfContained.set(name, verdict);
    return verdict;
  }

  #readsOnly(locals: Set<string>, node: AnyNode): boolean {
    const isPart = (part: AnyNode): boolean => this.#readsOnly(locals, part);
    if (isFunction(node) || this.#isBuiltInValue(node)) return true;
    if (PLAIN_NODES.has(node.type)) return everyChild(node, isPart);
    switch (node.type) {
      case 'Identifier':
        return locals.has(node.name);
      case 'MemberExpression':
        return !node.computed && !this.#isBuiltInValue(node.object) && isPart(node.object);
      case 'Property':
        return isInert(node) && isPart(node.value);
      case 'AssignmentExpression':
        return node.operator === '=' && everyChild(node, isPart);
      case 'BinaryExpression':
        return /^[=!]==$/.test(node.operator) && everyChild(node, isPart);
      case 'UnaryExpression':
        return /^(?:!|void|typeof)$/.test(node.operator) && isPart(node.argument);
      case 'ClassDeclaration':
      case 'ClassExpression':
        return (
          (!node.superClass || isPart(node.superClass)) &&
          node.body.body.every((member) => member.type === 'MethodDefinition' && isInert(member))
        );
      case 'CallExpression':
      case 'NewExpression': {
        const isLocal = node.callee.type === 'Identifier' && locals.has(node.callee.name);
        return !isLocal && this.#isKnownCall(node) && node.arguments.every(isPart);
      }
      default:
        return false;
    }
  }
}

/** Nothing but a call that is written out can run this property's code. */
function isInert({ kind, computed, key }: { kind: string; computed: boolean; key: AnyNode }): boolean {
  const name = key.type === 'Literal' ? `${key.value}` : namesIn(key as never).join();
  return kind !== 'get' && kind !== 'set' && !computed && !IMPLICIT_KEYS.test(name);
}
