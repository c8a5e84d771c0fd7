// Where each function is measured: its whole domain by bit pattern, and the places where its method is weakest.

export const DOUBLE = { bits: 53, minExponent: -1022, maxExponent: 1023, round: (x) => x };
export const SINGLE = { bits: 24, minExponent: -126, maxExponent: 127, round: Math.fround };
export const formatOf = (precision) => (precision === 'fast32' ? SINGLE : DOUBLE);

/** A seeded source of doubles in [0, 1): Marsaglia's xorshift, two draws to a double. */
export function uniformSource(seed) {
  let state = seed;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 0;
  };
  return () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
}

/** For each function, a list of ways to draw its arguments. */
function regions({ bits, minExponent, maxExponent }, uniform) {
  const between = (low, high) => low + (high - low) * uniform();
  const binades = (low, high) => (1 + uniform()) * 2 ** Math.floor(between(low, high));
  const signed = (x) => (uniform() < 0.5 ? -x : x);
  const integer = (limit) => Math.floor(between(1, limit));

  const positive = () => binades(minExponent - bits + 1, maxExponent + 1);
  const anything = () => signed(positive());
  const subnormal = () => binades(minExponent - bits + 1, minExponent + 2);
  const moderate = () => signed(binades(-bits - 2, 32));
  const small = () => signed(binades(-bits - 2, 0));
  const near = (x) => x * (1 + small() / 2);
  const within = (limit) => () => between(-limit, limit);
  const overflow = (maxExponent + 1) * Math.LN2;
  const underflow = (minExponent - bits) * Math.LN2;

  const exponential = [
    anything,
    small,
    within(1.1),
    within(45),
    () => between(underflow - 2, overflow + 2),
    () => signed(near(overflow)),
  ];
  const logarithmic = [positive, subnormal, () => near(1), () => between(0.5, 2), () => between(0, 100)];
  const quarterTurns = () => signed(integer(binades(1, 30)) * (Math.PI / 2));
  const periodic = [
    anything,
    moderate,
    within(1.6),
    within(7),
    within(7000),
    within(2e8),
    quarterTurns,
    () => near(quarterTurns()),
  ];
  const belowOne = [
    () => signed(binades(minExponent - bits + 1, 0)),
    small,
    within(1),
    () => signed(near(0.5)),
    () => signed(1 - Math.abs(small())),
  ];
  const unbounded = [anything, moderate, within(1), within(4)];
  const pairs = [
    () => [anything(), anything()],
    () => [moderate(), moderate()],
    () => [between(-1, 1), between(-1, 1)],
    () => [signed(subnormal()), signed(subnormal())],
    () => [signed(binades(maxExponent - 1, maxExponent + 1)), signed(binades(maxExponent - 1, maxExponent + 1))],
  ];
  const inRange = (x) => [x, between(underflow - 2, overflow + 2) / Math.log(x)];

  return {
    exp: exponential,
    expm1: exponential,
    log: logarithmic,
    log1p: [positive, small, within(1), () => Math.abs(small()) - 1, () => between(0, 100), () => signed(subnormal())],
    log2: logarithmic,
    log10: logarithmic,
    sin: periodic,
    cos: periodic,
    tan: periodic,
    asin: belowOne,
    acos: belowOne,
    atan: unbounded,
    atan2: pairs,
    sinh: exponential,
    cosh: exponential,
    tanh: exponential,
    asinh: unbounded,
    acosh: [() => binades(0, maxExponent + 1), () => binades(0, 32), () => 1 + Math.abs(small()), () => between(1, 3)],
    atanh: belowOne,
    cbrt: unbounded,
    pow: [
      () => [positive(), anything()],
      () => inRange(positive()),
      () => inRange(between(0.5, 2)),
      () => inRange(near(Math.SQRT2)),
      () => inRange(near(1)),
      () => [between(0, 10), between(-10, 10)],
      () => [between(-10, 0), signed(integer(40))],
    ],
    hypot: pairs,
  };
}

export const MEASURED_FUNCTIONS = Object.keys(regions(DOUBLE, Math.random));

/** `count` argument lists, finite and nonzero in `format`, spread evenly over the function's regions. */
export function sampleInputs(name, format, count, seed = 0x2545f491) {
  const draws = regions(format, uniformSource(seed))[name];
  const inputs = [];
  while (inputs.length < count) {
    const input = [draws[inputs.length % draws.length]()].flat().map(format.round);
    const atPole = (name === 'atanh' && Math.abs(input[0]) === 1) || (name === 'log1p' && input[0] === -1);
    if (!atPole && input.every((x) => Number.isFinite(x) && x !== 0)) inputs.push(input);
  }
  return inputs;
}
