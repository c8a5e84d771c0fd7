// Minimax polynomials by Remez's exchange algorithm, on a grid, in the arithmetic of precise.js.

import { abs, add, divide, isNegative, multiply, ONE, real, subtract, toNumber } from './precise.js';

const GRID_SIZE = 600;
const EXCHANGES = 6;

/** Solves a linear system, given as rows that end with their right-hand side. */
function solve(rows) {
  for (let column = 0; column < rows.length; column++) {
    let best = column;
    for (let row = column; row < rows.length; row++) {
      if (isNegative(subtract(abs(rows[best][column]), abs(rows[row][column])))) best = row;
    }
    const pivot = rows[best].map((cell) => divide(cell, rows[best][column]));
    rows[best] = rows[column];
    rows = rows.map((row, index) =>
      index === column ? pivot : row.map((cell, at) => subtract(cell, multiply(row[column], pivot[at]))),
    );
  }
  return rows.map((row) => row.at(-1));
}

/** The polynomial whose weighted errors at `points` are equal and alternate in sign. */
function levelled(points) {
  const rows = points.map(({ x, y, weight }, index) => {
    const powers = [ONE];
    while (powers.length < points.length - 1) powers.push(multiply(powers.at(-1), x));
    return [...powers, real((index % 2 ? 1 : -1) / weight), y];
  });
  return solve(rows).slice(0, -1);
}

function errorAt({ x, y, weight }, coefficients) {
  const value = coefficients.reduceRight((sum, coefficient) => add(multiply(sum, x), coefficient));
  return weight * toNumber(subtract(value, y));
}

/** The worst point of each run of errors with one sign, trimmed from the ends to `count` points. */
function alternatingPeaks(grid, coefficients, count) {
  const peaks = [];
  for (const point of grid) {
    const error = errorAt(point, coefficients);
    const last = peaks.at(-1);
    if (last === undefined || last.error < 0 !== error < 0) peaks.push({ point, error });
    else if (Math.abs(error) > Math.abs(last.error)) Object.assign(last, { point, error });
  }
  while (peaks.length > count) {
    if (Math.abs(peaks[0].error) < Math.abs(peaks.at(-1).error)) peaks.shift();
    else peaks.pop();
  }
  return peaks.map(({ point }) => point);
}

function minimax(grid, terms) {
  let points = Array.from({ length: terms + 1 }, (_, i) => grid[Math.floor(((i + 0.6) / (terms + 1.3)) * GRID_SIZE)]);
  for (let exchange = 0; exchange < EXCHANGES; exchange++) {
    const peaks = alternatingPeaks(grid, levelled(points), terms + 1);
    if (peaks.length <= terms) break;
    points = peaks;
  }
  return levelled(points);
}

/**
 * The `terms` coefficients, constant first, that minimise the largest `weight(x) * |p(x) - target(x)|` on `range`.
 * They are rounded one at a time, and the rest are fitted again to make up for it.
 */
export function fitPolynomial({ target, weight, range: [start, end], terms, round }) {
  const grid = Array.from({ length: GRID_SIZE }, (_, i) => {
    const x = start + ((end - start) * (1 - Math.cos((Math.PI * (i + 0.5)) / GRID_SIZE))) / 2;
    return { x: real(x), y: target(real(x)), weight: Math.abs(weight(x)) };
  });
  const settled = [];
  let remainder = grid;
  let best = { error: Infinity };
  while (settled.length < terms) {
    const rest = minimax(remainder, terms - settled.length).map((coefficient) => round(toNumber(coefficient)));
    const coefficients = [...settled, ...rest];
    const exactly = coefficients.map(real);
    const error = Math.max(...grid.map((point) => Math.abs(errorAt(point, exactly))));
    // On a range that spans 0 a later fit may be worse, as its errors need not alternate there.
    if (error < best.error) best = { coefficients, error };
    settled.push(rest[0]);
    remainder = remainder.map(({ x, y, weight }) => ({
      x,
      y: divide(subtract(y, real(rest[0])), x),
      weight: weight * Math.abs(toNumber(x)),
    }));
  }
  return best;
}
