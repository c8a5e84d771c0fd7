import type { Expression } from '../../gang/code.ts';

/** The least and greatest value of an integer's lanes. Narrow ones have cheaper instructions. */
export type Bounds = readonly [low: number, high: number];

export const UNBOUNDED: Bounds = [-(2 ** 31), 2 ** 31 - 1];

const OF_ELEMENT: Readonly<Record<string, Bounds>> = {
  i8: [-128, 127],
  u8: [0, 255],
  i16: [-32768, 32767],
  u16: [0, 65535],
};

export function within([low, high]: Bounds, [least, greatest]: Bounds): boolean {
  return low >= least && high <= greatest;
}

/** What one expression shows. This also sees the narrow fields that widening has cut out of whole words. */
export function boundsOf(expression: Expression, [a = UNBOUNDED, b = UNBOUNDED]: readonly Bounds[]): Bounds {
  const unlessWrapped = (bounds: Bounds): Bounds => (within(bounds, UNBOUNDED) ? bounds : UNBOUNDED);
  const count = b[0] === b[1] ? b[0] : 0;
  switch (expression.op) {
    case 'load':
      return OF_ELEMENT[expression.as ?? expression.memory.element] ?? UNBOUNDED;
    case 'copy':
    case 'splat':
      return a;
    case 'add':
      return unlessWrapped([a[0] + b[0], a[1] + b[1]]);
    case 'sub':
      return unlessWrapped([a[0] - b[1], a[1] - b[0]]);
    case 'and':
      return b[0] >= 0 ? [0, b[1]] : UNBOUNDED;
    case 'shr':
      return count > 0 ? [0, -1 >>> count] : UNBOUNDED;
    case 'sar':
      return count > 0 ? [a[0] >> count, a[1] >> count] : UNBOUNDED;
    default:
      return UNBOUNDED;
  }
}
