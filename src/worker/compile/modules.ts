/** Gets the code of a run's `modules`. Each is compiled once in a worker, when a guest first asks for it. */
import type { Fault } from '../../protocol/compiled-code.js';
import { place } from '../../protocol/place.js';
import type { Run } from '../run.js';
import type { ModuleLanguage } from '../sources.js';
import { COMPILING, grant, LOADING_MODULE } from './allowance.js';
import { JAVASCRIPT, type Parser, parseBounded, TYPESCRIPT } from './bounded-parse.js';
import { further } from './compiled.js';

function languageOf(name: string): ModuleLanguage {
  if (/\.[cm]?ts$/.test(name)) return 'typescript';
  return /\.(?:[cm]?js|json)$/.test(name) ? 'javascript' : 'either';
}

async function compile(run: Run, text: string, language: ModuleLanguage): Promise<string | Fault> {
  const parse = (parser: Parser) => parseBounded<string | Fault>(run, parser, 'module', text);
  const first = await parse(language === 'typescript' ? TYPESCRIPT : JAVASCRIPT);
  if (typeof first === 'string' || language !== 'either') return first;
  const second = await parse(TYPESCRIPT);
  return typeof second === 'string' ? second : further(first, second);
}

/** The text of a CompiledModule. */
export function moduleCode(run: Run, untrustedName: string): string | Promise<string> {
  const source = run.moduleSources[run.modules.findIndex(([name]) => name === untrustedName)];
  if (!source) throw new Error('No such module');
  const language = languageOf(untrustedName);
  const accept = (compiled: string | Fault): string => {
    source.modules.set(language, compiled);
    if (typeof compiled === 'string') {
      grant(run, LOADING_MODULE, compiled.length);
      return compiled;
    }
    const where = place({ name: untrustedName, lineOffset: 0, columnOffset: 0 }, compiled.line, compiled.column);
    throw new SyntaxError(`${compiled.message} (${where})`);
  };
  const known = source.modules.get(language);
  if (known) return accept(known);
  const endGrant = grant(run, COMPILING, source.text.length);
  return compile(run, source.text, language).finally(endGrant).then(accept);
}
