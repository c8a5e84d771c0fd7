import { rewrite } from '../ir/edit.ts';
import { constantOf, type Instr, type IrFunction, type Value } from '../ir/ir.ts';

/** Fewer instructions than this are as quick as the count would be where it takes several. */
const MIN_REPLACED = 8;

/** The sum of `weights[k]` over the bits `k` that are set in `source`, modulo 2^32. No weight is negative. */
interface BitSum {
  readonly source: Value;
  readonly weights: readonly number[];
  /** The instructions that compute it, some of them counted twice. */
  readonly size: number;
}

const PLACES = Array.from({ length: 32 }, (_, k) => 2 ** k);

/**
 * JavaScript has no population count, so programs spell it out, each in a way of its own. All of them only add up
 * weighted bits of one word, which this follows through masks, shifts and products. Where every weight has become 0 or 1,
 * the value is a count.
 *
 *     x - ((x >>> 1) & 0x55555555)      weights 1, 1, 4, 4, 16, 16, …
 *     … & 0x33333333                    weights 1, 1, 0, 0, 16, 16, …
 */
export function findBitCounts(fn: IrFunction): void {
  const sums = new Map<Value, BitSum>();
  rewrite(fn, (instr, b) => {
    const sum = instr.type === 'i32' && sumOf(instr, sums);
    if (!sum) return undefined;
    const isCount = sum.size >= MIN_REPLACED && sum.weights.every((weight) => weight <= 1);
    const mask = sum.weights.reduce((bits, weight, k) => bits | (weight << k), 0);
    const value = isCount ? b.op('popcount', b.op('and', sum.source, b.i32(mask))) : (instr as Value);
    sums.set(value, sum);
    return value;
  });
}

function sumOf({ op, args }: Pick<Instr, 'op' | 'args'>, sums: ReadonlyMap<Value, BitSum>): BitSum | undefined {
  const [x, y] = args as [Value, Value];
  const itself = (source: Value): BitSum => ({ source, weights: PLACES, size: 0 });
  const known = sums.get(x);
  if (op === 'add' || op === 'sub') {
    const other = sums.get(y);
    const [left, right] = [other?.source === x ? itself(x) : known, known?.source === y ? itself(y) : other];
    if (!left || !right || left.source !== right.source) return undefined;
    const weights = left.weights.map((weight, k) => (weight + (op === 'add' ? 1 : -1) * right.weights[k]!) >>> 0);
    return { source: left.source, weights, size: left.size + right.size + 1 };
  }
  const constant = constantOf(y);
  if (constant === undefined) return undefined;
  const through = (sum: BitSum | undefined, change: (weights: readonly number[]) => number[] | undefined) => {
    const weights = sum && change(sum.weights);
    return weights && { source: sum.source, weights, size: sum.size + 1 };
  };
  if (op === 'mul' || op === 'shl') {
    const factor = op === 'mul' ? constant : 1 << constant;
    return through(known, (weights) => weights.map((weight) => Math.imul(weight, factor) >>> 0));
  }
  if (op !== 'and' && op !== 'shr' && op !== 'sar') return undefined;
  const cut = (weights: readonly number[]): number[] | undefined => {
    const kept = op === 'and' ? constant : -1 << constant;
    const edges = (kept ^ (kept << 1)) | (op === 'sar' ? 1 << 31 : 0);
    const separates = (k: number): boolean => ((edges >>> k) & 1) === 0 || hasNoCarryInto(k, weights);
    if (!PLACES.every((_, k) => separates(k)) || (op !== 'and' && !hasNoCarryInto(32, weights))) return undefined;
    return weights.map(
      (each) => (op === 'and' ? each & kept : op === 'shr' ? each >>> constant : each >> constant) >>> 0,
    );
  };
  // A mask may drop the copies of the sign, which are no sum of bits.
  const dropsSign = op === 'and' && x.op === 'sar' && Math.clz32(constant) >= (constantOf(x.args[1]) ?? Infinity);
  return through(dropsSign ? sumOf({ op: 'shr', args: x.args }, sums) : known, cut) ?? through(itself(x), cut);
}

/** If so, the bits of the sum below `place` come from those of the weights alone, and so do the others. */
function hasNoCarryInto(place: number, weights: readonly number[]): boolean {
  return weights.reduce((sum, weight) => sum + (weight % 2 ** place), 0) < 2 ** place;
}
