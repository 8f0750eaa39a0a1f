/** An MCP tool's result, as the value that code wants. */
import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { parseJson } from '../../protocol/value/json.js';
import { ToolError } from '../tool.js';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** An id of 19 digits would be rounded, and would then name something else. So it keeps its digits, as a string. */
const quoteLongIntegers = (json: string): string =>
  json.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
  );

function parseIfJson(text: string): unknown {
  try {
    const value = parseJson(text);
    // "1.10" may be a version, so a lone value is taken only where it gives the same text back.
    if (typeof value !== 'object') return JSON.stringify(value) === text ? value : text;
    return /\d{16}/.test(text) ? parseJson(quoteLongIntegers(text)) : value;
  } catch {
    return text;
  }
}

/**
 * The client has parsed `structuredContent`, and has rounded its long integers. Servers send the same value as text too,
 * which has all the digits. Python's SDK puts a value that is no object in `result`, and gives a list as a text per item.
 */
function withLongIntegers(structured: unknown, texts: string[]): unknown {
  if (!texts.some((text) => /\d{16}/.test(text))) return structured;
  const forms = (values: unknown[]): unknown[] => [values[0], { result: values[0] }, { result: values }];
  try {
    const at = forms(texts.map((text) => parseJson(text))).findIndex((form) => isDeepStrictEqual(form, structured));
    return at === -1 ? structured : forms(texts.map((text) => parseJson(quoteLongIntegers(text))))[at];
  } catch {
    // The text is prose.
    return structured;
  }
}

export function unwrap({ isError, structuredContent, content = [] }: CallToolResult): unknown {
  const texts = content.flatMap((part) => (part.type === 'text' ? [part.text] : []));
  if (isError) {
    throw new ToolError('TOOL_FAILED', texts.join('\n') || JSON.stringify(structuredContent) || 'The tool failed');
  }
  if (structuredContent !== undefined) return withLongIntegers(structuredContent, texts);
  if (content.length === 0) return null;
  return texts.length === content.length ? parseIfJson(texts.join('\n')) : { content };
}
