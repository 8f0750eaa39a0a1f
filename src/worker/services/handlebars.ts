/** Compiles a guest's Handlebars templates. A key is the options as JSON, a line end, and the template. */

import { parseBounded } from '../compile/bounded-parse.js';
import type { Run } from '../run.js';
import { outOfMemory, text } from './arguments.js';

const MAX_OPTIONS_LENGTH = 16 * 1024;
const MAX_TEMPLATE_LENGTH = 1024 * 1024;
const MAX_CACHED_CHARACTERS = 8 * 1024 * 1024;

const cache = new Map<string, string>();
let cachedCharacters = 0;

function compile(run: Run, task: string, untrustedKey: unknown): string | Promise<string> {
  const key = `${untrustedKey}`;
  const end = key.indexOf('\n');
  const options = text(key.slice(0, end), MAX_OPTIONS_LENGTH, "A template's options");
  const template = text(key.slice(end + 1), MAX_TEMPLATE_LENGTH, 'A template');
  const result = parseBounded<string>(run, { bundle: 'services/on-demand/handlebars' }, task, template, options);
  if (typeof result === 'string') return result;
  return result.catch((thrown) => {
    throw thrown?.code === 'ERR_WORKER_OUT_OF_MEMORY' ? outOfMemory() : thrown;
  });
}

/** The text of a function that makes the template's specification anew. */
export function templateCode(run: Run, key: string): string | Promise<string> {
  // Cached by tenant: a quick answer would tell one tenant what another's templates are.
  const id = `${JSON.stringify(run.tenant ?? null)}${key}`;
  const known = cache.get(id);
  if (known !== undefined) return known;
  const remember = (specification: string): string => {
    const code = `(function(){"use strict";return ${specification}})`;
    cachedCharacters += id.length + code.length;
    if (cachedCharacters <= MAX_CACHED_CHARACTERS) cache.set(id, code);
    else {
      cache.clear();
      cachedCharacters = 0;
    }
    return code;
  };
  const compiled = compile(run, 'precompile', key);
  return compiled instanceof Promise ? compiled.then(remember) : remember(compiled);
}

/** `Handlebars.precompile` and `Handlebars.parse`, whose results are only data to the guest. */
export const templateData = (run: Run, task: unknown, key: unknown): unknown =>
  compile(run, task === 'parse' ? 'parse' : 'precompile', key);
