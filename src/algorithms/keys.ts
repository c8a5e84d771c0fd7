/**
 * Turns elements into keys and back, in place. A key is one or two 32-bit words: a signed one, and before it in memory
 * an unsigned one of less weight. Keys are in the order of the built-in sort: -0 before 0, and NaN after all else.
 *
 * Here and in the sort's passes, `from` and `to` count words.
 */

export const Encoding = { signed: 0, unsigned: 1, float: 2 } as const;
export type Encoding = (typeof Encoding)[keyof typeof Encoding];

/** Words in a key. */
export type Width = 1 | 2;

export type Bounds = readonly [least: number, greatest: number];

const SIGN = 1 << 31;

/**
 * Returns the bounds of the keys' leading words. A negative float has all bits but its sign flipped, so that a larger
 * magnitude comes first.
 */
export function encode(words: Int32Array, from: number, to: number, width: Width, encoding: Encoding): Bounds {
  const flipIfNegative = encoding === Encoding.float ? -1 : 0;
  const bias = encoding === Encoding.unsigned ? SIGN : 0;
  const exponent = width === 2 ? 0x7ff00000 : 0x7f800000;
  let least = ~SIGN;
  let greatest = SIGN;
  for (let at = from + width - 1; at < to; at += width) {
    let high = words[at]!;
    // Arithmetic on x86 makes NaNs with the sign set, which would otherwise come first.
    if ((high & exponent & flipIfNegative) === exponent && !isInfinity(words, at, width, exponent)) high &= ~SIGN;
    const flip = (high >> 31) & flipIfNegative;
    high ^= (flip >>> 1) ^ bias;
    words[at] = high;
    if (width === 2) words[at - 1]! ^= flip;
    if (high < least) least = high;
    if (high > greatest) greatest = high;
  }
  return [least, greatest];
}

/** For a range that is sorted. */
export function decode(words: Int32Array, from: number, to: number, width: Width, encoding: Encoding): void {
  if (encoding === Encoding.unsigned) {
    for (let at = from + width - 1; at < to; at += width) words[at]! ^= SIGN;
  } else if (encoding === Encoding.float) {
    for (let at = from + width - 1; at < to && words[at]! < 0; at += width) {
      words[at]! ^= ~SIGN;
      if (width === 2) words[at - 1]! ^= -1;
    }
  }
}

export function boundsOf(keys: Int32Array, from: number, to: number, width: Width, word: number): Bounds {
  const bias = word === width - 1 ? 0 : SIGN;
  let least = ~SIGN;
  let greatest = SIGN;
  for (let at = from + word; at < to; at += width) {
    const value = keys[at]! ^ bias;
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }
  return [least - bias, greatest - bias];
}

function isInfinity(words: Int32Array, at: number, width: Width, exponent: number): boolean {
  return (words[at]! & ~SIGN) === exponent && (width === 1 || words[at - 1] === 0);
}
