/** One of the AI SDK's tools, called from a guest as the SDK would call it for a model. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { asSchema, type FlexibleSchema, type Schema, type Tool as SdkTool, type ToolExecutionOptions } from 'ai';
import { isRecord } from '../../protocol/checks.js';
import { invalidOption } from '../../protocol/errors.js';
import { type JsonSchema, type Tool, ToolError } from '../tool.js';

/** One call of the code tool. */
export interface Execution {
  options: ToolExecutionOptions<unknown>;
  callsMade: number;
}

/** A session's host functions outlive a call, and learn from this which call they serve. */
export const executions = new AsyncLocalStorage<Execution>();

type Check = (value: unknown) => Promise<unknown>;

/** zod's own message is its issues as JSON, over many lines. */
function problemOf(error: Error): string {
  const issues: unknown = (error as { issues?: unknown }).issues ?? error.cause;
  if (!Array.isArray(issues)) return error.message;
  const line = ({ path = [], message }: { path?: unknown[]; message: string }): string => {
    const field = path.map((part) => String(isRecord(part) ? part.key : part)).join('.');
    return field ? `${field}: ${message}` : message;
  };
  return issues.map(line).join('; ');
}

/** `jsonSchema()` has no check unless its author gives it one, so the JSON Schema itself is applied. */
async function validatorOf(schema: Schema): Promise<NonNullable<Schema['validate']>> {
  if (schema.validate) return schema.validate;
  const { CfWorkerJsonSchemaValidator } = await import('@modelcontextprotocol/client/validators/cf-worker');
  // A copy, because the validator marks each object of the schema.
  const validate = new CfWorkerJsonSchemaValidator().getValidator(structuredClone(await schema.jsonSchema) as object);
  return (value) => {
    const { valid, errorMessage } = validate(value);
    return valid ? { success: true, value } : { success: false, error: new Error(errorMessage) };
  };
}

/** The check gives the value as the schema has parsed it, with its defaults and transforms. */
function checkOf(schema: Schema, refuse: (problem: string) => Error): Check {
  let validator: ReturnType<typeof validatorOf> | undefined;
  return async (value) => {
    validator ??= validatorOf(schema);
    const result = await (await validator)(value);
    if (result.success) return result.value;
    throw refuse(problemOf(result.error));
  };
}

/** Undefined for one that JSON Schema cannot express, such as `z.date()`, or that is only promised. */
function jsonSchemaOf(schema: FlexibleSchema | undefined): JsonSchema | undefined {
  try {
    const json = schema && (asSchema(schema).jsonSchema as JsonSchema);
    return typeof json?.then === 'function' ? undefined : json;
  } catch {
    return undefined;
  }
}

/** A tool that streams gives results that replace one another. */
async function lastOf(result: unknown, signal: AbortSignal): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>) signal.throwIfAborted();
  return last;
}

function checkCallable(name: string, tool: SdkTool): void {
  if (typeof tool?.execute !== 'function') {
    throw invalidOption(`tools.${name}`, 'has no "execute", so code cannot call it. Give it to the model directly.');
  }
  if (tool.needsApproval === true) {
    throw invalidOption(`tools.${name}`, 'needs approval, which code cannot wait for. Give it to the model directly.');
  }
}

export function toolOf(name: string, tool: SdkTool): Tool {
  checkCallable(name, tool);
  const inputSchema = asSchema(tool.inputSchema);
  const checkInput = checkOf(
    inputSchema,
    (problem) => new ToolError('TOOL_INVALID_INPUT', `Invalid input for ${name}: ${problem}`),
  );
  // The context is the host's, and what is wrong with it could quote a secret.
  const checkContext =
    tool.contextSchema &&
    checkOf(
      asSchema(tool.contextSchema),
      () => new ToolError('TOOL_UNAVAILABLE', `The host's "toolsContext" does not fit the "contextSchema" of ${name}`),
    );
  return {
    name,
    description: typeof tool.description === 'string' ? tool.description : undefined,
    inputSchema: jsonSchemaOf(inputSchema) ?? {},
    outputSchema: jsonSchemaOf(tool.outputSchema),
    async call(untrustedInput, signal) {
      const execution = executions.getStore() as Execution;
      const { toolCallId, context } = execution.options;
      const options = {
        ...execution.options,
        toolCallId: `${toolCallId}-${++execution.callsMade}`,
        abortSignal: signal,
      };
      const input = await checkInput(untrustedInput);
      if (checkContext) options.context = await checkContext(context);
      if (typeof tool.needsApproval === 'function' && (await tool.needsApproval(input, options))) {
        throw new ToolError('TOOL_NOT_APPROVED', `This call of ${name} needs approval, so code cannot make it`);
      }
      // The checks may have taken time, and a run that has ended must start nothing more.
      signal.throwIfAborted();
      return lastOf(await tool.execute?.(input, options), signal);
    },
  };
}
