// Ranks the rows of a table by cosine similarity to one of them:
// npx tsx examples/nearest-neighbours.ts examples/data/films.csv "Space Pirates" --count 3
import { kernel, parallel } from 'lanewise';
import { fail, readCommandLine } from './support/command.ts';
import { numberAt, readTable, type Table } from './support/table.ts';

const cosines = kernel((vectors: Float64Array, query: Float64Array, out: Float64Array) => {
  const dimensions = query.length;
  const queryLength = Math.sqrt(query.reduce((sum, value) => sum + value * value, 0));
  for (const row of parallel(out.length)) {
    let dot = 0;
    let squaredLength = 0;
    for (let d = 0; d < dimensions; d++) {
      const value = vectors[row * dimensions + d];
      dot += value * query[d];
      squaredLength += value * value;
    }
    out[row] = dot / (Math.sqrt(squaredLength) * queryLength);
  }
});

/** The first column holds labels, and the others a vector. */
function readVectors(table: Table): Float64Array[] {
  const [, ...columns] = table.header.cells.keys();
  if (columns.length === 0) fail(`${table.header.place}: the labels need columns of numbers beside them`);
  // Columns may be numbered, but a header such as "0.25" is a row of data.
  if (table.header.cells.some((cell) => /^[+-]?\d*\.\d+$/.test(cell))) {
    fail(`${table.header.place}: this row holds numbers. Add a row of column names above it.`);
  }
  return table.rows.map((row) => {
    const vector = Float64Array.from(columns, (column) => numberAt(table, row, column));
    return vector.some((value) => value !== 0) ? vector : fail(`${row.place}: a vector of zeros has no direction`);
  });
}

const { operands, options } = readCommandLine(['VECTORS.csv', 'LABEL'], {
  count: { default: 5, min: 1, max: 1e6, integer: true },
});
const [path, label] = operands;
const table = readTable(path);
const vectors = readVectors(table);
const labels = table.rows.map(({ cells }) => cells[0]);
// Text that looks the same is the same, however its accents and spaces are encoded.
const isQuery = (text: string) => text.normalize('NFKC') === label.normalize('NFKC');
const queryRow = labels.findIndex(isQuery);
if (queryRow < 0) fail(`${path} has no row labelled "${label}". Its labels begin: ${labels.slice(0, 3).join(', ')}`);
if (labels.findLastIndex(isQuery) !== queryRow) fail(`${path} has more than one row labelled "${label}"`);

const query = vectors[queryRow];
const matrix = new Float64Array(vectors.length * query.length);
for (const [row, vector] of vectors.entries()) matrix.set(vector, row * query.length);
const scores = new Float64Array(vectors.length);
cosines(matrix, query, scores);

const ranked = [...labels.keys()].filter((row) => row !== queryRow).sort((a, b) => scores[b] - scores[a]);
for (const row of ranked.slice(0, options.count)) console.log(`${scores[row].toFixed(4).padStart(7)}  ${labels[row]}`);
