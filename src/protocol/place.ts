/** From a position in compiled code back to the author's. Lines and columns count from 1. */

/** Where a snippet stands in its author's file. */
export interface FileOrigin {
  name: string;
  lineOffset: number;
  columnOffset: number;
}

/** `name:line:column`, for a line and column of the snippet. */
export const place = (origin: FileOrigin, line: number, column: number): string =>
  `${origin.name}:${line + origin.lineOffset}:${line === 1 ? column + origin.columnOffset : column}`;

/** Text that Glovebox put into a line. The shifts of one line are in order. */
export type Shift = [line: number, column: number, length: number];

/**
 * Where the TypeScript compiler's output came from: a source map, with one row for each line of the output. A row is
 * a flat list of triples: a column of the output, and the author's line and column there. What follows that column,
 * up to the next triple, has kept its distance from it.
 */
export type LineMap = number[][];

/** The compiler's steps, last first: lines put before the code, text put into lines, and TypeScript's rewriting. */
export type PositionMap = [linesAdded: number, shifts: Shift[], lineMap: LineMap | null];

/** A PositionMap as JSON, since it is read only if a stack is. */
export type Positions = string;

export interface Position {
  line: number;
  column: number;
}

/**
 * Undefined for code that the compiler added. The guest runtime calls this among built-ins that a snippet may have
 * patched, so it uses no method or iterator, and reads no index that is absent.
 */
export function authorsPosition(map: PositionMap, compiledLine: number, compiledColumn: number): Position | undefined {
  const line = compiledLine - map[0];
  if (line < 1) return undefined;
  let column = compiledColumn;
  for (let i = 0; i < map[1].length; i++) {
    const shift = map[1][i] as Shift;
    if (shift[0] === line && column > shift[1]) column = column - shift[2] > shift[1] ? column - shift[2] : shift[1];
  }
  if (!map[2]) return { line, column };

  const row = line <= map[2].length ? (map[2][line - 1] as number[]) : [];
  if (row.length === 0) return undefined;
  let at = 0;
  while (at + 3 < row.length && (row[at + 3] as number) <= column) at += 3;
  const distance = column - (row[at] as number);
  return { line: row[at + 1] as number, column: (row[at + 2] as number) + (distance > 0 ? distance : 0) };
}
