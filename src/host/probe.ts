/** What works for snippets on this machine. It takes a worker's own word, after seeing it do some work. */
import type { Engine, Lack, LanguageInfo } from '../protocol/types.js';
import { SNIPPET_LANGUAGES } from './languages.js';
import { type Settings, snippetRequest } from './options.js';
import type { Dispatcher } from './snippets/dispatcher.js';

interface SnippetProbe {
  engine: Engine;
  layers: string[];
  languages: LanguageInfo[];
  lacks: Lack[];
}

export async function probeSnippets(settings: Settings, dispatcher: Dispatcher): Promise<SnippetProbe> {
  const { engine } = await dispatcher.check(snippetRequest({ ...settings, signal: undefined }, { code: '' }));
  const worker = [...dispatcher.pool.all].find(({ hello }) => hello);

  const lacks: Lack[] = [];
  if (worker?.hello?.whyNotV8) {
    lacks.push({
      what: `The V8 engine (${worker.hello.whyNotV8}), so snippets run on the slower portable engine`,
      fix: 'Use Node 24 or 26 on Linux, macOS (Apple silicon) or Windows (x64), and install with optional dependencies.',
    });
  }
  if (worker && !worker.channel.process.jailed) {
    const why = dispatcher.pool.jailFailure.split('\n')[0];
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
    layers: [engine === 'v8' ? 'isolate' : 'WebAssembly', 'worker process', ...(worker?.channel.process.layers ?? [])],
    languages: SNIPPET_LANGUAGES.map(language),
    lacks,
  };
}
