// Real numbers with 192-bit significands, and the elementary functions on them. They share no code, table or
// constant with the library that they judge: everything comes from Taylor series in BigInt arithmetic.

/** @typedef {{ significand: bigint, exponent: number }} Real The value `significand * 2^exponent`. */

const PRECISION = 192;
const POINT = BigInt(PRECISION);
const view = new DataView(new ArrayBuffer(8));

function bitLength(integer) {
  const digits = (integer < 0n ? -integer : integer).toString(16);
  return 4 * (digits.length - 1) + 32 - Math.clz32(Number.parseInt(digits[0], 16));
}

function normalize(significand, exponent) {
  if (significand === 0n) return { significand, exponent: -100_000 };
  const excess = bitLength(significand) - PRECISION;
  return { significand: significand >> BigInt(excess), exponent: exponent + excess };
}

/** The exact value of a finite double. */
export function real(x) {
  view.setFloat64(0, Math.abs(x));
  const bits = view.getBigUint64(0);
  const biased = Number(bits >> 52n);
  const significand = BigInt.asUintN(52, bits) + (biased === 0 ? 0n : 1n << 52n);
  return normalize(x < 0 ? -significand : significand, Math.max(biased, 1) - 1075);
}

/** The nearest double, give or take a second rounding among the subnormals. */
export function toNumber({ significand, exponent }) {
  if (significand === 0n) return 0;
  const half = (exponent + PRECISION) >> 1;
  return Number(significand) * 2 ** -PRECISION * 2 ** half * 2 ** (exponent + PRECISION - half);
}

/** `floor(x * 2^bits)`. */
export const toFixed = (x, bits = PRECISION) => x.significand << BigInt(x.exponent + bits);
export const fromFixed = (integer, bits = PRECISION) => normalize(integer, -bits);
/** `floor(log2(|x|))`. */
export const binade = (x) => x.exponent + PRECISION - 1;
export const isZero = (x) => x.significand === 0n;
export const isNegative = (x) => x.significand < 0n;

export function add(a, b) {
  const exponent = Math.max(a.exponent, b.exponent) - PRECISION;
  return normalize(toFixed(a, -exponent) + toFixed(b, -exponent), exponent);
}
export const negate = (x) => ({ significand: -x.significand, exponent: x.exponent });
export const abs = (x) => (isNegative(x) ? negate(x) : x);
export const subtract = (a, b) => add(a, negate(b));
export const multiply = (a, b) => normalize(a.significand * b.significand, a.exponent + b.exponent);
export const divide = (a, b) =>
  normalize((a.significand << POINT) / b.significand, a.exponent - b.exponent - PRECISION);
/** `x * 2^power`. */
export const scale = (x, power) => ({ significand: x.significand, exponent: x.exponent + power });

export const ONE = real(1);
const TWO = real(2);
const withSignOf = (sign, x) => (isNegative(sign) ? negate(x) : x);

/** The square or cube root of a positive number, by Newton's method from a double. */
function root(x, degree) {
  if (isZero(x)) return x;
  const power = Math.floor(binade(x) / degree);
  let y = scale(real(toNumber(scale(x, -power * degree)) ** (1 / degree)), power);
  for (let step = 0; step < 2; step++) {
    const cofactor = divide(x, degree === 2 ? y : multiply(y, y));
    y = add(y, divide(subtract(cofactor, y), real(degree)));
  }
  return y;
}
export const sqrt = (x) => root(x, 2);
export const cbrt = (x) => withSignOf(x, root(abs(x), 3));
export const hypot = (...values) => sqrt(values.map((x) => multiply(x, x)).reduce(add));

/** `1 + x / divisor(1) + x^2 / (divisor(1) divisor(2)) + ...` */
function factorialSeries(x, divisor) {
  const fixed = toFixed(x);
  let sum = 0n;
  for (let n = 1, term = 1n << POINT; term !== 0n; n++) {
    sum += term;
    term = ((term * fixed) >> POINT) / BigInt(divisor(n));
  }
  return fromFixed(sum);
}

/** `1 + x / 3 + x^2 / 5 + ...` */
function oddHarmonicSeries(x) {
  const fixed = toFixed(x);
  let sum = 0n;
  for (let n = 1n, power = 1n << POINT; power > 1n || power < -1n; n += 2n) {
    sum += power / n;
    power = (power * fixed) >> POINT;
  }
  return fromFixed(sum);
}

const smallExpm1 = (x) =>
  multiply(
    x,
    factorialSeries(x, (n) => n + 1),
  );
