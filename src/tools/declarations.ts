/** The TypeScript declaration of the guest's `tools` object. */
import { indent, typeOf } from './schema-types.js';
import type { Tool } from './tool.js';

/** A tool under the guest's names for it: `tools.GROUP.NAME`, or `tools.NAME`. */
export interface Entry {
  group: string | undefined;
  name: string;
  tool: Tool;
}

interface Declaration {
  member: string;
  namespaces: string[];
}

export const pathOf = ({ group, name }: Entry): string => (group === undefined ? name : `${group}.${name}`);

function comment(description: string | undefined): string {
  const lines = (description ?? '').replaceAll('*/', '*\\/').split(/[\r\n\u2028\u2029]/);
  const said = lines.map((line) => line.trim()).filter(Boolean);
  return said.length > 0 ? `/** ${said.join('\n * ')} */\n` : '';
}

function declare(entry: Entry): Declaration {
  const { description, inputSchema, outputSchema } = entry.tool;
  // No tool's name has a `$`, so no two tools get the same namespace.
  const stem = pathOf(entry).replace('.', '$');
  const input = typeOf(inputSchema, `${stem}$input`);
  const output = outputSchema ? typeOf(outputSchema, `${stem}$output`) : { expression: 'unknown' };
  const needsNothing = inputSchema.type === 'object' && !(inputSchema.required as unknown[] | undefined)?.length;
  const signature = `(input${needsNothing ? '?' : ''}: ${input.expression}) => Promise<${output.expression}>`;
  return {
    member: `${comment(description)}${entry.name}: ${signature};`,
    namespaces: [input.namespace, output.namespace].filter((each) => each !== undefined),
  };
}

const declared = new WeakMap<Entry, Declaration>();

function declarationOf(entry: Entry): Declaration {
  const declaration = declared.get(entry) ?? declare(entry);
  declared.set(entry, declaration);
  return declaration;
}

/** How many of the first entries can be declared in `limit` characters. It declares no more than it has to. */
export function countThatFit(entries: Entry[], limit: number): number {
  let length = 0;
  const firstOver = entries.findIndex((entry) => {
    const { member, namespaces } = declarationOf(entry);
    length += indent(indent(member)).length + namespaces.join().length;
    return length > limit;
  });
  return firstOver < 0 ? entries.length : firstOver;
}

export function byGroup(entries: Entry[]): Map<string | undefined, Entry[]> {
  const groups = new Map<string | undefined, Entry[]>(entries.map(({ group }) => [group, []]));
  for (const entry of entries) groups.get(entry.group)?.push(entry);
  return groups;
}

export function declarations(entries: Entry[]): string {
  const members = [...byGroup(entries)].map(([group, inGroup]) => {
    const text = inGroup.map((entry) => declarationOf(entry).member).join('\n');
    return group === undefined ? text : `${group}: {\n${indent(text)}\n};`;
  });
  const namespaces = entries.flatMap((entry) => declarationOf(entry).namespaces);
  return [`declare const tools: {\n${indent(members.join('\n'))}\n};`, ...namespaces].join('\n');
}
