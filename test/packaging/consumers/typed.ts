// Compiled both as an ES module and as CommonJS.
import { blocking, type ProgramResult, type ProgramRun, Sandbox, type SnippetResult } from 'glovebox';

async function main(): Promise<void> {
  await using sandbox = new Sandbox({ workers: 1 });
  const snippet: SnippetResult<number> = await sandbox.run<number>({ code: '6 * 7' });
  const program: ProgramResult = await sandbox.run({ lang: 'sh', code: 'echo hi' });
  // @ts-expect-error: a limit is a number
  await sandbox.run({ code: '1', timeout: '50' }).catch(() => {});
  console.log(JSON.stringify([snippet.value, program.stdout]));
}

interface Tools {
  find(id: number): Promise<string>;
}

/** Only compiled. */
export async function typesOnly(sandbox: Sandbox, lang: string, run: ProgramRun, globals: Tools): Promise<void> {
  // @ts-expect-error: any text may name a snippet's language, whose result has no stdout
  (await sandbox.run({ lang, code: '' })).stdout.trim();
  // @ts-expect-error: and so may this
  (await sandbox.run({ lang: lang as 'sh' | 'javascript', code: '' })).stdout.trim();
  // @ts-expect-error: nor does compiling make it known
  (await (await sandbox.compile({ lang, code: '' })).run()).stdout.trim();
  (await sandbox.run(run)).stdout.trim();
  (await sandbox.run({ lang: 'zig', code: '' })).stdout.trim();
  await sandbox.run({ code: '', globals });
  await sandbox.run({ code: '', globals: { find: blocking(globals.find) } });
}

main();