const smallAtanh = (x) => multiply(x, oddHarmonicSeries(multiply(x, x)));
const smallSin = (x) =>
  multiply(
    x,
    factorialSeries(negate(multiply(x, x)), (n) => 2 * n * (2 * n + 1)),
  );
const smallCos = (x) => factorialSeries(negate(multiply(x, x)), (n) => 2 * n * (2 * n - 1));

/** `floor(pi * 2^bits)`, by Machin's formula. */
export function fixedPi(bits) {
  const guard = 32n;
  const arccot = (x) => {
    let sum = 0n;
    for (let n = 1n, power = (1n << (BigInt(bits) + guard)) / x; power !== 0n; n += 2n, power /= -x * x) {
      sum += power / n;
    }
    return sum;
  };
  return (16n * arccot(5n) - 4n * arccot(239n)) >> guard;
}

/** Enough bits of pi to reduce the largest double. */
const WIDE = 1400;
const WIDE_HALF_PI = fixedPi(WIDE - 1);
export const PI = fromFixed(WIDE_HALF_PI, WIDE - 1);
export const LN2 = scale(smallAtanh(divide(ONE, real(3))), 1);

export function exp(x) {
  // Anything past the clamp is far outside the range of doubles.
  const clamped = binade(x) > 12 ? withSignOf(x, real(8192)) : x;
  const power = Math.round(toNumber(clamped) / Math.LN2);
  return scale(add(ONE, smallExpm1(subtract(clamped, multiply(real(power), LN2)))), power);
}
export const expm1 = (x) => (binade(x) < -2 ? smallExpm1(x) : subtract(exp(x), ONE));

export function log(x) {
  const power = binade(multiply(x, real(Math.SQRT2)));
  const near1 = scale(x, -power);
  return add(multiply(real(power), LN2), scale(smallAtanh(divide(subtract(near1, ONE), add(near1, ONE))), 1));
}
export const log1p = (x) => (binade(x) < -2 ? scale(smallAtanh(divide(x, add(TWO, x))), 1) : log(add(ONE, x)));
export const LN10 = log(real(10));
export const log2 = (x) => divide(log(x), LN2);
export const log10 = (x) => divide(log(x), LN10);

/** For a negative `x`, `y` must be an integer. */
export function pow(x, y) {
  const magnitude = exp(multiply(y, log(abs(x))));
  return isNegative(x) && toFixed(y, 0) & 1n ? negate(magnitude) : magnitude;
}

/** `sin(x + quarterTurns * pi / 2)`. */
function shiftedSin(x, quarterTurns) {
  const wide = toFixed(abs(x), WIDE);
  const count = (wide + WIDE_HALF_PI / 2n) / WIDE_HALF_PI;
  const rest = count === 0n ? abs(x) : fromFixed(wide - count * WIDE_HALF_PI, WIDE);
  const quadrant = (count + quarterTurns) & 3n;
  const value = quadrant & 1n ? smallCos(rest) : smallSin(rest);
  return quadrant & 2n ? negate(value) : value;
}
export const sin = (x) => withSignOf(x, shiftedSin(x, 0n));
export const cos = (x) => shiftedSin(x, 1n);
export const tan = (x) => divide(sin(x), cos(x));

export function atan(x) {
  if (binade(x) < -2) return multiply(x, oddHarmonicSeries(negate(multiply(x, x))));
  return scale(atan(divide(x, add(ONE, hypot(ONE, x)))), 1);
}
export function atan2(y, x) {
  if (isZero(x)) return withSignOf(y, scale(PI, -1));
  const angle = atan(divide(y, x));
  return isNegative(x) ? add(angle, withSignOf(y, PI)) : angle;
}
const otherLeg = (x) => sqrt(multiply(subtract(ONE, x), add(ONE, x)));
export const asin = (x) => atan2(x, otherLeg(x));
export const acos = (x) => atan2(otherLeg(x), x);

export const sinh = (x) => scale(subtract(expm1(x), expm1(negate(x))), -1);
export const cosh = (x) => scale(add(exp(x), exp(negate(x))), -1);
export const tanh = (x) => divide(sinh(x), cosh(x));
export const asinh = (x) => withSignOf(x, log1p(add(abs(x), divide(multiply(x, x), add(ONE, hypot(ONE, x))))));
export const acosh = (x) => log(add(x, sqrt(subtract(multiply(x, x), ONE))));
export const atanh = (x) => scale(subtract(log1p(x), log1p(negate(x))), -1);
