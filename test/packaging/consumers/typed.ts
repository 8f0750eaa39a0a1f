// Compiled both as an ES module and as CommonJS.
import { type ProgramResult, Sandbox, type SnippetResult } from 'glovebox';

async function main(): Promise<void> {
  await using sandbox = new Sandbox({ workers: 1 });
  const snippet: SnippetResult<number> = await sandbox.run<number>({ code: '6 * 7' });
  const program: ProgramResult = await sandbox.run({ lang: 'sh', code: 'echo hi' });
  // @ts-expect-error: a limit is a number
  await sandbox.run({ code: '1', timeout: '50' }).catch(() => {});
  console.log(JSON.stringify([snippet.value, program.stdout]));
}

main();
