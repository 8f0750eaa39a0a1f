/** A JSON Schema as a TypeScript type, written for a model to read. */
import { generate } from '@fumari/json-schema-ts';
import { isRecord } from '../protocol/checks.js';
import type { JsonSchema } from './tool.js';

export interface TypeText {
  expression: string;
  /** The named types that the expression refers to, if there are any. */
  namespace?: string;
}

/** Keywords whose values are data, and keywords whose values map names to schemas. */
const DATA = new Set(['const', 'default', 'enum', 'examples']);
const SCHEMA_MAPS = new Set(['$defs', 'definitions', 'patternProperties', 'properties']);
/** No type can say these, so they go in the comment. */
const CONSTRAINTS = 'format minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems';

const mapValues = (object: JsonSchema, change: (value: unknown, key: string) => unknown): JsonSchema =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

function constraintsOf(schema: JsonSchema): string[] {
  // Beside a format, a pattern only spells that format out.
  const names = [...CONSTRAINTS.split(' '), ...(schema.format ? [] : ['pattern'])];
  // zod gives every integer the largest safe ones as its bounds.
  const saysSomething = (value: unknown): boolean =>
    typeof value === 'string' || (typeof value === 'number' && Math.abs(value) < Number.MAX_SAFE_INTEGER);
  const tags = names.filter((name) => saysSomething(schema[name])).map((name) => `@${name} ${schema[name]}`);
  return schema.type === 'integer' ? ['@integer', ...tags] : tags;
}

/** A copy with the constraints in the descriptions, and with draft 7's tuples in the form that the generator reads. */
function annotated(given: unknown): unknown {
  if (Array.isArray(given)) return given.map(annotated);
  if (!isRecord(given)) return given;
  // Pydantic gives each field a title, which only repeats its name.
  const { title: _, ...schema } = mapValues(given, (value, key) => {
    if (DATA.has(key)) return value;
    return SCHEMA_MAPS.has(key) && isRecord(value) ? mapValues(value, annotated) : annotated(value);
  });
  schema.description = [schema.description, ...constraintsOf(schema)].filter(Boolean).join(' ');
  if (!Array.isArray(schema.items)) return schema;
  return { ...schema, prefixItems: schema.items, items: schema.additionalItems ?? false };
}

export const indent = (text: string): string => text.replace(/^(?=.)/gm, '  ');

/** Takes out blank lines, and puts each comment on one line. */
const compact = (text: string): string =>
  text
    .replace(/^( *)\/\*\*\n(.*?)\n *\*\/$/gms, (_, margin: string, lines: string) => {
      const words = lines.split('\n').map((line) => line.replace(/^ *\*/, '').trim());
      return `${margin}/** ${words.filter(Boolean).join(' ')} */`;
    })
    .replace(/\n{2,}/g, '\n')
    .trim();

/** Most schemas give one expression. One with references gives named types, in a namespace called `name`. */
export function typeOf(schema: JsonSchema, name: string): TypeText {
  let text: string;
  try {
    const root = { ...(annotated(schema) as JsonSchema), description: undefined };
    // With `ref`, definitions that nothing uses are left out.
    text = compact(generate(root, { name: 'Root', ref: '#', readOnly: true, writeOnly: true }));
  } catch {
    // It is malformed, or refers to another document. The tool may well work all the same.
    return { expression: 'unknown' };
  }
  const [, alone] = /^export (?:interface Root (?=\{)|type Root =\s*)(.*?);?$/s.exec(text) ?? [];
  if (alone !== undefined && !/^export |\bRoot\b/m.test(alone)) return { expression: alone };
  return {
    expression: `${name}.Root`,
    namespace: `declare namespace ${name} {\n${indent(text.replace(/^export /gm, ''))}\n}`,
  };
}
