/** Chooses the instructions for each expression that touches no memory. */
import {
  type Expression,
  isMask,
  isVector,
  type Kind,
  type Operand,
  type Operation,
} from '../../../compiler/gang/code.ts';
import { apply, type Code, i32 } from './binary.ts';
import { INT16_INSTRUCTIONS, shuffleInt16 } from './int16.ts';
import { leadingZeros, productHigh, quotient, remainder, SHIFTS, shiftEachLane } from './integers.ts';
import { bitmask, fromLanes, laneOf, shuffle, splat } from './lanes.ts';
import { type Locals, lanesOf, uniformValue } from './locals.ts';
import type { Mnemonic } from './opcodes.ts';
import { isFloatInstruction, scalarOperation } from './scalars.ts';

type PureExpression = Exclude<Expression, { readonly op: 'load' | 'gather' | 'misalignment' }>;

// biome-ignore format: one family a line
const INTEGER_INSTRUCTIONS: Partial<Record<Operation, Mnemonic>> = {
  add: 'i32x4.add', sub: 'i32x4.sub', mul: 'i32x4.mul', neg: 'i32x4.neg', abs: 'i32x4.abs', min: 'i32x4.min_s', max: 'i32x4.max_s',
  and: 'v128.and', or: 'v128.or', xor: 'v128.xor', not: 'v128.not', andnot: 'v128.andnot',
  eq: 'i32x4.eq', ne: 'i32x4.ne', lt: 'i32x4.lt_s', le: 'i32x4.le_s', ltu: 'i32x4.lt_u',
  add8: 'i8x16.add', sub8: 'i8x16.sub', addsat8: 'i8x16.add_sat_u', subsat8: 'i8x16.sub_sat_u', min8: 'i8x16.min_u', max8: 'i8x16.max_u',
  average8: 'i8x16.avgr_u', eq8: 'i8x16.eq', lookup8: 'i8x16.swizzle', popcount8: 'i8x16.popcnt',
};

/** Added to a whole double of 32 bits, this leaves it in the low word. */
const INTEGER_SHIFTER = 2 ** 52 + 2 ** 51;

export function operation(locals: Locals, expression: PureExpression, to: Kind): Code {
  const { op, args } = expression;
  const from = args[0]!.kind;
  const code = args.map((arg) => locals.get(arg));
  switch (op) {
    case 'copy':
    case 'bitcast':
      return code;
    case 'splat':
      return splat(to, code);
    case 'vector':
      return fromLanes(to, code);
    case 'lane':
      return laneOf(from, code, expression.lane);
    case 'shuffle':
      if (to === 'i16x') return shuffleInt16(locals, expression.lanes, code[0]!, code[1]!);
      return shuffle(expression.lanes, code[0]!, code[1]);
    case 'select':
      return select(locals, args, code);
  }
  const chosen = !isVector(from)
    ? scalarOperation(op, from, to, code)
    : op === 'convert' || op === 'convertu' || op === 'truncate'
      ? convert(locals, op, from, to, code, expression.half)
      : from === 'f32x' || from === 'f64x'
        ? onFloats(op, from === 'f32x' ? 'f32x4' : 'f64x2', code)
        : onIntegers(locals, op, args, code);
  if (chosen === undefined) throw new Error(`Wasm has no '${op}' from ${from} to ${to}.`);
  return chosen;
}

function select(locals: Locals, args: readonly Operand[], code: readonly Code[]): Code {
  const [test, yes, no] = code as [Code, Code, Code];
  if (!isMask(args[0]!.kind)) return apply('select', yes, no, test);
  // On x86 a `bitselect` is three instructions.
  if (Object.is(uniformValue(args[2]!), 0)) return apply('v128.and', yes, test);
  if (Object.is(uniformValue(args[1]!), 0)) return apply('v128.andnot', no, test);
  const sum = args[1]!.kind === 'i32x' ? locals.usage.originOf(args[1]!) : undefined;
  if (sum?.op === 'add' && sum.args[0] === args[2]) {
    const step = sum.args[1]!;
    if (uniformValue(step) === 1) return apply('i32x4.sub', no, test);
    return apply('i32x4.add', no, apply('v128.and', locals.get(step), test));
  }
  return apply('v128.bitselect', yes, no, test);
}

