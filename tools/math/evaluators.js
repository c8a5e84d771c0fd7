// An evaluator computes a Math function on a list of argument lists. The checks and measurements take any of them.

import { implementationOf, mathLibrary } from '#dist/compiler/math/library';
import { add, multiply, real, toNumber } from './precise.js';

/** `a * b + c` with one rounding. Dekker's product is enough in the middle of the range, and much faster. */
function fusedMulAdd(a, b, c) {
  const product = a * b;
  if (!Number.isFinite(product + c) || product === 0) return product + c;
  if (Math.abs(product) < 1e-270 || Math.max(Math.abs(a), Math.abs(b), Math.abs(product)) > 1e290) {
    return toNumber(add(multiply(real(a), real(b)), real(c)));
  }
  const sum = mathLibrary.wideSum(product, c);
  return sum.high + sumRoundedToOdd(sum.low, mathLibrary.productError(a, b));
}

/** An inexact sum ends in a 1 bit, so a second, coarser rounding gives what a single one would have. */
function sumRoundedToOdd(a, b) {
  const { high, low } = mathLibrary.wideSum(a, b);
  if (low === 0 || !Number.isFinite(high) || mathLibrary.lowWord(high) & 1) return high;
  return high + Math.sign(low) * Math.abs(high) * (2 ** -53 + 2 ** -105);
}

function fusedMulAdd32(a, b, c) {
  return Math.fround(sumRoundedToOdd(Math.fround(a) * Math.fround(b), Math.fround(c)));
}

function fusedProductError(a, b) {
  const product = a * b;
  if (!Number.isFinite(product)) return Number.isFinite(a) && Number.isFinite(b) ? -product : NaN;
  return toNumber(add(multiply(real(a), real(b)), real(-product)));
}

/** The library as a target with FMA runs it. */
export const fusedLibrary = {
  ...mathLibrary,
  mulAdd: fusedMulAdd,
  mulAdd32: fusedMulAdd32,
  productError: fusedProductError,
};

export function plainEvaluator(precision, fused) {
  const library = fused ? fusedLibrary : mathLibrary;
  return {
    title: `${precision}, ${fused ? 'with' : 'without'} FMA`,
    precision,
    evaluate(name, inputs) {
      const implementation = library[implementationOf(name, precision)];
      return inputs.map((input) => implementation.apply(library, input));
    },
  };
}
