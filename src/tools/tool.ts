/** A tool that guest code can call, whether it comes from an MCP server or from the AI SDK. */

export type JsonSchema = Record<string, unknown>;

export interface Tool {
  /** As its author wrote it. */
  name: string;
  description: string | undefined;
  inputSchema: JsonSchema;
  outputSchema: JsonSchema | undefined;
  /** `untrustedInput` is plain JSON data. `signal` aborts when the calling run ends. */
  call(untrustedInput: unknown, signal: AbortSignal): Promise<unknown>;
}

/** The tools of one server. */
export interface ToolGroup {
  name: string;
  /** Undefined while they are not known. */
  tools: Tool[] | undefined;
  /** The names that they are expected to have. Until they are known, a call by one of these fails as unavailable. */
  expected?: string[] | undefined;
}

/** A guest sees this `name`, the message and the `code`. */
export class ToolError extends Error {
  override readonly name = 'ToolError';
  readonly code: 'TOOL_FAILED' | 'TOOL_INVALID_INPUT' | 'TOOL_TIMEOUT' | 'TOOL_UNAVAILABLE' | 'TOOL_NOT_APPROVED';

  constructor(code: ToolError['code'], message: string) {
    super(message);
    this.code = code;
  }
}

export const unavailable = (server: string): ToolError =>
  new ToolError('TOOL_UNAVAILABLE', `The server "${server}" is not available`);
