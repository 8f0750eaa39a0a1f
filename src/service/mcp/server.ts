/** The MCP server, with its one tool. */
import { McpServer, type ToolCallback } from '@modelcontextprotocol/server';
import * as z from 'zod';
import type { Language } from '../policy.js';
import { asRefusal } from '../refusal.js';
import type { Runner } from '../runner.js';
import { VERSION } from '../version.js';
import { answer, IMAGE_GLOBS, MAX_IMAGE_BYTES } from './answer.js';
import { annotateTool, describeTool } from './describe.js';
import { unfence } from './fence.js';

const isRecord = (value: unknown): boolean => typeof value === 'object' && value !== null && !Array.isArray(value);

const named = (name: string, languages: Language[]): Language | undefined =>
  languages.find((each) => each.name === name) ??
  languages.find((each) => [each.name, ...(each.aliases ?? [])].includes(name.toLowerCase()));

/** A Markdown fence may also name a language by its file extension. */
const tagged = (tag: string | undefined, languages: Language[]): Language | undefined =>
  tag === undefined
    ? undefined
    : (named(tag, languages) ?? languages.find(({ extensions }) => extensions.includes(`.${tag}`)));

/** Returns what makes a server: the SDK calls it once it knows which revision of the protocol the client speaks. */
export function mcpServers(runner: Runner): () => McpServer {
  const languages = runner.policy.languages.filter(({ available }) => available);
  const [usual] = languages;
  if (!usual) throw new Error('None of the languages in "allowLanguages" works on this machine');

  const inputSchema = z.strictObject({
    code: z.string().describe('The source text'),
    // The model is shown each language once. An alias is turned into that name before the check.
    lang: z
      .preprocess(
        (name) => (typeof name === 'string' && named(name, languages)?.name) || name,
        z.enum(languages.map(({ name }) => name)),
      )
      .optional()
      .describe(`Default: ${usual.name}`),
    // Not `z.record`, whose copy would drop a key named `__proto__`.
    params: z
      .unknown()
      .refine(isRecord, 'expected an object')
      .meta({ type: 'object', description: 'Input for javascript and typescript' })
      .optional(),
    stdin: z.string().optional().describe('Input for the other languages'),
  });

  const tool = {
    title: 'Run code',
    description: describeTool(runner, languages),
    annotations: annotateTool(runner),
    inputSchema,
  };

  const runCode: ToolCallback<typeof inputSchema> = async ({ lang, params, stdin, ...input }, { mcpReq }) => {
    const { code, tag } = unfence(input.code);
    const { name, kind, limits } = tagged(lang ?? tag, languages) ?? usual;
    // Some models fill in every field, so an empty input of the other kind is no mistake.
    const request = {
      code,
      lang: name,
      ...(Object.keys(params ?? {}).length > 0 && { params }),
      ...(stdin && { stdin }),
      ...(kind === 'program' && {
        collect: IMAGE_GLOBS,
        collectLimit: Math.min(MAX_IMAGE_BYTES, limits.collectLimit ?? limits.outputLimit),
      }),
    };
    try {
      return answer(await runner.run({ ...runner.policy.admit(request, undefined), signal: mcpReq.signal }));
    } catch (error) {
      const { code, message } = asRefusal(error);
      if (code === 'GLOVEBOX_INTERNAL') console.error(error);
      return { isError: true, content: [{ type: 'text', text: message }] };
    }
  };

  return () => {
    // Unless told so, the SDK promises notices of changes to the list.
    const capabilities = { tools: { listChanged: false } };
    const server = new McpServer({ name: 'glovebox', version: VERSION }, { capabilities });
    server.registerTool('run_code', tool, runCode);
    return server;
  };
}
