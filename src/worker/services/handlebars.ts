/** Compiles a guest's Handlebars templates. A key is the options as JSON, a line end, and the template. */
import type { Run } from '../run.js';
import { useTool } from '../toolshop.js';
import { outOfMemory, text } from './arguments.js';

const MAX_OPTIONS_LENGTH = 16 * 1024;
const MAX_TEMPLATE_LENGTH = 1024 * 1024;
const MAX_KEPT_CHARACTERS = 8 * 1024 * 1024;

const kept = new Map<string, string>();
let keptCharacters = 0;

function use(run: Run, job: string, untrustedKey: unknown): string | Promise<string> {
  const key = `${untrustedKey}`;
  const end = key.indexOf('\n');
  const options = text(key.slice(0, end), MAX_OPTIONS_LENGTH, "A template's options");
  const template = text(key.slice(end + 1), MAX_TEMPLATE_LENGTH, 'A template');
  const result = useTool<string>(run, 'handlebars', job, template, options);
  if (typeof result === 'string') return result;
  return result.catch((thrown) => {
    throw thrown?.code === 'ERR_WORKER_OUT_OF_MEMORY' ? outOfMemory() : thrown;
  });
}

/** The text of a function that makes the template's specification anew. */
export function templateCode(run: Run, key: string): string | Promise<string> {
  // Kept by tenant: a quick answer would tell one tenant what another's templates are.
  const id = `${JSON.stringify(run.tenant ?? null)}${key}`;
  const known = kept.get(id);
  if (known !== undefined) return known;
  const keep = (specification: string): string => {
    const code = `(function(){"use strict";return ${specification}})`;
    keptCharacters += id.length + code.length;
    if (keptCharacters <= MAX_KEPT_CHARACTERS) kept.set(id, code);
    else {
      kept.clear();
      keptCharacters = 0;
    }
    return code;
  };
  const compiled = use(run, 'precompile', key);
  return compiled instanceof Promise ? compiled.then(keep) : keep(compiled);
}

/** `Handlebars.precompile` and `Handlebars.parse`, whose results are only data to the guest. */
export const templateData = (run: Run, job: unknown, key: unknown): unknown =>
  use(run, job === 'parse' ? 'parse' : 'precompile', key);
