/** What works for snippets on this machine. It takes a worker's own word, after seeing it do some work. */
import type { Engine, Lack, LanguageInfo } from '../protocol/types.js';
import { SNIPPET_LANGUAGES } from './languages.js';
import { type Settings, snippetRequest } from './options.js';
import { Job } from './snippets/job.js';
import type { Pool } from './snippets/pool.js';

interface SnippetProbe {
  engine: Engine;
  layers: string[];
  languages: LanguageInfo[];
  lacks: Lack[];
}

export async function probeSnippets(settings: Settings, pool: Pool): Promise<SnippetProbe> {
  const job = new Job(snippetRequest({ ...settings, signal: undefined }, { code: '' }));
  job.checkOnly = true;
  pool.submit(job);
  const { engine } = await job.result;
  const worker = [...pool.fleet.all].find(({ hello }) => hello);

  const lacks: Lack[] = [];
  if (worker?.hello?.whyNotV8) {
    lacks.push({
      what: `The V8 engine (${worker.hello.whyNotV8}), so snippets run on the slower portable engine`,
      fix: 'Use Node 24 or 26 on Linux, macOS (Apple silicon) or Windows (x64), and install with optional dependencies.',
    });
  }
  if (worker && !worker.process.jailed) {
    const why = pool.fleet.jailFailure.split('\n')[0];
    lacks.push({
      what: `A jail around snippet workers${why ? ` (${why})` : ''}, so they are under Node's permission model`,
      fix: 'On Linux, install bubblewrap, allow user namespaces, and leave `backend` at "auto" or "bwrap".',
    });
  }
  const language = ([name, extensions]: [string, string[]]): LanguageInfo => ({
    name,
    kind: 'snippet',
    extensions,
    available: true,
    version: process.versions.node,
  });
  return {
    engine,
    layers: [engine === 'v8' ? 'isolate' : 'WebAssembly', 'worker process', ...(worker?.process.layers ?? [])],
    languages: SNIPPET_LANGUAGES.map(language),
    lacks,
  };
}
