import type { AnyFunction } from '../../base/diagnostics/location.ts';
import { remembered } from '../../base/remembered.ts';
import type { Element } from '../../base/typed-arrays.ts';
import type { MathFunction } from '../math/library.ts';
import type { SymExpr } from '../symbolic/expressions.ts';
import type { PureOp } from './ops.ts';

export type Type = 'bool' | 'i32' | 'f32' | 'f64';

export type { Element };

export const ELEMENT_BYTES: Record<Element, number> = { i8: 1, u8: 1, i16: 2, u16: 2, i32: 4, u32: 4, f32: 4, f64: 8 };

/** Elements of 32 bits or fewer load as `i32`, except `f32`. */
export function elementType(element: Element): Type {
  return element === 'f32' || element === 'f64' ? element : 'i32';
}

export function isFloat(type: Type | 'void'): type is 'f32' | 'f64' {
  return type === 'f32' || type === 'f64';
}

/** An offset into a function's text, and the call that inlined that function. */
export interface Loc {
  readonly fn: AnyFunction | undefined;
  /** The id of the path at which a launch finds its own `fn`, whose equal text may stand in another file. */
  readonly path?: number | undefined;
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
  readonly length: SymExpr;
  /** A local array lives from its `fill` to the end of that iteration. */
  readonly local: boolean;
  /** Set on a local array that another function reads. */
  escapes?: true;
  /** Set on a local array that a launch reads after the loop. Each lane's copy lasts from one iteration to its next. */
  isKept?: true;
  /** Arrays of different classes share no memory. */
  aliasClass: number;
  /** Set on the array that holds the typed rows of a table. */
  rows?: RowLayout | undefined;
  /** Those rows may be used in place, so the memory between them must not be read, and `length` means nothing. */
  hasGaps?: true;
  /** Set on a table in which neighbouring trips mostly read the same element. */
  isStepwise?: true;
}

/** Row `k` begins at index `starts[k]`. */
export interface RowLayout {
  readonly starts: ArrayRef;
  /** Missing if every row is the longest. */
  readonly lengths: ArrayRef | undefined;
  readonly longest: SymExpr;
  /** Set if no element belongs to two rows. */
  readonly areDisjoint?: boolean;
}

/** An index into the table of errors that a loop can raise. */
export type FaultId = number & { readonly brand: 'fault' };

/** No error: the strip that is being inspected starts again, with its loop's `gaveUp` set. */
export const GIVE_UP = -1 as FaultId;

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
      /**
       * Where the value before the loop must survive unconverted if nothing is added: the group of its last-write
       * index.
       */
      readonly group?: number | undefined;
      /** Across ranks, the name of the BigInt of which it is a part. */
      readonly partOf?: string | undefined;
    }
  /** The variable that `if (v < best) best = v` keeps. It decides which part's `group` wins. */
  | {
      readonly kind: 'best';
      readonly group: number;
      readonly least: boolean;
      readonly strict: boolean;
      /** A BigInt has one for each word, counted from the most significant. Later ones only break ties. */
      readonly word?: number | undefined;
      readonly isUnsigned?: boolean | undefined;
      /** It takes a NaN, which then loses to any value. See `restartSearches`. */
      readonly restarts?: boolean | undefined;
    }
  /** The iteration that last assigned `group`, or -1. Without a `best` in the group, the latest part wins. */
  | { readonly kind: 'last-write'; readonly group: number }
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
  reach?: SymExpr | undefined;
}

