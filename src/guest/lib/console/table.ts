/** The text of `console.table`. */
import { isObject } from './shape.js';
import { port, showWith } from './show.js';

type Column = [heading: string, cells: string[]];

function cell(value: unknown): string {
  const isWide = typeof value === 'object' && value !== null && !Array.isArray(value) && Object.keys(value).length > 2;
  return showWith(value, { depth: isWide ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

function recordColumns(data: Record<string, unknown>, wanted: string[] | undefined): Column[] {
  const index = Object.keys(data);
  // An object, since Node's columns come in the order of its keys.
  const fields: Record<string, string[]> = Object.create(null);
  const values: string[] = [];
  index.forEach((name, row) => {
    const item = data[name];
    if (!isObject(item) && !wanted) values[row] = cell(item);
    else {
      for (const key of wanted ?? Object.keys(item as object)) {
        fields[key] ??= [];
        fields[key][row] = isObject(item) && Object.hasOwn(item, key) ? cell(item[key]) : '';
      }
    }
  });
  const columns: Column[] = [['(index)', index], ...Object.entries(fields)];
  return values.length > 0 ? [...columns, ['Values', values]] : columns;
}

function columnsOf(data: object, wanted: string[] | undefined): Column[] {
  const isIterator = /^\[object (Map|Set) Iterator\]$/.test(Object.prototype.toString.call(data));
  if (!(data instanceof Map || data instanceof Set || isIterator)) return recordColumns(data as never, wanted);
  const values = Array.from(data instanceof Map ? data.values() : (data as Set<unknown>), cell);
  const keys: Column[] = data instanceof Map ? [['Key', Array.from(data.keys(), cell)]] : [];
  return [['(iteration index)', values.map((_value, row) => `${row}`)], ...keys, ['Values', values]];
}

const widthOf = (text: string): number =>
  /^[ -~\xc0-\u024f]*$/.test(text) ? text.length : port().getStringWidth(text);

export function table(data: object, wanted: string[] | undefined): string {
  const columns = columnsOf(data, wanted);
  const widths = columns.map(([heading, cells]) =>
    cells.reduce((most, text) => Math.max(most, widthOf(text)), widthOf(heading)),
  );
  const rule = (left: string, middle: string, right: string): string =>
    left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right;
  const line = (texts: string[]): string =>
    `│ ${texts.map((text, i) => text + ' '.repeat((widths[i] as number) - widthOf(text))).join(' │ ')} │`;
  const rows = (columns[0] as Column)[1].map((_index, row) => line(columns.map(([, cells]) => cells[row] ?? '')));
  const headings = line(columns.map(([heading]) => heading));
  return [rule('┌', '┬', '┐'), headings, rule('├', '┼', '┤'), ...rows, rule('└', '┴', '┘')].join('\n');
}
