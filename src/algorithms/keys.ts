/**
 * Turns elements into keys and back, in place. A key is one or two 32-bit words, the more significant one last. Keys
 * compare word by word as signed integers, in the order of the built-in sort: -0 before 0, and NaN after all else.
 *
 * Here and in the sort's passes, `from` and `to` count words.
 */

export const Encoding = { signed: 0, unsigned: 1, float: 2 } as const;
export type Encoding = (typeof Encoding)[keyof typeof Encoding];

/** Words in a key. */
export type Width = 1 | 2;

export function encode(words: Int32Array, from: number, to: number, width: Width, encoding: Encoding): void {
  if (encoding === Encoding.float) clearSignsOfNaNs(words, from, to, width);
  toggle(words, from, to, width, encoding);
}

/** Its own inverse. A negative float has all bits but its sign flipped, so that a larger magnitude comes first. */
export function toggle(words: Int32Array, from: number, to: number, width: Width, encoding: Encoding): void {
  const flipIfNegative = encoding === Encoding.float ? -1 : 0;
  const bias = encoding === Encoding.unsigned ? 1 << 31 : 0;
  const lowBias = 1 << 31;
  for (let at = from + width - 1; at < to; at += width) {
    const high = words[at]!;
    const flip = (high >> 31) & flipIfNegative;
    words[at] = high ^ (flip >>> 1) ^ bias;
    if (width === 2) words[at - 1] = words[at - 1]! ^ flip ^ lowBias;
  }
}

/** Arithmetic on x86 makes NaNs with the sign set, which would otherwise come first. */
function clearSignsOfNaNs(words: Int32Array, from: number, to: number, width: Width): void {
  const infinity = width === 2 ? 0x7ff00000 : 0x7f800000;
  for (let at = from + width - 1; at < to; at += width) {
    const magnitude = words[at]! & 0x7fffffff;
    if (magnitude < infinity) continue;
    if (magnitude > infinity || (width === 2 && words[at - 1] !== 0)) words[at] = magnitude;
  }
}
