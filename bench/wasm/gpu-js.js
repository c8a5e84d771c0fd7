// The loops that gpu.js can express. It computes in float32 and gives each thread one cell of the output, so loops
// on doubles, on 32-bit integers or with a reduction are missing.
import { createRequire } from 'node:module';
import { findComponent } from '../../test/support/components.js';

function normalCdf(x) {
  const k = 1 / (1 + 0.2316419 * Math.abs(x));
  const poly = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
  const w = 1 - 0.39894228 * Math.exp(-0.5 * x * x) * poly;
  return x < 0 ? 1 - w : w;
}

function sceneDistance(x, y, z) {
  return Math.min(Math.sqrt(x * x + y * y + (z - 4) * (z - 4)) - 1, y + 1);
}

const rowByRow = (rows) => rows.flatMap((row) => [...row]);

/**
 * `cell` takes the loop's arguments without the output. `output` gives the shape of the result from them, and
 * `flatten` puts that result in the order of the loop's own output, for the check.
 */
const KERNELS = {
  mandelbrot: {
    output: (width, height) => [width, height],
    flatten: rowByRow,
    cell: function (width, height, limit) {
      const cr = -2 + (3 * this.thread.x) / width;
      const ci = -1 + (2 * this.thread.y) / height;
      let zr = cr;
      let zi = ci;
      let steps = 0;
      for (let n = 0; n < limit; n++) {
        if (zr * zr + zi * zi > 4) break;
        const t = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = t;
        steps++;
      }
      return steps;
    },
  },
  blackscholes: {
    output: (n) => [n],
    functions: [normalCdf],
    cell: function (_n, spot, strike, years, rate, vol) {
      const i = this.thread.x;
      const spread = vol * Math.sqrt(years[i]);
      const d1 = (Math.log(spot[i] / strike[i]) + (rate + 0.5 * vol * vol) * years[i]) / spread;
      return spot[i] * normalCdf(d1) - strike[i] * Math.exp(-rate * years[i]) * normalCdf(d1 - spread);
    },
  },
  nbody: {
    output: (n) => [n],
    flatten: (forces) => [0, 1, 2].flatMap((axis) => forces.map((force) => force[axis])),
    cell: function (n, x, y, z, mass) {
      const ownX = x[this.thread.x];
      const ownY = y[this.thread.x];
      const ownZ = z[this.thread.x];
      let ax = 0;
      let ay = 0;
      let az = 0;
      for (let j = 0; j < n; j++) {
        const dx = x[j] - ownX;
        const dy = y[j] - ownY;
        const dz = z[j] - ownZ;
        const r2 = dx * dx + dy * dy + dz * dz + 0.01;
        const pull = mass[j] / (r2 * Math.sqrt(r2));
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
      }
      return [ax, ay, az];
    },
  },
  raymarch: {
    output: (width, height) => [width, height],
    flatten: rowByRow,
    functions: [sceneDistance],
    cell: function (width, height) {
      const u = (this.thread.x - 0.5 * width) / height;
      const v = (0.5 * height - this.thread.y) / height;
      const scale = 1 / Math.sqrt(u * u + v * v + 1);
      let t = 0;
      for (let step = 0; step < 64; step++) {
        const d = sceneDistance(u * scale * t, v * scale * t, scale * t);
        if (d < 0.001 || t > 20) break;
        t += d;
      }
      return Math.min(t, 20);
    },
  },
  stencil: {
    output: (width, height) => [width - 2, height - 2],
    flatten(rows) {
      const edge = Array(rows[0].length + 2).fill(0);
      return [...edge, ...rows.flatMap((row) => [0, ...row, 0]), ...edge];
    },
    cell: function (width, _height, src) {
      const p = (this.thread.y + 1) * width + this.thread.x + 1;
      return 0.5 * src[p] + 0.125 * (src[p - 1] + src[p + 1] + src[p - width] + src[p + width]);
    },
  },
  grayscale: {
    output: (n) => [n],
    cell: function (_n, rgba) {
      const at = 4 * this.thread.x;
      return Math.floor((77 * rgba[at] + 150 * rgba[at + 1] + 29 * rgba[at + 2]) / 256);
    },
  },
  fir: {
    output: (n) => [n],
    cell: function (_n, tapCount, signal, taps) {
      let sum = 0;
      for (let k = 0; k < tapCount; k++) sum += taps[k] * signal[this.thread.x + k];
      return sum;
    },
  },
  matmul: {
    output: (n) => [n, n],
    flatten: rowByRow,
    cell: function (n, a, b) {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += a[this.thread.y * n + k] * b[k * n + this.thread.x];
      return sum;
    },
  },
};

const LONGEST_LOOP = 2 ** 16;

/** A loop in gpu.js's Wasm mode, with its answer to `args`. Undefined without gpu.js, or where it has no such loop. */
export function inGpuJs(name, args) {
  const folder = findComponent('gpu.js');
  if (!folder || !KERNELS[name]) return undefined;
  const { GPU } = createRequire(import.meta.url)(folder);
  const { cell, output, functions = [], flatten = (cells) => cells } = KERNELS[name];
  const settings = { output: output(...args), functions, loopMaxIterations: LONGEST_LOOP };
  const compiled = new GPU({ mode: 'webasm' }).createKernel(cell, settings);
  const call = (...all) => compiled(...all.slice(0, -1));
  const answer = flatten(call(...args));
  if (compiled.kernel.fallbackReason) throw new Error(`${name}: gpu.js left Wasm: ${compiled.kernel.fallbackReason}`);
  return { call, answer };
}
