import type { AnyFunction } from '../../diagnostics/location.ts';
import type { MathFunction } from '../math/library.ts';
import type { Term } from '../symbolic/terms.ts';
import type { PureOp } from './ops.ts';

export type Type = 'bool' | 'i32' | 'f32' | 'f64';

/** What an array holds. Elements of 32 bits or fewer load as `i32`, except `f32`. */
export type Element = 'i8' | 'u8' | 'i16' | 'u16' | 'i32' | 'u32' | 'f32' | 'f64';

export const ELEMENT_BYTES: Record<Element, number> = { i8: 1, u8: 1, i16: 2, u16: 2, i32: 4, u32: 4, f32: 4, f64: 8 };

export function elementType(element: Element): Type {
  return element === 'f32' || element === 'f64' ? element : 'i32';
}

export function isFloat(type: Type | 'void'): type is 'f32' | 'f64' {
  return type === 'f32' || type === 'f64';
}

/** An offset into a function's text, and the call that inlined that function. */
export interface Loc {
  readonly fn: AnyFunction | undefined;
  readonly offset: number;
  readonly inlinedAt?: Loc | undefined;
  /** The code is the math library's, and the place is that of the user's call. */
  readonly inLibrary?: true;
}

export const NOWHERE: Loc = { fn: undefined, offset: 0 };

export type ArrayId = number & { readonly brand: 'array' };

/** Memory that a loop reads or writes. */
export interface ArrayRef {
  readonly id: ArrayId;
  /** The user's name for it. */
  readonly name: string;
  readonly element: Element;
  readonly length: Term;
  /** A local array lives on the stack, from its `fill` to the end of that iteration. */
  readonly local: boolean;
  /** Arrays of different classes share no memory. */
  aliasClass: number;
}

/** An index into the table of errors that a loop can raise. */
export type FaultId = number & { readonly brand: 'fault' };

export type Combine = 'add' | 'mul' | 'and' | 'or' | 'xor' | 'min' | 'max';

/** How the partial values of a loop-carried variable are put together. */
export type Reduction =
  | {
      readonly kind: 'fold';
      readonly combine: Combine;
      /** Marks 32-bit integer arithmetic, and tells how its result is read. */
      readonly wrap?: 'signed' | 'unsigned' | undefined;
      /** The grouping shows in the result, so it has to be the documented one. */
      readonly rounds?: boolean | undefined;
      /** Where the value before the loop must survive unconverted if nothing is added: the group of its stamp. */
      readonly group?: number | undefined;
    }
  /** The variable that `if (v < best) best = v` keeps. It decides which part's `group` wins. */
  | { readonly kind: 'best'; readonly group: number; readonly least: boolean; readonly strict: boolean }
  /** The iteration that last assigned `group`, or -1. Without a `best` in the group, the latest part wins. */
  | { readonly kind: 'stamp'; readonly group: number }
  /** A variable that is assigned together with the rest of `group`. */
  | { readonly kind: 'payload'; readonly group: number };

interface Common {
  readonly id: number;
  readonly loc: Loc;
  args: Value[];
  block: Block;
}

interface Typed extends Common {
  readonly type: Type;
}

interface Effect extends Common {
  readonly type: 'void';
}

interface Access {
  readonly array: ArrayRef;
  /** The largest index that it can see, where range analysis found one. */
  reach?: Term | undefined;
}

/** Constants and parameters stand in no block's list, and are available everywhere. A `bool` is 0 or 1. */
export type Constant = Typed & { readonly op: 'const'; readonly value: number };
/** A number that is fixed for a run of the function, somewhere from `low` to `high`. */
export type Param = Typed & {
  readonly op: 'param';
  readonly name: string;
  readonly source: Term | 'first' | 'last';
  readonly low: Term;
  readonly high: Term;
  readonly integer: boolean;
};
/** `args[k]` arrives from `block.preds[k]`. */
export type Phi = Typed & { readonly op: 'phi'; name?: string | undefined; reduction?: Reduction | undefined };
export type Pure = Typed & { readonly op: PureOp };
export type MathCall = Typed & { readonly op: 'math'; readonly fn: MathFunction };
/** `array[index]`. It is in bounds on every trip of the loop whose header is `safeIn`, whichever way the trip goes. */
export type Load = Typed & Access & { readonly op: 'load'; safeIn?: Block | undefined };
/** The 32 strands of a sum or product, folded by halves. */
export type Total = Typed & Access & { readonly op: 'total'; readonly combine: Combine };
/** `array[index] = value` */
export type Store = Effect & Access & { readonly op: 'store' };
/** `array[index] = combine(array[index], value)`, on a cell that iterations share. */
export type Update = Effect & Access & { readonly op: 'update'; readonly combine: Combine };
/** Starts the life of a local array, with every element set to its argument. */
export type Fill = Effect & Access & { readonly op: 'fill' };
/** Raises `fault` unless `index` is a whole number from 0 to below `length`. */
export type Check = Effect & { readonly op: 'check'; readonly fault: FaultId };
/** Raises `fault` unless its first argument holds. The others are reported with the fault. */
export type Assert = Effect & { readonly op: 'assert'; readonly fault: FaultId };

