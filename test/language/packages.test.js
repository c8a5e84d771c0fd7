// Functions from npm, as they are published.
import erf from '@stdlib/math-base-special-erf';
import adler32 from 'adler-32';
import bezier from 'bezier-easing';
import twiddle from 'bit-twiddle';
import convert from 'color-convert';
import Complex from 'complex.js';
import crc32 from 'crc-32';
import { convertHsvToRgb } from 'culori';
import { hsl, rgb } from 'd3-color';
import { easeBounceInOut } from 'd3-ease';
import { mat4, vec3 } from 'gl-matrix';
import hashInt from 'hash-int';
import haversine from 'haversine-distance';
import { euclidean } from 'ml-distance-euclidean';
import geohash from 'ngeohash';
import isInside from 'point-in-polygon';
import { orient2dfast } from 'robust-predicates';
import { linearRegression, modeFast } from 'simple-statistics';
import { createNoise2D } from 'simplex-noise';
import { Matrix4, Vector3 } from 'three';
import { bytes, N, unit, unitPairs } from './data.js';
import { ROUNDING, testProbes } from './oracle.js';

let draws = 0;
const noise = createNoise2D(() => unit(draws++));
const ease = bezier(0.2, 0.1, 0.4, 1);
const data = bytes(1, N + 40);
const polygon = [
  [0, 0],
  [1, 0.2],
  [0.4, 0.5],
  [0.6, 1],
];
const turn = mat4.fromRotation(mat4.create(), 0.7, [1, 2, 3]);
const matrix = new Matrix4().fromArray(turn);

const EXACT = {
  'adler-32': (_x, _y, i) => adler32.buf(data.subarray(i, i + (i % 40))),
  'bit-twiddle': (_x, _y, i) => twiddle.popCount(twiddle.reverse(i)) + twiddle.interleave2(i, 5) + twiddle.log2(i),
  'color-convert': (x, y) => convert.rgb.hsl(255 * x, 255 * y, 9)[0],
  'crc-32': (_x, _y, i) => crc32.buf(data.subarray(i, i + (i % 40))),
  culori: (x, y) => convertHsvToRgb({ h: 720 * x, s: y, v: 0.9 }).g,
  'd3-color': (x, y) => hsl(rgb(255 * x, 255 * y, 3)).h,
  'd3-ease': easeBounceInOut,
  'gl-matrix': (x, y) => vec3.length(vec3.transformMat4(vec3.create(), [x, y, 1], turn)),
  'hash-int': (_x, _y, i) => hashInt(i),
  'ml-distance-euclidean': (x, y) => euclidean([x, y], polygon[2]),
  ngeohash: (x, y) => geohash.encode_int(80 * x, 80 * y, 40),
  'point-in-polygon': (x, y) => +isInside([x, y], polygon),
  'robust-predicates': (x, y) => orient2dfast(0.1, 0.3, 7.7, 9.1, x, y),
  'simple-statistics': (x, y, i) =>
    linearRegression([
      [0, x],
      [1, y],
      [2, 3],
    ]).m + modeFast([i % 3, i % 4, 1]),
  'simplex-noise': (x, y) => noise(300 * x, -300 * y),
  three: (x, y) => Math.max(...new Vector3(x, y, 1).applyMatrix4(matrix).normalize()),
};

const TRANSCENDENTAL = {
  '@stdlib/math-base-special-erf': (x) => erf(8 * x - 4),
  'bezier-easing': (x) => ease(x),
  'complex.js': (x, y) => new Complex(x, y).mul(y, 1).exp().re,
  'haversine-distance': (x, y) => haversine({ lat: 80 * x, lon: 80 * y }, [3, 4]),
};

for (const [name, probe] of Object.entries({ ...EXACT, ...TRANSCENDENTAL })) {
  testProbes(name, { probe }, { inputs: unitPairs, tolerance: name in EXACT ? 0 : ROUNDING });
}
