import type { Range } from '../analysis/intervals.ts';
import type { Ranges } from '../analysis/ranges.ts';
import { rewrite } from '../ir/edit.ts';
import type { IrFunction, Value } from '../ir/ir.ts';

/**
 * Removes the bounds checks that ranges prove, and decides the comparisons and clamps that they settle. What is proved
 * only for this launch's sizes becomes a guard, so a launch that might miss gets a variant that keeps the check.
 */
export function removeProvedChecks(fn: IrFunction, ranges: Ranges): void {
  const { terms } = ranges.intervals;
  const needsNoClamp = (op: 'min' | 'max', range: Range, limit: Value): boolean => {
    if (limit.op !== 'const' || !Number.isInteger(limit.value) || range.negativeZero || Object.is(limit.value, -0))
      return false;
    const [low, high] = op === 'min' ? [-Infinity, limit.value] : [limit.value, Infinity];
    // A clamp that this launch needs is not worth a guard.
    return low <= range.low.sample && range.high.sample <= high && ranges.fits(range, [low, high]);
  };
  rewrite(fn, (instr, b) => {
    const [x, y] = instr.args as [Value, Value];
    if (instr.op === 'check') {
      const length = ranges.at(y, instr.block);
      return !length.nan && ranges.fits(ranges.at(x, instr.block), [0, terms.plus(length.low, -1)])
        ? 'remove'
        : undefined;
    }
    if (instr.op === 'min' || instr.op === 'max')
      return needsNoClamp(instr.op, ranges.at(x, instr.block), y) ? x : undefined;
    if ((instr.op !== 'lt' && instr.op !== 'eq' && instr.op !== 'ne') || instr.block.mark) return undefined;
    const [left, right] = [ranges.at(x, instr.block), ranges.at(y, instr.block)];
    const below = left.high.greatest < right.low.least;
    const comparable = !left.nan && !right.nan;
    if (instr.op === 'lt')
      return left.low.least >= right.high.greatest ? b.bool(false) : below && comparable ? b.bool(true) : undefined;
    if (below || left.low.least > right.high.greatest) return b.bool(instr.op === 'ne');
    return x === y && comparable ? b.bool(instr.op === 'eq') : undefined;
  });
}
