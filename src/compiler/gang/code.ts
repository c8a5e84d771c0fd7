import type { ArrayRef, Element, FaultId, Param, Type } from '../ir/ir.ts';
import type { PureOp } from '../ir/ops.ts';

/**
 * Gang code: structured statements on variables that each fit one register. No branch in it diverges, and every
 * operation is one that the target's facts allow, so a printer only has to name instructions.
 *
 * A register holds `N = registerBytes / 4` lanes of `i32x` or `f32x`, `N / 2` of `f64x`, or `2 * N` of `i16x`. The
 * masks have as many lanes as the values that they select between.
 */
export type VectorKind = 'i16x' | 'i32x' | 'f32x' | 'f64x' | MaskKind;
export type MaskKind = 'm16' | 'm32' | 'm64';
export type Kind = Type | VectorKind;

export interface Variable {
  readonly id: number;
  readonly kind: Kind;
}

/** One number for every lane, or a number for each. A `bool` and a mask's lanes are 0 or 1. */
export interface Literal {
  readonly kind: Kind;
  readonly value: number | readonly number[];
}

export type Operand = Variable | Literal;

/** An array that the launch supplies, `length` elements on the stack, or as many that it supplies for each thread. */
export type Memory = { readonly id: number; readonly element: Element } & (
  | { readonly array: ArrayRef }
  | { readonly length: number }
  | { readonly array: ArrayRef; readonly length: number; readonly copies: number }
);

/**
 * The IR's operations keep their meaning, lane by lane, with operands of one kind. Beyond that:
 * - a shift of a vector may have a scalar count, and `quot`, `rem`, `quotu` and `remu` have a literal divisor;
 * - `select` takes the mask that suits its values, or a `bool` that picks a whole register;
 * - `convert` and `convertu` to a kind with fewer lanes read one `half` of their operand;
 * - `convert` and `truncate` to a kind with more lanes take two operands, the low half first;
 * - `i16x` and `m16` occur only on targets with `int16Lanes`, in arithmetic, comparisons, shuffles and unmasked
 *   accesses.
 * `round` and `toint32` do not occur. `bits`, `frombits`, `highword`, `lowword` and `fromwords` occur on scalars only.
 */
export type Operation =
  | PureOp
  | 'copy'
  /** A scalar in every lane. A `bool` gives a mask. */
  | 'splat'
  /** A register from one scalar for each lane. */
  | 'vector'
  /** The same bits, among the kinds that are not masks. */
  | 'bitcast'
  /** `a & ~b`, on masks. */
  | 'andnot'
  /** From a mask: to a `bool`, to a `bool`, and to an `i32` with a bit for each lane. */
  | 'any'
  | 'all'
  | 'bitmask'
  /** The trailing zeros of a scalar that is not 0. */
  | 'ctz'
  /** `[values, indices]`, on targets that `permute`: lane `k` is lane `indices[k]`, or any if there is none. */
  | 'permute'
  /** From two `i16x` to an `i32x` whose lanes add up to the sum of all their products. */
  | 'dot'
  | ByteOperation;

/**
 * These take each `i32x` as unsigned bytes. The first two wrap, the next two saturate, `average8` rounds up, and `eq8`
 * gives 0 or 255.
 * - `distance8` gives words that add up to the sum of all the absolute differences.
 * - `dot8`, on targets that `multipliesBytes`, does so for their products. It takes those of its second operand as signed.
 * - `popcount8` has one operand.
 * - `lookup8` takes `[table, indices]`, on targets that `shufflesBytes`. Each 16 bytes of indices pick from the same 16
 *   of the table, and a larger index gives 0.
 */
export type ByteOperation =
  `${'add' | 'sub' | 'addsat' | 'subsat' | 'min' | 'max' | 'average' | 'eq' | 'distance' | 'dot' | 'popcount' | 'lookup'}8`;

/**
 * A place in memory, with the index that is the first operand: an `i32` or a whole `f64`. The element meant is
 * `index + offset`; the index alone may be a little below 0, and so may the sum where a mask idles the first lanes.
 */
