import { type Info, parse } from 'csv-parse/sync';
import { attempt, fail, readInput } from './command.ts';

export interface Row {
  /** The file and line, for messages. */
  place: string;
  cells: string[];
}

export interface Table {
  header: Row;
  rows: Row[];
}

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const FIRST_SEPARATOR = /^(?!\s*#).*?([,;\t])/m;

/** Reads a CSV file whose first row names the columns, and shows whether commas, semicolons or tabs separate cells. */
export function readTable(path: string): Table {
  // Excel's `sep=;` line becomes a comment, so that the others keep their numbers.
  const text = readInput(path)
    .toString()
    .replace(/^\uFEFF?sep=(?=.[\r\n])/, '#');
  const records = attempt(`${path} is not a CSV file`, () =>
    parse(text, {
      bom: true,
      comment: '#',
      comment_no_infix: true,
      delimiter: FIRST_SEPARATOR.exec(text)?.[1] ?? ',',
      info: true,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      skip_records_with_empty_values: true,
      trim: true,
    }),
  ) as unknown as { info: Info; record: string[] }[];

  const [header, ...rows] = records.map(({ info, record }) => ({ place: `${path}:${info.lines}`, cells: record }));
  if (rows.length === 0) fail(`${path} needs a row of column names and at least one row of data`);
  const uneven = rows.find(({ cells }) => cells.length !== header.cells.length);
  if (uneven) {
    fail(
      `${uneven.place}: this row has ${uneven.cells.length} cells, but the header (${header.place}) has ` +
        `${header.cells.length}. Put the column names first, write decimals with a point, and quote text that ` +
        'holds the separator.',
    );
  }
  // A separator at the end of each line makes a column with nothing in it.
  while ([header, ...rows].every(({ cells }) => cells.at(-1) === '')) {
    for (const { cells } of [header, ...rows]) cells.pop();
  }
  return { header, rows };
}

export function numberAt({ header }: Table, { place, cells }: Row, column: number): number {
  const value = Number(cells[column]);
  if (!DECIMAL.test(cells[column]) || !Number.isFinite(value)) {
    const name = `column ${column + 1} (${header.cells[column] || 'unnamed'})`;
    fail(`${place}: ${name} holds "${cells[column]}", but needs a plain number, such as 1250.75`);
  }
  return value;
}
