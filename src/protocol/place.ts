import type { Shift } from './turns.js';

/** Where a snippet stands in its author's file. */
export interface FileOrigin {
  name: string;
  lineOffset: number;
  columnOffset: number;
}

/** `name:line:column`, for a line and column of the snippet that count from 1. */
export const place = (origin: FileOrigin, line: number, column: number): string =>
  `${origin.name}:${line + origin.lineOffset}:${line === 1 ? column + origin.columnOffset : column}`;

export function authorsColumn(shifts: Shift[], line: number, compiledColumn: number): number {
  let column = compiledColumn;
  for (let i = 0; i < shifts.length; i++) {
    const shift = shifts[i];
    if (shift?.[0] !== line || column <= shift[1]) continue;
    column = column - shift[2] > shift[1] ? column - shift[2] : shift[1];
  }
  return column;
}