function onFloats(op: Operation, shape: 'f32x4' | 'f64x2', code: readonly Code[]): Code | undefined {
  const [a, b] = code as [Code, Code];
  // Both give their first operand unless the second beats it.
  if (op === 'lesser') return apply(`${shape}.pmin`, b, a);
  if (op === 'greater') return apply(`${shape}.pmax`, b, a);
  if (isFloatInstruction(op)) return apply(`${shape}.${op}`, code);
  return op === 'and' || op === 'or' || op === 'xor' ? apply(`v128.${op}`, code) : undefined;
}

/** Within each lane. */
function sumOfBytes(bytes: Code): Code {
  return apply('i32x4.extadd_pairwise_i16x8_s', apply('i16x8.extadd_pairwise_i8x16_u', bytes));
}

function onIntegers(locals: Locals, op: Operation, args: readonly Operand[], code: readonly Code[]): Code | undefined {
  const [a, b] = code as [Code, Code];
  const { kind } = args[0]!;
  if (kind === 'i16x' && INT16_INSTRUCTIONS[op]) return apply(INT16_INSTRUCTIONS[op], code);
  const constant = args[1] && uniformValue(args[1]);
  switch (op) {
    case 'shl':
    case 'sar':
    case 'shr':
      if (constant !== undefined) return apply(`i32x4.${SHIFTS[op]}`, a, i32(constant));
      return isVector(args[1]!.kind) ? shiftEachLane(locals, op, a, b) : apply(`i32x4.${SHIFTS[op]}`, a, b);
    case 'mulhu':
      return productHigh(a, b, false);
    case 'quot':
    case 'quotu':
      return quotient(locals, a, constant! >>> 0, op === 'quot');
    case 'rem':
    case 'remu':
      return remainder(locals, a, constant! >>> 0, op === 'rem');
    case 'distance8':
      return sumOfBytes(
        constant === 0 ? a : apply('i8x16.sub', apply('i8x16.max_u', a, b), apply('i8x16.min_u', a, b)),
      );
    case 'popcount':
      return sumOfBytes(apply('i8x16.popcnt', a));
    case 'clz':
      return leadingZeros(locals, a);
    case 'accumulator':
      return apply('v128.and', a, locals.get({ kind, value: 31 }));
    case 'bitmask':
      return bitmask(kind, a);
    case 'any':
      return apply('i32.ne', bitmask(kind, a), i32(0));
    case 'all':
      return apply('i32.eq', bitmask(kind, a), i32(2 ** lanesOf(kind) - 1));
    default:
      return INTEGER_INSTRUCTIONS[op] && apply(INTEGER_INSTRUCTIONS[op], code);
  }
}

function convert(
  locals: Locals,
  op: 'convert' | 'convertu' | 'truncate',
  from: Kind,
  to: Kind,
  code: readonly Code[],
  half: 0 | 1 = 0,
): Code | undefined {
  const [low, high = low] = code as [Code, Code?];
  const sign = op === 'convertu' ? 'u' : 's';
  const chosenHalf = half === 0 ? low : shuffle([2, 3, 2, 3], low);
  const joined = (lanes: number[], narrow: (value: Code) => Code): Code => shuffle(lanes, narrow(low), narrow(high));
  switch (`${from} ${to}`) {
    case 'i16x i32x':
    case 'm16 m32':
      return apply(`i32x4.extend_${half === 0 ? 'low' : 'high'}_i16x8_${sign}`, low);
    case 'm32 m16':
      return apply('i16x8.narrow_i32x4_s', low, high);
    case 'i32x f32x':
      return apply(`f32x4.convert_i32x4_${sign}`, low);
    case 'i32x f64x':
      return apply(`f64x2.convert_low_i32x4_${sign}`, chosenHalf);
    case 'f32x f64x':
      return apply('f64x2.promote_low_f32x4', chosenHalf);
    case 'f32x i32x':
      return apply('i32x4.trunc_sat_f32x4_s', low);
    case 'f64x f32x':
      return joined([0, 1, 4, 5], (value) => apply('f32x4.demote_f64x2_zero', value));
    case 'f64x i32x': {
      // Half the instructions of a saturating conversion.
      const shifter = locals.get({ kind: 'f64x', value: INTEGER_SHIFTER });
      return joined([0, 2, 4, 6], (value) => apply('f64x2.add', apply('f64x2.trunc', value), shifter));
    }
    case 'm32 m64':
      return shuffle(half === 0 ? [0, 0, 1, 1] : [2, 2, 3, 3], low);
    case 'm64 m32':
      return shuffle([0, 2, 4, 6], low, high);
    default:
      return undefined;
  }
}
