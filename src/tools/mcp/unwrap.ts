/** An MCP tool's result, as the value that code wants. */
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

export function unwrap({ isError, structuredContent, content = [] }: CallToolResult): unknown {
  const texts = content.flatMap((part) => (part.type === 'text' ? [part.text] : []));
  if (isError) {
    throw new ToolError('TOOL_FAILED', texts.join('\n') || JSON.stringify(structuredContent) || 'The tool failed');
  }
  if (structuredContent !== undefined) return structuredContent;
  if (content.length === 0) return null;
  return texts.length === content.length ? parseIfJson(texts.join('\n')) : { content };
}
