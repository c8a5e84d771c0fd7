// Ten classic loops of SIMD benchmarks, as a user would write them.
import { parallel } from 'lanewise';

function normalCdf(x) {
  const k = 1 / (1 + 0.2316419 * Math.abs(x));
  const poly = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
  const w = 1 - 0.39894228 * Math.exp(-0.5 * x * x) * poly;
  return x < 0 ? 1 - w : w;
}

function mix(h) {
  h = Math.imul(h ^ (h >>> 16), 0x85ebca6b);
  h = Math.imul(h ^ (h >>> 13), 0xc2b2ae35);
  return h ^ (h >>> 16);
}

function sceneDistance(x, y, z) {
  const ball = Math.sqrt(x * x + y * y + (z - 4) * (z - 4)) - 1;
  return Math.min(ball, y + 1);
}

export function mandelbrot(width, height, limit, out) {
  for (const y of parallel(height)) {
    for (const x of parallel(width)) {
      const cr = -2 + (3 * x) / width;
      const ci = -1 + (2 * y) / height;
      let zr = cr,
        zi = ci,
        n = 0;
      for (; n < limit; n++) {
        if (zr * zr + zi * zi > 4) break;
        const t = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = t;
      }
      out[y * width + x] = n;
    }
  }
}

export function blackscholes(n, spot, strike, years, rate, vol, out) {
  for (const i of parallel(n)) {
    const spread = vol * Math.sqrt(years[i]);
    const d1 = (Math.log(spot[i] / strike[i]) + (rate + 0.5 * vol * vol) * years[i]) / spread;
    out[i] = spot[i] * normalCdf(d1) - strike[i] * Math.exp(-rate * years[i]) * normalCdf(d1 - spread);
  }
}

export function nbody(n, x, y, z, mass, out) {
  for (const i of parallel(n)) {
    let ax = 0,
      ay = 0,
      az = 0;
    for (let j = 0; j < n; j++) {
      const dx = x[j] - x[i],
        dy = y[j] - y[i],
        dz = z[j] - z[i];
      const r2 = dx * dx + dy * dy + dz * dz + 0.01;
      const pull = mass[j] / (r2 * Math.sqrt(r2));
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    out[i] = ax;
    out[n + i] = ay;
    out[2 * n + i] = az;
  }
}

export function raymarch(width, height, out) {
  for (const y of parallel(height)) {
    for (const x of parallel(width)) {
      const u = (x - 0.5 * width) / height,
        v = (0.5 * height - y) / height;
      const scale = 1 / Math.sqrt(u * u + v * v + 1);
      let t = 0;
      for (let step = 0; step < 64; step++) {
        const d = sceneDistance(u * scale * t, v * scale * t, scale * t);
        if (d < 0.001 || t > 20) break;
        t += d;
      }
      out[y * width + x] = Math.min(t, 20);
    }
  }
}

export function stencil(width, height, src, out) {
  for (const y of parallel(1, height - 1)) {
    for (const x of parallel(1, width - 1)) {
      const p = y * width + x;
      out[p] = 0.5 * src[p] + 0.125 * (src[p - 1] + src[p + 1] + src[p - width] + src[p + width]);
    }
  }
}

export function dot(n, x, y) {
  let sum = 0;
  for (const i of parallel(n)) sum += x[i] * y[i];
  return sum;
}

export function kmeans(n, k, dims, points, centres, out) {
  for (const i of parallel(n)) {
    let best = Infinity,
      label = 0;
    for (let c = 0; c < k; c++) {
      let distance = 0;
      for (let d = 0; d < dims; d++) {
        const delta = points[i * dims + d] - centres[c * dims + d];
        distance += delta * delta;
      }
      if (distance < best) {
        best = distance;
        label = c;
      }
    }
    out[i] = label;
  }
}

export function grayscale(n, rgba, out) {
  for (const i of parallel(n)) out[i] = (77 * rgba[4 * i] + 150 * rgba[4 * i + 1] + 29 * rgba[4 * i + 2]) >> 8;
}

export function hash(n, keys, out) {
  for (const i of parallel(n)) {
    let h = keys[i];
    for (let round = 0; round < 8; round++) h = mix(h ^ round);
    out[i] = h;
  }
}

export function spmv(n, starts, columns, values, x, out) {
  for (const row of parallel(n)) {
    let sum = 0;
    for (let k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    out[row] = sum;
  }
}
