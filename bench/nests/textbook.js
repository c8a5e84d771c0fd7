// Loop nests as a textbook has them.
import { parallel } from 'lanewise';

export function product(n, a, b, out) {
  for (const i of parallel(n)) {
    for (const j of parallel(n)) {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      out[i * n + j] = sum;
    }
  }
}

export function accumulate(n, a, b, out) {
  for (const i of parallel(n)) {
    for (let k = 0; k < n; k++) for (let j = 0; j < n; j++) out[i * n + j] += a[i * n + k] * b[k * n + j];
  }
}

/** Each row of the result is cleared just before it is summed. */
export function clearAndAccumulate(n, a, b, out) {
  for (const i of parallel(n)) {
    for (let j = 0; j < n; j++) out[i * n + j] = 0;
    for (let k = 0; k < n; k++) {
      const factor = a[i * n + k];
      for (let j = 0; j < n; j++) out[i * n + j] += factor * b[k * n + j];
    }
  }
}

export function scores(m, n, dims, queries, rows, out) {
  for (const q of parallel(m)) {
    for (let r = 0; r < n; r++) {
      let sum = 0;
      for (let d = 0; d < dims; d++) sum += queries[q * dims + d] * rows[r * dims + d];
      out[q * n + r] = sum;
    }
  }
}

export function gram(n, dims, x, out) {
  for (const r of parallel(n)) {
    for (let i = 0; i < dims; i++)
      for (let j = 0; j < dims; j++) out[i * dims + j] += x[r * dims + i] * x[r * dims + j];
  }
}

/** A layer of a neural network, with its bias and its ReLU. */
export function dense(m, n, dims, x, weights, bias, out) {
  for (const i of parallel(m)) {
    for (const j of parallel(n)) {
      let sum = bias[j];
      for (let k = 0; k < dims; k++) sum += x[i * dims + k] * weights[j * dims + k];
      out[i * n + j] = Math.max(sum, 0);
    }
  }
}

export function batches(count, n, a, b, out) {
  for (const batch of parallel(count)) {
    const start = batch * n * n;
    for (let i = 0; i < n; i++) {
      for (let j = 0; j < n; j++) {
        let sum = 0;
        for (let k = 0; k < n; k++) sum += a[start + i * n + k] * b[start + k * n + j];
        out[start + i * n + j] = sum;
      }
    }
  }
}

export function nearest(m, n, dims, points, centres, out) {
  for (const i of parallel(m)) {
    let best = Infinity;
    let label = 0;
    for (let c = 0; c < n; c++) {
      let distance = 0;
      for (let d = 0; d < dims; d++) distance += (points[i * dims + d] - centres[c * dims + d]) ** 2;
      if (distance < best) [best, label] = [distance, c];
    }
    out[i] = label;
  }
}

/** The shortest ways of two steps through a graph. */
export function minPlus(n, a, b, out) {
  for (const i of parallel(n)) {
    for (const j of parallel(n)) {
      let best = Infinity;
      for (let k = 0; k < n; k++) {
        const way = a[i * n + k] + b[k * n + j];
        if (way < best) best = way;
      }
      out[i * n + j] = best;
    }
  }
}

/** Filters of three by three over a square image with many channels. */
export function convolve(filters, channels, size, image, weights, out) {
  const padded = size + 2;
  for (const f of parallel(filters)) {
    for (const y of parallel(size)) {
      for (const x of parallel(size)) {
        let sum = 0;
        for (let c = 0; c < channels; c++) {
          for (let dy = 0; dy < 3; dy++) {
            for (let dx = 0; dx < 3; dx++)
              sum += image[(c * padded + y + dy) * padded + x + dx] * weights[((f * channels + c) * 3 + dy) * 3 + dx];
          }
        }
        out[(f * size + y) * size + x] = sum;
      }
    }
  }
}

/** The same with zeros beyond the image's border. */
export function convolvePadded(filters, channels, size, image, weights, out) {
  for (const f of parallel(filters)) {
    for (const y of parallel(size)) {
      for (const x of parallel(size)) {
        let sum = 0;
        for (let c = 0; c < channels; c++) {
          for (let dy = 0; dy < 3; dy++) {
            for (let dx = 0; dx < 3; dx++) {
              const [row, column] = [y + dy - 1, x + dx - 1];
              if (row >= 0 && row < size && column >= 0 && column < size)
                sum += image[(c * size + row) * size + column] * weights[((f * channels + c) * 3 + dy) * 3 + dx];
            }
          }
        }
        out[(f * size + y) * size + x] = sum;
      }
    }
  }
}

/** The lower triangle of the products of all rows. */
export function symmetric(n, dims, x, out) {
  for (const i of parallel(n)) {
    for (let j = 0; j <= i; j++) {
      let sum = 0;
      for (let k = 0; k < dims; k++) sum += x[i * dims + k] * x[j * dims + k];
      out[i * n + j] = sum;
    }
  }
}

export function unmarked(n, a, b, out) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      out[i * n + j] = sum;
    }
  }
}
