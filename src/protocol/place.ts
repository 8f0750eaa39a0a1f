/** Where a snippet stands in its author's file. */
export interface FileOrigin {
  name: string;
  lineOffset: number;
  columnOffset: number;
}

/** `name:line:column`, for a line and column of the snippet that count from 1. */
export const place = (origin: FileOrigin, line: number, column: number): string =>
  `${origin.name}:${line + origin.lineOffset}:${line === 1 ? column + origin.columnOffset : column}`;
