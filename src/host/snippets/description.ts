/** What a worker is told of a run. */
import { type RunDescription, RunFlag } from '../../protocol/messages.js';
import { PRELUDE } from '../../protocol/prelude.js';
import type { Run } from './run.js';

const flagsOf = ({ request, session, isCheck, isNested, scope }: Run): number =>
  (request.lang === 'typescript' ? RunFlag.TypeScript : 0) |
  (request.allowEval ? RunFlag.AllowEval : 0) |
  (request.preset ? RunFlag.Miniapps : 0) |
  (scope.network ? RunFlag.Network : 0) |
  (isCheck ? RunFlag.CheckOnly : 0) |
  (session?.isOpening ? RunFlag.OpensSession : 0) |
  (isNested ? RunFlag.Nested : 0);

/** `idOf` gives a source text's number in that worker. */
export function describe(run: Run, id: number, idOf: (text: string) => number): RunDescription {
  const { request, tenant } = run;
  const { filename = request.lang === 'typescript' ? 'snippet.ts' : 'snippet.js' } = request;
  const rows = (sources: Record<string, string> | undefined): RunDescription['modules'] =>
    sources && Object.entries(sources).map(([name, text]) => [name, idOf(text)]);
  return {
    id,
    source: idOf(request.code),
    tenant,
    timeout: request.timeout,
    cpuTimeout: request.cpuTimeout,
    memoryLimit: request.memoryLimit,
    outputLimit: request.outputLimit,
    cutOutput: request.cutOutput,
    flags: flagsOf(run),
    name: tenant === undefined ? filename : `${tenant}/${filename}`,
    lineOffset: request.lineOffset,
    columnOffset: request.columnOffset,
    modules: rows(request.prelude === undefined ? request.modules : { ...request.modules, [PRELUDE]: request.prelude }),
    packages: rows(request.packageBundles),
    entry: request.entry,
    session: run.session?.id,
  };
}
