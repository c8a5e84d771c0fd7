import type { Builder } from '../ir/builder.ts';
import { rewrite } from '../ir/edit.ts';
import { constantOf, type IrFunction, type Value } from '../ir/ir.ts';
import { isRounding } from '../ir/ops.ts';
import { isPowerOfTwo, widenedFrom } from '../ir/rules.ts';

/** Spells out the JavaScript operations that no target has, in ones that all have. */
export function lowerOperations(fn: IrFunction): void {
  rewrite(fn, (instr, b) => {
    const [x, y] = instr.args as [Value, Value];
    switch (instr.op) {
      case 'toint32':
        return toInt32(b, x);
      case 'round': {
        const up = b.op('ceil', x);
        return b.op('select', b.op('lt', x, b.op('sub', up, b.like(x, 0.5))), b.op('sub', up, b.like(x, 1)), up);
      }
      case 'div':
        return isPowerOfTwo(constantOf(y)) ? b.op('mul', x, b.like(x, 1 / constantOf(y)!)) : undefined;
      case 'select': {
        const [condition, a, c] = instr.args as [Value, Value, Value];
        if (
          condition.op !== 'lt' ||
          instr.type === 'bool' ||
          !condition.args.includes(a) ||
          !condition.args.includes(c)
        )
          return undefined;
        const picksLess = condition.args[0] === a;
        return b.op(instr.type === 'i32' ? (picksLess ? 'min' : 'max') : picksLess ? 'lesser' : 'greater', a, c);
      }
      case 'assert':
      case 'check':
        // A conversion that only an error message needs would widen the whole loop.
        instr.args = instr.args.map((arg) => widenedFrom(arg, 'i32') ?? widenedFrom(arg, 'f32') ?? arg);
        return undefined;
      default:
        return undefined;
    }
  });
}

/** Takes away the nearest multiple of 2^32, which is exact. What is left is an int32, or 2^31, or NaN. */
function toInt32(b: Builder, x: Value): Value {
  const whole = b.op('trunc', x);
  const turns = b.op('nearest', b.op('mul', whole, b.like(x, 2 ** -32)));
  const rest = b.op('sub', whole, b.op('mul', turns, b.like(x, 2 ** 32)));
  const outside = b.op('select', b.op('eq', rest, rest), b.like(x, -(2 ** 31)), b.like(x, 0));
  return b.op('truncate', b.op('select', b.op('lt', rest, b.like(x, 2 ** 31)), rest, outside));
}

/** Rounds by adding and taking away the least number that has no fraction, for targets with no instruction to do it. */
export function lowerRounding(fn: IrFunction): void {
  rewrite(fn, ({ op, args }, b) => {
    if (!isRounding(op)) return undefined;
    const x = args[0]!;
    const [size, one, whole] = [b.op('abs', x), b.like(x, 1), b.like(x, x.type === 'f32' ? 2 ** 23 : 2 ** 52)];
    const nearest = b.op('sub', b.op('add', size, whole), whole);
    const negative = b.op('lt', x, b.like(x, 0));
    const down = b.op('select', b.op('lt', size, nearest), b.op('sub', nearest, one), nearest);
    const up = b.op('select', b.op('lt', nearest, size), b.op('add', nearest, one), nearest);
    const [above, below] =
      op === 'nearest' ? [nearest, nearest] : [op === 'ceil' ? up : down, op === 'floor' ? up : down];
    const signed = b.op('select', negative, b.op('neg', below), above);
    // Zeros, NaN and large numbers are whole already.
    return b.op('select', b.op('and', b.op('lt', b.like(x, 0), size), b.op('lt', size, whole)), signed, x);
  });
}
