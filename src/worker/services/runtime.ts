/** The services that the guest runtime itself uses. */
import { place } from '../../protocol/place.js';
import type { Fault } from '../compile/compiled.js';
import { readGuestFile } from '../engine.js';
import { written } from '../outbox.js';
import type { Run } from '../run.js';
import { useTool } from '../toolshop.js';

const libraries = new Map<string, string>();

export function library(_run: Run, name: string): string {
  if (!/^[a-z][a-z0-9-]*$/.test(name)) throw new Error('No such library');
  const code = libraries.get(name) ?? readGuestFile(`lib/${name}.js`);
  libraries.set(name, code);
  return code;
}

export function module(run: Run, id: string): string | Promise<string> {
  const index = run.modules.findIndex(([, source]) => `${source}` === id);
  const [name] = run.modules[index] ?? [];
  const source = run.moduleSources[index];
  if (!source || name === undefined) throw new Error('No such module');
  if (source.module !== undefined) return source.module;
  return (async () => {
    const compiled = await useTool<string | Fault>(run, 'modules', 'compileModule', source.text);
    if (typeof compiled !== 'string') {
      const where = place({ name, lineOffset: 0, columnOffset: 0 }, compiled.line, compiled.column);
      throw new SyntaxError(`${compiled.message} (${where})`);
    }
    source.module = compiled;
    return compiled;
  })();
}

export const longCode = (run: Run): string | undefined => run.compiled?.code;

/** Holds a guest back until the host has taken what it has sent. */
export const pause = (): Promise<void> => written();
