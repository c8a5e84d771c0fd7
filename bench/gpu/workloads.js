// The ten classic loops, with inputs that fill a GPU. `shrink` divides each size, for a device that is only simulated.
import { SETS } from '../loops/workloads.js';

export const SMALL = 2 ** 12;

const { classic } = SETS;

const elements = (name, n) => ({ ...classic[name], args: (shrink) => classic[name].args(Math.max(n / shrink, 300)) });

/** `rest` gives the arguments after the width and the height. */
function image(name, rest) {
  const args = (shrink) => {
    const side = 4096 / Math.sqrt(shrink);
    return [side, side, ...rest(side * side)];
  };
  return { ...classic[name], args, isImage: true };
}

export const WORKLOADS = {
  mandelbrot: image('mandelbrot', (n) => [256, new Int32Array(n)]),
  blackscholes: elements('blackscholes', 2 ** 24),
  nbody: elements('nbody', 2 ** 15),
  raymarch: image('raymarch', (n) => [new Float32Array(n)]),
  stencil: image('stencil', (n) => [new Float32Array(n).map((_, k) => Math.sin(k)), new Float32Array(n)]),
  dot: elements('dot', 2 ** 25),
  kmeans: elements('kmeans', 2 ** 22),
  grayscale: elements('grayscale', 2 ** 26),
  hash: elements('hash', 2 ** 25),
  spmv: elements('spmv', 2 ** 22),
};
