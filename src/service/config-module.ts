/** Loads a config that is a JavaScript or TypeScript module. */
import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { extname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { types } from 'node:util';

export const isModule = (path: string): boolean => /^\.[cm]?[jt]s$/i.test(extname(path));

/** `import` refuses `.MJS`. `require` takes any extension, and tells the two kinds of module apart by their syntax. */
const needsRequire = (file: string): boolean => /[A-Z]/.test(extname(file));

async function load(file: string): Promise<unknown> {
  if (!needsRequire(file)) return (await import(pathToFileURL(file).href)).default;
  const loaded = createRequire(file)(file);
  return types.isModuleNamespaceObject(loaded) ? (loaded as { default?: unknown }).default : loaded;
}

function lineOf({ name, stack = '' }: Error, file: string): string | undefined {
  const lineIn = (text: string): string | undefined =>
    [pathToFileURL(file).href, file].map((place) => /^\d+/.exec(text.split(`${place}:`)[1] ?? '')?.[0]).find(Boolean);
  // Node shows where an ES module's syntax is wrong only when that ends the process.
  const check = (): string => spawnSync(process.execPath, ['--check', file], { encoding: 'utf8' }).stderr ?? '';
  return lineIn(stack) ?? (name === 'SyntaxError' ? lineIn(check()) : undefined);
}

/** Gives the default export. */
export async function loadModule(path: string): Promise<unknown> {
  const file = realpathSync(path);
  try {
    return await load(file);
  } catch (thrown) {
    const error: NodeJS.ErrnoException = thrown instanceof Error ? thrown : new Error(String(thrown));
    const isTyped = error.name === 'SyntaxError' && /ts$/i.test(file);
    if (needsRequire(file) && (isTyped || error.code === 'ERR_REQUIRE_ASYNC_MODULE')) {
      throw new Error('for top-level await or TypeScript, Node needs the extension in lower case');
    }
    const line = lineOf(error, file);
    throw new Error(line ? `line ${line}: ${error.message}` : error.message);
  }
}