/** Constants and parameters stand in no block's list, and are available everywhere. A `bool` is 0 or 1. */
export type Constant = Typed & { readonly op: 'const'; readonly value: number };
/** A number that is fixed for a run of the function, somewhere from `low` to `high`. */
export type Param = Typed & {
  readonly op: 'param';
  readonly name: string;
  readonly source: SymExpr | 'first' | 'last' | 'phase';
  readonly low: SymExpr;
  readonly high: SymExpr;
  readonly integer: boolean;
};
/** `args[k]` arrives from `block.preds[k]`. */
export type Phi = Typed & {
  readonly op: 'phi';
  name?: string | undefined;
  reduction?: Reduction | undefined;
  /** It keeps the running value of a reduction in JavaScript's order, for the way to a `throw`. */
  isShadow?: boolean | undefined;
  /** It tells whether the trip before came to a `leave`. If so, the loop ends before this trip has any effect. */
  isExitFlag?: boolean | undefined;
  /** It holds some of the bits of a BigInt. */
  isBigIntPart?: boolean | undefined;
};
export type Pure = Typed & { readonly op: PureOp };
/** One without a `callee` is replaced by the library's code. */
export type MathCall = Typed & {
  readonly op: 'math';
  readonly fn: MathFunction;
  callee?: Callee | undefined;
  /** Its argument is an angle that is not huge, wherever the program asks for the result. */
  isModerate?: boolean | undefined;
};
/** `array[index]`. It is in bounds on every trip of the loop whose header is `safeIn`, whichever way the trip goes. */
export type Load = Typed & Access & { readonly op: 'load'; safeIn?: Block | undefined };
/** The 32 partial accumulators of a sum or product, folded by halves. */
export type Total = Typed & Access & { readonly op: 'total'; readonly combine: Combine };
/** `array[index] = value`. Only the last trip of the loop whose header is `inLastTripOf` gets to it. */
export type Store = Effect & Access & { readonly op: 'store'; readonly inLastTripOf?: Block | undefined };
/** `array[index] = combine(array[index], value)`, on a cell that iterations share. */
export type Update = Effect & Access & { readonly op: 'update'; readonly combine: Combine };
/** Starts the life of a local array, with every element set to its argument, unless it `isBare`. */
export type Fill = Effect & Access & { readonly op: 'fill'; readonly isBare?: boolean | undefined };
/** Raises `fault` unless `index` is a whole number from 0 to below `length`. */
export type Check = Effect & { readonly op: 'check'; readonly fault: FaultId };
/** Raises `fault` unless its first argument holds. The others are reported with the fault. */
export type Assert = Effect & { readonly op: 'assert'; readonly fault: FaultId };
/** Does nothing. It shows that this trip of the marked loop around it is the last. */
export type Leave = Effect & { readonly op: 'leave' };

export type Value = Constant | Param | Phi | Pure | MathCall | Load | Total;
export type Instr = Pure | MathCall | Load | Total | Store | Update | Fill | Check | Assert | Leave;
export type MemoryInstr = Load | Total | Store | Update | Fill;

/** A branch goes to `targets[0]` when `args[0]` holds. Until `narrow`, further arguments say what else holds then. */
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
  /** The user wrote an ordinary loop. Nothing about it is refused, and under `exact` its sums keep JavaScript's order. */
  readonly isInferred?: boolean | undefined;
  /** A bound on the iterations of one run of the loop, where it is tighter than the counter's range. */
  maxTrips?: SymExpr | undefined;
  /** Roughly the trips that an outlined loop makes for each iteration of the launch, if it goes through blocks. */
  tripsPerIteration?: number | undefined;
  /** The fewest iterations of an outlined loop that are worth a call, if they work together: a power of two. */
  leastUnit?: number | undefined;
  /** Set on an outlined loop whose `maxTrips` leaves room for joined blocks. */
  joinsBlocks?: boolean | undefined;
  /** The arrays in which a conflict could be neither shown nor ruled out. `checkRaces` watches them. */
  suspects?: readonly ArrayRef[] | undefined;
  /** Set on a loop that is `ordered` because the way to a fault reads the variables that it carries. */
  showsVariables?: boolean | undefined;
  /** Set on a loop that can end early, where a gang can tell whether it does before it stores. */
  speculates?: boolean | undefined;
  /** Set on an outlined loop that may use lanes, but whose blocks have to run one after another. */
  blocksInOrder?: boolean | undefined;
  /** Set on a loop that holds the partial accumulators of a sum. No loop around it can take the lanes. */
  hasAccumulators?: boolean | undefined;
  /** Set on a loop whose lanes are the columns of a register tile. It keeps them, whatever the cost model says. */
  isTiled?: boolean | undefined;
  /** Set on a loop whose idle lanes take new iterations. */
  refills?: RefilledLoop | undefined;
}

