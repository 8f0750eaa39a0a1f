/**
 * TypeScript's namespaces, which sucrase would drop. Each is first disguised as a function, so that the types in it are
 * taken out. Then it becomes what `tsc` makes of it: a function that is called with the namespace's object.
 */
import type { AnyNode, AssignmentPattern, FunctionDeclaration, Identifier, Program } from 'acorn';
import { SCOPE } from '../../protocol/turns.js';
import { type Edited, Edits } from './edits.js';
import { findReferences } from './references.js';
import { type Token, tokenTexts } from './tokens.js';
import { declaredNames, unexported } from './tree.js';

const DISGUISE = `${SCOPE}Namespace`;

interface Block {
  statement: AnyNode;
  node: FunctionDeclaration;
  /** `A.B` has two. */
  names: string[];
  /** For each name, what the blocks that share its object export. */
  members: Members[];
  inner: Block[];
  /** A class, function, enum or earlier block beside it has declared its first name. */
  isDeclared: boolean;
}

/** An exported name → its own members, if it is a namespace. */
type Members = Map<string, Members>;

/** `namespace A.B {` becomes `function $gbNamespace0($gb=A.B) {`. Undefined if there is none. */
export function disguiseNamespaces(source: string, tokens: Token[]): Edited | undefined {
  const textAt = tokenTexts(source, tokens);
  const edits = new Edits(source);
  let count = 0;
  let depth = 0;
  /** The depth of the `declare` block that this is in. Nothing there is a value. */
  let ambient = Infinity;
  for (let index = 0; index < tokens.length; index++) {
    const { start, end, isType } = tokens[index] as Token;
    if (!isType) continue;
    const text = textAt(index);
    // sucrase would take `export import A = B.C` for an unused import, and leave its `export` behind.
    if (text === 'import' && textAt(index - 1) === 'export' && ambient === Infinity) edits.overwrite(start, end, 'var');
    if (text === '{' || text === '${') depth++;
    else if (text === '}' && --depth === ambient) ambient = Infinity;
    if (ambient !== Infinity || (text !== 'namespace' && text !== 'module' && text !== 'global')) continue;

    let last = text === 'global' ? index : index + 1;
    while (textAt(last + 1) === '.') last += 2;
    if (textAt(last + 1) !== '{') continue;
    if (textAt(index - 1) === 'declare') ambient = depth;
    else if (text !== 'global' && /^[\p{ID_Start}$_]/u.test(textAt(index + 1))) {
      edits.insert(start, `function ${DISGUISE}${count++}`);
      edits.overwrite(start, end, `(${SCOPE}=`);
      edits.insert((tokens[last] as Token).end, ')');
    }
  }
  return count > 0 ? edits.apply() : undefined;
}

const isDisguised = (node: AnyNode): node is FunctionDeclaration =>
  node.type === 'FunctionDeclaration' && node.id?.name.startsWith(DISGUISE) === true;

const pathOf = (node: AnyNode): string[] =>
  node.type === 'MemberExpression' ? [node.object, node.property].flatMap(pathOf) : [(node as Identifier).name];

const holdsValues = (node: AnyNode): boolean =>
  isDisguised(node) ? node.body.body.map(unexported).some(holdsValues) : node.type !== 'EmptyStatement';

function membersOf(owner: Members, name: string): Members {
  if (!owner.has(name)) owner.set(name, new Map());
  return owner.get(name) as Members;
}

/** Notes what the statements export in `exported`, and blanks each namespace that held only types. */
function findBlocks(statements: AnyNode[], exported: Members, edits: Edits): Block[] {
  const local: Members = new Map();
  const declared = new Set(statements.map(unexported).flatMap(declaredNames));
  const blocks: Block[] = [];
  for (const statement of statements) {
    const node = unexported(statement);
    if (!isDisguised(node)) {
      if (node !== statement) for (const name of declaredNames(node)) membersOf(exported, name);
    } else if (!holdsValues(node)) edits.overwrite(statement.start, statement.end, ';');
    else {
      const names = pathOf((node.params[0] as AssignmentPattern).right);
      // Or they would be found as references.
      node.params = [];
      let own = node === statement ? local : exported;
      const members = names.map((name) => {
        own = membersOf(own, name);
        return own;
      });
      const inner = findBlocks(node.body.body, own, edits);
      blocks.push({ statement, node, names, members, inner, isDeclared: declared.has(names[0] as string) });
      declared.add(names[0] as string);
    }
  }
  return blocks;
}

/** `program` is the tree of `code`, which has the disguises and no types. */
export function lowerNamespaces(program: Program, code: string): Edited {
  const edits = new Edits(code);
  const qualified = new Set<AnyNode>();
  let suffix = '_';
  while (code.includes(`${suffix}1`)) suffix += '_';

  /** `outer` is the code for the object of the namespace around it. */
  function lower({ statement, node, names, members, inner, isDeclared }: Block, outer: string, depth: number): void {
    const objects = names.map((name, index) => `${name}${suffix}1${depth + index || ''}`);
    const object = objects.at(-1) as string;
    for (const block of inner) lower(block, object, depth + names.length);

    // An exported variable lives on the object. A function or class stays in its block, and is copied there.
    const own = new Set(inner.filter((block) => block.node === block.statement).map((block) => block.names[0]));
    for (const item of node.body.body) {
      const declaration = unexported(item);
      if (declaration === item || isDisguised(declaration)) continue;
      if (declaration.type === 'VariableDeclaration') {
        edits.overwrite(item.start, declaration.start + declaration.kind.length, '0,');
        edits.insert(item.end, ';');
        continue;
      }
      const [name] = declaredNames(declaration);
      own.add(name);
      edits.overwrite(item.start, item.start + 'export'.length, ';');
      edits.insert(item.end, `${object}.${name}=${name};`);
    }

    const owners = new Map(
      members.flatMap((map, index) => [...map.keys()].map((name) => [name, objects[index]] as const)),
    );
    for (const name of own) owners.set(name as string, undefined);
    for (const { node: use, use: kind } of findReferences(node.body, owners.keys())) {
      if (qualified.has(use)) continue;
      qualified.add(use);
      const owner = owners.get(use.name);
      if (owner) edits.insert(use.start, `${kind === 'shorthand' ? `${use.name}:` : ''}${owner}.`);
    }

    const isMember = outer !== '' && node !== statement;
    const path = isMember ? [`${outer}.${names[0]}`, ...names.slice(1)] : names;
    edits.overwrite(statement.start, node.body.start, ';');
    edits.insert(node.body.start, `${isMember || isDeclared ? '' : `var ${names[0]};`}((${objects})=>`);
    edits.insert(node.end, `)(${path.map((_name, index) => `${path.slice(0, index + 1).join('.')}||={}`)});`);
  }

  for (const block of findBlocks(program.body, new Map(), edits)) lower(block, '', 0);
  return edits.apply();
}
