import type { MathFunction } from '../../math/library.ts';

/**
 * The `Math` functions on WGSL's built-in ones. The library of the other targets counts on each rounding, and a WGSL
 * compiler may regroup. These add what WGSL lacks or leaves undefined: whole functions, and parts of their domains.
 */
// biome-ignore format: one function a line
const BODIES: Record<MathFunction, string> = {
  exp: 'return exp(x);',
  expm1: 'return select(exp(x) - 1.0, x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x / 120.0)))), abs(x) < 0.125);',
  log: 'return f32_log(x);',
  log1p: 'return f32_log1p(x);',
  log2: 'return f32_unless_special(log2(x), x);',
  log10: 'return f32_log(x) * 0.4342944819032518;',
  sin: 'return sin(f32_reduce_angle(x));',
  cos: 'return cos(f32_reduce_angle(x));',
  tan: 'return tan(f32_reduce_angle(x));',
  asin: 'return select(f32_nan(), f32_atan2(x, sqrt((1.0 - x) * (1.0 + x))), abs(x) <= 1.0);',
  acos: 'return select(f32_nan(), f32_atan2(sqrt((1.0 - x) * (1.0 + x)), x), abs(x) <= 1.0);',
  atan: 'return atan(x);',
  atan2: 'return f32_atan2(x, y);',
  sinh: 'return select(sinh(x), x * (1.0 + x * x * (1.0 / 6.0 + x * x / 120.0)), abs(x) < 0.25);',
  cosh: 'return cosh(x);',
  tanh: 'return select(tanh(clamp(x, -10.0, 10.0)), x * (1.0 - x * x * (1.0 / 3.0 - x * x * 2.0 / 15.0)), !(abs(x) >= 0.125));',
  asinh: 'let a = abs(x); return f32_with_sign(select(f32_log1p(a + a * a / (1.0 + sqrt(1.0 + a * a))), f32_log(a) + LN2, a > 4096.0), x);',
  acosh: 'let t = x - 1.0; return select(select(f32_log1p(t + sqrt(t * (t + 2.0))), f32_log(x) + LN2, x > 4096.0), f32_nan(), x < 1.0);',
  atanh: 'return 0.5 * (f32_log1p(x) - f32_log1p(-x));',
  cbrt: 'let a = abs(x); let r = exp2(log2(a) / 3.0); return select(x, f32_with_sign(r + (a / (r * r) - r) / 3.0, x), a > 0.0 && f32_is_finite(a));',
  hypot: 'let m = max(abs(x), abs(y)); return select(abs(x) + abs(y), m * length(vec2f(x, y) / m), m > 0.0 && f32_is_finite(m));',
  pow: `
  if (y == 0.0) { return 1.0; }
  let a = abs(x);
  let whole = y == trunc(y);
  var power = exp2(y * f32_unless_special(log2(a), a));
  // By squaring, a small whole power of a whole number is exact.
  if (whole && abs(y) <= 64.0) {
    power = 1.0;
    var square = a;
    for (var n = u32(abs(y)); n > 0u; n >>= 1u) {
      power *= select(1.0, square, (n & 1u) == 1u);
      square *= square;
    }
    power = select(power, 1.0 / power, y < 0.0);
  }
  if (whole) { return select(power, f32_with_sign(power, x), fract(0.5 * y) == 0.5); }
  return select(power, f32_nan(), x < 0.0 && f32_is_finite(x));
`,
  // WGSL's own % rounds the quotient. This is long division of the significands, eight bits at a time.
  fmod: `
  let a = bitcast<u32>(abs(x));
  let b = bitcast<u32>(abs(y));
  if (a >= 0x7f800000u || b > 0x7f800000u || b == 0u) { return f32_nan(); }
  if (a < b) { return x; }
  let fields = max(vec2u(a, b) >> vec2u(23u), vec2u(1u));
  let significands = vec2u(a, b) - ((fields - 1u) << vec2u(23u));
  var rest = significands.x % significands.y;
  for (var bits = fields.x - fields.y; bits > 0u; bits -= min(bits, 8u)) { rest = (rest << min(bits, 8u)) % significands.y; }
  return f32_with_sign(f32(rest) * 0x1p-23 * f32_from_bits(fields.y << 23u), x);
`,
};

const BINARY: ReadonlySet<MathFunction> = new Set(['atan2', 'pow', 'hypot', 'fmod']);

/** Being functions, these also keep constant operands from the compile-time checks that forbid NaN and infinities. */
export const SINGLES = `
const LN2 = 0.6931471805599453;
const PI = 3.141592653589793;

fn f32_from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn f32_nan() -> f32 { return f32_from_bits(0x7fc00000u); }
fn f32_is_nan(x: f32) -> bool { return (bitcast<u32>(x) << 1u) > 0xff000000u; }
fn f32_is_finite(x: f32) -> bool { return (bitcast<u32>(x) << 1u) < 0xff000000u; }
fn f32_with_sign(x: f32, like: f32) -> f32 { return bitcast<f32>((bitcast<u32>(x) & 0x7fffffffu) | (bitcast<u32>(like) & 0x80000000u)); }
fn f32_fma(x: f32, y: f32, z: f32) -> f32 { return fma(x, y, z); }
fn f32_rsqrt(x: f32) -> f32 { return inverseSqrt(x); }
fn f32_min(x: f32, y: f32) -> f32 {
  let tie = bitcast<f32>(bitcast<u32>(x) | bitcast<u32>(y));
  return select(select(min(x, y), tie, x == y), f32_nan(), f32_is_nan(x) | f32_is_nan(y));
}
fn f32_max(x: f32, y: f32) -> f32 {
  let tie = bitcast<f32>(bitcast<u32>(x) & bitcast<u32>(y));
  return select(select(max(x, y), tie, x == y), f32_nan(), f32_is_nan(x) | f32_is_nan(y));
}
fn f32_unless_special(logarithm: f32, x: f32) -> f32 {
  let special = select(select(x, f32_from_bits(0xff800000u), x == 0.0), f32_nan(), x < 0.0);
  return select(special, logarithm, (x > 0.0) & f32_is_finite(x));
}
fn f32_log(x: f32) -> f32 { return f32_unless_special(log(x), x); }
fn f32_log1p(x: f32) -> f32 {
  let s = x / (2.0 + x);
  return select(f32_log(1.0 + x), 2.0 * s * (1.0 + s * s * (1.0 / 3.0 + s * s * (0.2 + s * s / 7.0))), abs(x) < 0.25);
}
// WGSL bounds the error of sin and cos only from -pi to pi.
fn f32_reduce_angle(x: f32) -> f32 {
  let turns = round(x * (0.5 / PI));
  return fma(turns, 6.28125 - 2.0 * PI, fma(turns, -6.28125, x));
}
fn f32_atan2(y: f32, x: f32) -> f32 {
  let steep = abs(y) > abs(x);
  let slope = select(select(abs(y / x), abs(x / y), steep), f32(x != 0.0), abs(x) == abs(y));
  let angle = select(atan(slope), 0.5 * PI - atan(slope), steep);
  return f32_with_sign(select(angle, PI - angle, bitcast<i32>(x) < 0), y);
}
`;

export function printMathFunction(name: MathFunction): string {
  return `fn math_${name}(x: f32${BINARY.has(name) ? ', y: f32' : ''}) -> f32 { ${BODIES[name]} }`;
}
