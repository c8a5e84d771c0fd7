import { kernel, parallel } from 'lanewise';

/** Each cluster's totals: the sums of x, y and z, then the number of points. */
const TOTALS = 4;
const MAX_ROUNDS = 200;

/**
 * Moves each point to its nearest centre, adds it to that cluster's totals, and returns how many points moved.
 * Across ranks, `totals` and `moved` cover the points of all ranks.
 */
export const assign = kernel(
  (points: Float64Array, centres: Float64Array, labels: Int32Array, totals: Float64Array) => {
    const clusters = centres.length / 3;
    let moved = 0;
    for (const i of parallel(labels.length)) {
      const x = points[3 * i];
      const y = points[3 * i + 1];
      const z = points[3 * i + 2];
      let nearest = 0;
      let least = Number.POSITIVE_INFINITY;
      for (let c = 0; c < clusters; c++) {
        const distance = (x - centres[3 * c]) ** 2 + (y - centres[3 * c + 1]) ** 2 + (z - centres[3 * c + 2]) ** 2;
        if (distance < least) {
          least = distance;
          nearest = c;
        }
      }
      if (labels[i] !== nearest) moved++;
      labels[i] = nearest;
      totals[TOTALS * nearest] += x;
      totals[TOTALS * nearest + 1] += y;
      totals[TOTALS * nearest + 2] += z;
      totals[TOTALS * nearest + 3] += 1;
    }
    return moved;
  },
);

type Assign = (points: Float64Array, centres: Float64Array, labels: Int32Array, totals: Float64Array) => number;

/** Lloyd's algorithm on points of three coordinates. It knows nothing of ranks: `assignPoints` does. */
export function kMeans(assignPoints: Assign, points: Float64Array, seeds: Float64Array) {
  const centres = seeds.slice();
  const labels = new Int32Array(points.length / 3).fill(-1);
  const totals = new Float64Array((TOTALS * centres.length) / 3);
  let rounds = 0;
  let moved: number;
  do {
    moved = assignPoints(points, centres, labels, totals.fill(0));
    for (let c = 0; c < centres.length / 3; c++) {
      const count = totals[TOTALS * c + 3];
      if (count === 0) continue;
      for (let axis = 0; axis < 3; axis++) centres[3 * c + axis] = totals[TOTALS * c + axis] / count;
    }
    rounds++;
  } while (moved > 0 && rounds < MAX_ROUNDS);
  return { centres, labels, rounds };
}
