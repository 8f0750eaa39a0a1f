// Compiled both as an ES module and as CommonJS.
import { generateText, type LanguageModel, tool } from 'ai';
import { Sandbox } from 'glovebox';
import { type CodeToolOutput, codeTool } from 'glovebox/ai';
import * as z from 'zod';

const tools = {
  double: tool({ inputSchema: z.object({ n: z.number() }), execute: async ({ n }) => 2 * n }),
};

async function main(): Promise<void> {
  await using sandbox = new Sandbox({ workers: 1, timeout: 60_000 });
  await using code = codeTool({ sandbox, tools, session: true });
  const options = { toolCallId: 'call', messages: [], context: undefined };
  console.log(JSON.stringify(await code.execute?.({ code: 'await tools.double({ n: 21 })' }, options)));
}

/** Only compiled. */
export async function typesOnly(sandbox: Sandbox, model: LanguageModel): Promise<CodeToolOutput | undefined> {
  const { staticToolResults } = await generateText({
    model,
    prompt: '',
    tools: { code: codeTool({ sandbox, tools }) },
  });
  const code = codeTool<{ user: string }>({ sandbox, tools, session: await sandbox.session({ lang: 'python3' }) });
  await generateText({ model, prompt: '', tools: { code, ...tools }, toolsContext: { code: { user: 'ada' } } });
  // @ts-expect-error: the context is missing
  await generateText({ model, prompt: '', tools: { code } });
  // @ts-expect-error: no such language
  codeTool({ sandbox, tools, lang: 'bash' });
  // @ts-expect-error: the output has no such field
  staticToolResults[0]?.output.stdout;
  return staticToolResults[0]?.output;
}

main();
