export { type CodeTool, type CodeToolOptions, codeTool } from './tools/ai/code-tool.js';
export type { CodeToolOutput } from './tools/ai/output.js';
