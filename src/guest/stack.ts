/** Writes `error.stack` with only the author's frames, at the author's line and column. */
import { authorsPosition, type FileOrigin, type PositionMap, type Positions, place } from '../protocol/place.js';
import { PRELUDE } from '../protocol/prelude.js';
import { create, parse, setOwn, uncurry } from '../protocol/primordials.js';
import { withoutPrefix } from './prefixed-functions.js';

interface Origin extends FileOrigin {
  positions: Positions;
  parsed: PositionMap | undefined;
}

/** V8's CallSite. The portable engine has only the methods that are not optional here. */
interface Site {
  getScriptNameOrSourceURL?(): string | null;
  getFileName(): string | null;
  getFunctionName(): string | null;
  getLineNumber(): number;
  getColumnNumber(): number;
  getTypeName?(): string | null;
  isToplevel?(): boolean;
  isConstructor?(): boolean;
  isAsync?(): boolean;
}

const errorToString = uncurry(Error.prototype.toString);

/** The URL that code was evaluated under → where it came from. */
let origins: Record<string, Origin | undefined> = create(null);

export function setOrigin(url: string, { name, lineOffset, columnOffset }: FileOrigin, positions: Positions): void {
  origins[url] = { name, lineOffset, columnOffset, positions, parsed: undefined };
}

export function forgetOrigins(): void {
  origins = create(null);
}

let showsPrelude = false;

/**
 * The prelude's frames are left out of stacks, as the runtime's are, so an error in the operator's API names the line
 * of the author's that called it. An error that ends the prelude itself is the operator's to fix, and keeps them.
 */
export function withPreludeFrames(runPrelude: () => void): void {
  showsPrelude = true;
  try {
    runPrelude();
  } catch (thrown) {
    // V8 writes a stack when it is first read.
    void (thrown as Error | undefined)?.stack;
    throw thrown;
  } finally {
    showsPrelude = false;
  }
}

function frame(site: Site): string {
  const origin = origins[site.getScriptNameOrSourceURL?.() ?? site.getFileName() ?? ''];
  if (!origin || (origin.name === PRELUDE && !showsPrelude)) return '';
  origin.parsed ??= parse(origin.positions) as PositionMap;
  const position = authorsPosition(origin.parsed, site.getLineNumber(), site.getColumnNumber());
  if (!position) return '';
  const where = place(origin, position.line, position.column);
  const prefix = `\n    at ${site.isAsync?.() ? 'async ' : ''}`;
  const name = withoutPrefix(site.getFunctionName() ?? '');
  // V8 calls every anonymous function of evaluated code "eval".
  if (!name || name === 'eval') return prefix + where;
  if (site.isConstructor?.()) return `${prefix}new ${name} (${where})`;
  const type = site.isToplevel?.() === false ? site.getTypeName?.() : null;
  return `${prefix}${type ? `${withoutPrefix(type)}.` : ''}${name} (${where})`;
}

export function installStackFormat(): void {
  const prepareStackTrace = (error: unknown, sites: Site[]): string => {
    let stack: string;
    try {
      stack = errorToString(error);
    } catch {
      stack = '<error>';
    }
    for (let i = 0; i < sites.length; i++) stack += frame(sites[i] as Site);
    return stack;
  };
  setOwn(Error, 'prepareStackTrace', prepareStackTrace, false);
  // The runtime's frames count against this too, though they are never shown.
  (Error as { stackTraceLimit?: number }).stackTraceLimit = 20;
}