/** The one loop inside it. */
export interface RefilledLoop {
  readonly variables: ReadonlyMap<Phi, { readonly buffer: ArrayRef; readonly isTally: boolean }>;
  /** For a whole gang, in additions. */
  readonly tripCost: number;
}

export interface Block {
  readonly id: number;
  preds: Block[];
  phis: Phi[];
  instrs: Instr[];
  end: Terminator;
  mark?: LoopMark | undefined;
  /** On a loop's header, a bound on its trips, where range analysis found one. */
  trips?: SymExpr | undefined;
  /** On the header of a loop that goes through one block of another's trips, and is never empty: the size of a whole block. */
  blockSize?: SymExpr | undefined;
  /** On a loop's header: few launches get here, so its code should be small and out of the way. */
  rare?: boolean | undefined;
  /** On a branch's target: few values go this way, but enough that a gang should not be abandoned for it. */
  unlikely?: boolean | undefined;
  /** On a branch's target: it starts the copy of a loop's body that takes the first and last trips. */
  isEdge?: boolean | undefined;
  /** On a counted loop's header: it is only entered for so few trips that it need not be stoppable. */
  brief?: boolean | undefined;
  /** On a counted loop's header: the alias classes in which two iterations never touch one element. */
  apart?: ReadonlySet<number> | undefined;
  /** On the header of a loop inside one on lanes: each trip of a gang adds 1 to the element of this array. */
  countsTripsIn?: ArrayRef | undefined;
  /** On a loop's header: it runs the strips that have been given up, or that no stages would pay for. */
  isFallback?: boolean | undefined;
  /** On a loop's header: each trip runs up to `length` of the iterations that `trips` counts. */
  strip?: { readonly length: number; readonly gaveUp?: ArrayRef | undefined } | undefined;
}

/** One parallel loop, outlined: it runs the iterations from `first` to below `last`, and returns its reductions. */
export class IrFunction {
  readonly entry: Block;
  /** In reverse postorder, once `orderBlocks` has run. */
  blocks: Block[] = [];
  #ids = 0;
  readonly #constants = new Map<Type, Map<number | '-0', Constant>>();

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
    const ofType = remembered(this.#constants, type, () => new Map());
    const key = Object.is(value, -0) ? '-0' : value;
    let constant = ofType.get(key);
    if (!constant) {
      constant = { id: this.nextId(), op: 'const', type, args: [], block: this.entry, loc: NOWHERE, value };
      ofType.set(key, constant);
    }
    return constant;
  }

  param(type: Type, fields: Pick<Param, 'name' | 'source' | 'low' | 'high' | 'integer'>): Param {
    return { id: this.nextId(), op: 'param', type, args: [], block: this.entry, loc: NOWHERE, ...fields };
  }

  /** A whole number that the launch works out. */
  bound(type: Type, source: SymExpr): Constant | Param {
    if (source.op === 'const') return this.constant(type, source.sample);
    return this.param(type, { name: 'a bound', source, low: source, high: source, integer: true });
  }
}

/** A function that is compiled once for all its uses. It neither faults nor runs for long. */
export interface Callee {
  readonly name: string;
  /** One loop, with a trip for each lane. */
  readonly fn: IrFunction;
  /** Holds each lane's arguments, and then its result from element 0 on. */
  readonly exchange: ArrayRef;
  /** Where each argument's lanes start. A constant that the callee knows has no place. */
  readonly offsets: readonly (number | undefined)[];
}

export type Best = Extract<Reduction, { kind: 'best' }>;

/** The words of a group's best value with their places in `reductions`, the most significant first. */
export function bestsIn(reductions: readonly (Reduction | undefined)[], group: number): (Best & { place: number })[] {
  return reductions
    .flatMap((each, place) => (each?.kind === 'best' && each.group === group ? [{ ...each, place }] : []))
    .sort((a, b) => a.word! - b.word!);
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
