/** The tool `run_code`. */
import type { CallToolResult, McpServer, RegisteredTool } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { MAX_PART_CHARS } from '../../tools/clip.js';
import { unfence } from '../../tools/fence.js';
import type { Language, Run } from '../policy.js';
import type { Runner } from '../runner.js';
import { isPlainObject } from '../schemas.js';
import { answer, withNotes } from './answer.js';
import { annotateTool, describeTool } from './describe.js';
import { answerFailure } from './failure.js';
import { IMAGE_GLOBS, MAX_IMAGE_BYTES } from './images.js';
import { sessionName, toolInput } from './input.js';
import { defaultLanguage, isPython, named, tagged } from './language.js';
import type { Offer } from './offer.js';
import type { Workspace } from './workspace.js';
import type { Workspaces } from './workspaces.js';

const inputSchemaOf = ({ languages }: Offer) =>
  toolInput({
    code: z.string().describe('The source text'),
    // The model is shown each language once. An alias is turned into that name before the check.
    lang: z
      .preprocess(
        (name) => (typeof name === 'string' && named(name, languages)?.name) || name,
        z.enum(languages.map(({ name }) => name)),
      )
      .optional()
      .describe('The language of the code. Always give it.'),
    session: sessionName.optional().describe('Any name. Calls with the same name share their state.'),
    // Not `z.record`, whose copy would drop a key named `__proto__`.
    params: z
      .unknown()
      .refine(isPlainObject, 'expected an object')
      .meta({ type: 'object', description: 'The variable `params`, in JavaScript, TypeScript and Python' })
      .optional(),
    stdin: z.string().optional().describe('Standard input, except in JavaScript and TypeScript'),
  });

type Input = z.output<ReturnType<typeof inputSchemaOf>>;

/** A fresh run's folder ends with it, so its images are collected. Its Python is a cell, as in a session. */
function freshOptions(language: Language): Partial<Run> {
  const { kind, limits } = language;
  if (kind === 'snippet') return {};
  const collectLimit = Math.min(MAX_IMAGE_BYTES, limits.collectLimit ?? limits.outputLimit);
  return { collect: IMAGE_GLOBS, collectLimit, ...(isPython(language) && { notebook: true }) };
}

export function addRunCode(server: McpServer, runner: Runner, offer: Offer, workspaces: Workspaces): RegisteredTool {
  async function runCode(input: Input, signal: AbortSignal, workspace?: Workspace): Promise<CallToolResult> {
    const { params, stdin } = input;
    const { code, tag } = unfence(input.code);
    const given = tagged(input.lang ?? tag ?? '', offer.languages);
    const language = given ?? defaultLanguage(code, offer.languages, workspace?.lastLanguage);
    // Some models fill in every field, so an empty input of the other kind is no mistake.
    const request = {
      code,
      lang: language.name,
      ...(Object.keys(params ?? {}).length > 0 && { params }),
      ...(stdin && { stdin }),
      ...(!workspace && freshOptions(language)),
    };
    const run = { ...runner.policy.admit(request, undefined), signal, cutOutput: MAX_PART_CHARS };
    const result = workspace ? await workspace.run(language, run) : answer(await runner.run(run));
    return given ? result : withNotes(result, [`No lang was given, so this ran as ${language.name}.`]);
  }

  const tool = {
    title: 'Run code',
    description: describeTool(runner, offer),
    annotations: annotateTool(runner),
    inputSchema: inputSchemaOf(offer),
  };
  return server.registerTool('run_code', tool, async (input, { mcpReq: { signal } }) => {
    try {
      if (!input.session) return await runCode(input, signal);
      const workspace = workspaces.open(input.session);
      return await workspace.call(signal, () => runCode(input, signal, workspace));
    } catch (error) {
      return answerFailure(error);
    }
  });
}