export interface Place {
  readonly memory: Memory;
  readonly offset: number;
  /** The bytes from that element on are taken as elements of this type. */
  readonly as?: Element | undefined;
}

export type Expression = { readonly args: readonly Operand[] } & (
  | { readonly op: Operation; readonly half?: 0 | 1 | undefined }
  | { readonly op: 'lane'; readonly lane: number }
  /** Lane `k` is lane `lanes[k]` of the two operands laid end to end. */
  | { readonly op: 'shuffle'; readonly lanes: readonly number[] }
  /** `[index, mask?]`: one element, or consecutive ones at any alignment, extended to the result's lanes. */
  | ({ readonly op: 'load' } & Place)
  /** `[indices, mask?]`: 4 or 8 bytes at each element. Doubles use one `half` of the indices. */
  | { readonly op: 'gather'; readonly memory: Memory; readonly half?: 0 | 1 | undefined }
  /** `[index]`: how many elements lie between there and the next address that is a multiple of a register's size. */
  | { readonly op: 'misalignment'; readonly memory: Memory }
);

export interface Label {
  readonly id: number;
}

export type Statement =
  | { readonly op: 'set'; readonly to: Variable; readonly value: Expression }
  /** `[index, value, mask?]`, the reverse of `load`. Narrow elements take the low bits. */
  | ({ readonly op: 'store'; readonly args: readonly Operand[] } & Place)
  /** `[index]`, on targets that have `prefetchBytes`. The place need not exist. */
  | ({ readonly op: 'prefetch'; readonly args: readonly Operand[] } & Place)
  /** `[indices, value, mask?]`, the reverse of `gather`, from the first lane to the last. */
  | {
      readonly op: 'scatter';
      readonly memory: Memory;
      readonly args: readonly Operand[];
      readonly half?: 0 | 1 | undefined;
    }
  | {
      readonly op: 'if';
      readonly test: Operand;
      readonly rare: boolean;
      readonly yes: Statement[];
      readonly no: Statement[];
    }
  /** As in Wasm: `goto` leaves a `block` or restarts a `loop`, and the end of either body leaves it. */
  | { readonly op: 'block' | 'loop'; readonly label: Label; readonly body: Statement[] }
  | { readonly op: 'goto'; readonly label: Label }
  /** Runs one of the loop's `callees`, which reads its arguments from `memory` and leaves its result there. */
  | { readonly op: 'call'; readonly callee: number; readonly memory: Memory }
  /** Writes a fault and its `f64` values into the arguments block. A later report replaces it. */
  | { readonly op: 'report'; readonly fault: FaultId; readonly args: readonly Operand[] }
  /** Ends the run with the status of a fault. */
  | { readonly op: 'fail' }
  /** Takes `cost`, an `i32`, from the fuel. When none is left, refills it with `FUEL` and asks whether to stop. */
  | { readonly op: 'poll'; readonly cost: Operand }
  /** Ends the run with its `f64` results. */
  | { readonly op: 'return'; readonly args: readonly Operand[] };

/** The loop trips between two polls. */
export const FUEL = 2 ** 22;

export interface GangFunction {
  /** Every variable starts as zero, except those of `params`. */
  readonly variables: readonly Variable[];
  /** Each arrives as a double. An `i32` takes the low 32 bits of that whole number; a `bool` tests it against 0. */
  readonly params: ReadonlyMap<Variable, Param['source']>;
  readonly memories: readonly Memory[];
  readonly body: readonly Statement[];
  readonly results: number;
  /** The most values that one `report` has. */
  readonly faultValues: number;
  readonly callees: readonly GangCallee[];
}

/** It has no results, faults, polls or calls. Its parameters and arrays are in the block of the loop. */
export interface GangCallee extends GangFunction {
  readonly name: string;
  /** The one of its memories that is the caller's. */
  readonly exchange: Memory;
}

export function isLiteral(operand: Operand): operand is Literal {
  return 'value' in operand;
}

export function isMask(kind: Kind): kind is MaskKind {
  return kind === 'm16' || kind === 'm32' || kind === 'm64';
}

export function isVector(kind: Kind): kind is VectorKind {
  return isMask(kind) || kind.endsWith('x');
}