export type Value = Constant | Param | Phi | Pure | MathCall | Load | Total;
export type Instr = Pure | MathCall | Load | Total | Store | Update | Fill | Check | Assert;
export type MemoryInstr = Load | Total | Store | Update | Fill;

/** A branch goes to `targets[0]` when `args[0]` holds. */
export type Terminator = { readonly loc: Loc; args: Value[]; targets: Block[] } & (
  | { readonly op: 'jump' | 'branch' | 'return' }
  | { readonly op: 'fail'; readonly fault: FaultId }
);

/**
 * Marks the header of a loop `for (k = init; k < limit; k++)`. The header holds that test and no other effect.
 * - `parallel`: the user wrote `parallel`, and its iterations are independent.
 * - `ordered`: the user wrote `parallel`, but it has to run in order.
 * - `independent`: an ordinary loop that analysis proved safe to run on lanes.
 */
export interface LoopMark {
  kind: 'parallel' | 'ordered' | 'independent';
  readonly loc: Loc;
  /** A bound on the iterations of one run of the loop, where it is tighter than the counter's range. */
  maxTrips?: Term | undefined;
  /** Set on an outlined loop whose `maxTrips` leaves room for joined blocks. */
  joinsBlocks?: boolean | undefined;
  /** Set on a loop that holds the strands of a sum. No loop around it can take the lanes. */
  hasStrands?: boolean | undefined;
}

export interface Block {
  readonly id: number;
  preds: Block[];
  phis: Phi[];
  instrs: Instr[];
  end: Terminator;
  mark?: LoopMark | undefined;
  /** On a loop's header, a bound on its trips, where range analysis found one. */
  trips?: Term | undefined;
  /** On a loop's header: few launches get here, so its code should be small and out of the way. */
  rare?: boolean | undefined;
  /** On a counted loop's header: it is only entered for so few trips that it need not be stoppable. */
  brief?: boolean | undefined;
}

/** One parallel loop, outlined: it runs the iterations from `first` to below `last`, and returns its reductions. */
export class IrFunction {
  readonly entry: Block;
  /** In reverse postorder, once `orderBlocks` has run. */
  blocks: Block[] = [];
  #ids = 0;
  readonly #constants = new Map<string, Constant>();

  constructor() {
    this.entry = this.addBlock();
  }

  nextId(): number {
    return this.#ids++;
  }

  addBlock(): Block {
    const end: Terminator = { op: 'return', args: [], targets: [], loc: NOWHERE };
    const block: Block = { id: this.nextId(), preds: [], phis: [], instrs: [], end };
    this.blocks.push(block);
    return block;
  }

  addPhi(block: Block, type: Type, args: Value[], loc: Loc): Phi {
    const phi: Phi = { id: this.nextId(), op: 'phi', type, args, block, loc };
    block.phis.push(phi);
    return phi;
  }

  /** Equal constants are one object. */
  constant(type: Type, number: number): Constant {
    const value = roundToType(type, number);
    const key = `${type} ${Object.is(value, -0) ? '-0' : value}`;
    let constant = this.#constants.get(key);
    if (!constant) {
      constant = { id: this.nextId(), op: 'const', type, value, args: [], block: this.entry, loc: NOWHERE };
      this.#constants.set(key, constant);
    }
    return constant;
  }

  param(type: Type, fields: Pick<Param, 'name' | 'source' | 'low' | 'high' | 'integer'>): Param {
    return { id: this.nextId(), op: 'param', type, args: [], block: this.entry, loc: NOWHERE, ...fields };
  }
}

export function roundToType(type: Type, value: number): number {
  return type === 'f64' ? value : type === 'f32' ? Math.fround(value) : value | 0;
}

export function isMemory(node: Instr | Value): node is MemoryInstr {
  return 'array' in node;
}

export function writesMemory(instr: Instr): instr is Store | Update | Fill {
  return instr.op === 'store' || instr.op === 'update' || instr.op === 'fill';
}

/** True for an instruction that may run where the program did not ask for it. */
export function isPure(instr: Instr): instr is Pure | MathCall {
  return instr.type !== 'void' && !isMemory(instr);
}

export function constantOf(value: Value | undefined): number | undefined {
  return value?.op === 'const' ? value.value : undefined;
}
