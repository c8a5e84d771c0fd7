// Functions from npm, as they are, in loops on both targets.
import adler32 from 'adler-32';
import { convertRgbToOklab } from 'culori';
import { easeElasticOut } from 'd3-ease';
import { kernel, parallel } from 'lanewise';
import { gammaln } from 'simple-statistics';
import { createNoise2D } from 'simplex-noise';
import { Matrix4, Vector3 } from 'three';
import { describe, expect, test } from 'vitest';
import { make, noise, outcomeOf } from './cases.js';
import { GPU_TARGETS, requireDevice } from './devices.js';

const N = 1003;
const TOLERANCES = { exact: 1e-12, fast64: 1e-12, fast32: 1e-4 };
const PRECISIONS = { webgpu: ['fast32'], cuda: Object.keys(TOLERANCES) };

const noise2D = createNoise2D(() => 0.37);
const turn = new Matrix4().makeRotationY(0.7).setPosition(3, -2, 1);
const bytes = make(Uint8Array, 2 * N, noise);

/** Each takes three reals from 0 to 1, and an index. */
const USES = {
  'd3-ease': (x) => easeElasticOut(x),
  'simple-statistics': (x) => gammaln(0.5 + 9 * x),
  'simplex-noise': (x, y) => noise2D(8 * x, 8 * y),
  culori: (r, g, b) => convertRgbToOklab({ r, g, b }).l,
  three: (x, y, z) => new Vector3(x, y, z).applyMatrix4(turn).normalize().z,
  'adler-32': (_x, _y, _z, i) => adler32.buf(bytes.subarray(i, i + (i % 50))) % 1000,
};

describe.for(GPU_TARGETS)('%s', (target) => {
  test.for(Object.keys(USES))('runs %s', async (name, context) => {
    requireDevice(context, target);
    const use = USES[name];
    const fn = (points, out) => {
      for (const i of parallel(out.length)) out[i] = use(points[3 * i], points[3 * i + 1], points[3 * i + 2], i);
    };
    const testCase = { args: () => [make(Float32Array, 3 * N, (i) => noise(i) / 2 ** 23), new Float64Array(N)] };
    const [, want] = (await outcomeOf(fn, testCase)).args;
    for (const precision of PRECISIONS[target]) {
      const [, got] = (await outcomeOf(kernel(fn, { target, precision }).async, testCase)).args;
      const errors = want.map((value, i) => Math.abs(got[i] - value) / (1 + Math.abs(value)));
      expect(Math.max(...errors), precision).toBeLessThan(TOLERANCES[precision]);
    }
  });
});
