/** Gang code in SSA form: what a target's rules match on. */
import type { Element, Expression, Kind } from '../gang.ts';
import type { Block } from './flow.ts';

export type NodeKind = Kind | 'address' | 'void';

/**
 * Gang code's operations keep their meaning, except that accesses take the address of their memory first.
 * `copy`, `accumulator` and the divisions of integers do not occur.
 */
export type NodeOp =
  | Expression['op']
  | 'store'
  | 'prefetch'
  | 'scatter'
  /** These three stand in no block. A `local` is the address of stack memory, `offset` bytes into that of all locals. */
  | 'constant'
  | 'local'
  /** What a rule has computed and passes to another. */
  | 'given'
  | 'phi'
  /** The `offset`th argument of the entry: the block, the first unit, or the end. A callee has those of `call`. */
  | 'argument'
  /** From a whole double: all of it, and its low 32 bits. */
  | 'toaddress'
  | 'wrap'
  /** The high word of a signed product with a constant. */
  | 'mulhs'
  /** `[block]`: polls, and gives whether to stop. Every register keeps its value. */
  | 'stops'
  /** `[block, local]`: runs the `offset`th callee, whose two arguments these are. */
  | 'call'
  /** These two end a block. `exit` returns its constant operand. */
  | 'branch'
  | 'exit';

export type Bounds = readonly [low: number, high: number];

export const UNBOUNDED: Bounds = [-(2 ** 31), 2 ** 31 - 1];

export class Node {
  readonly op: NodeOp;
  readonly kind: NodeKind;
  readonly args: Node[];
  block: Block | undefined = undefined;
  /** How many operands of live nodes it is. */
  uses = 0;
  /** Of a `constant`: one number for every lane, or one for each. */
  literal: number | readonly number[] | undefined = undefined;
  half: 0 | 1 | undefined = undefined;
  /** Those that a `shuffle` picks, or the one of a `lane`. */
  lanes: readonly number[] | undefined = undefined;
  /** An access touches `element`s, from `scale * (index + offset)` bytes into its memory. */
  element: Element | undefined = undefined;
  scale = 1;
  offset = 0;
  /** Of the lanes of an `i32` or `i32x`. */
  bounds = UNBOUNDED;

  constructor(op: NodeOp, kind: NodeKind, args: Node[] = []) {
    this.op = op;
    this.kind = kind;
    this.args = args;
  }

  /** The number in every lane, if it is known. */
  get constant(): number | undefined {
    return typeof this.literal === 'number' ? this.literal : undefined;
  }

  get hasEffect(): boolean {
    return this.kind === 'void' || this.op === 'stops';
  }
}

export interface Graph {
  readonly blocks: readonly Block[];
  /** The live nodes of each block: phis first, then the others in order. A block without `branch` or `exit` jumps. */
  readonly nodes: ReadonlyMap<Block, readonly Node[]>;
  readonly localBytes: number;
}

/** Of the frame, of each local array in it, and of the constant pool. */
export const ALIGNMENT = 64;

export function alignUp(bytes: number, alignment: number): number {
  return Math.ceil(bytes / alignment) * alignment;
}

export function constant(kind: NodeKind, literal: number | readonly number[]): Node {
  const node = new Node('constant', kind);
  const isInteger = kind === 'i32' || kind === 'i32x';
  node.literal = isInteger && typeof literal === 'number' ? literal | 0 : literal;
  if (isInteger && node.constant !== undefined) node.bounds = [node.constant, node.constant];
  return node;
}

export function within([low, high]: Bounds, [least, greatest]: Bounds): boolean {
  return low >= least && high <= greatest;
}

/** The `k` for which `value` is `2 ** k`. */
export function exactLog2(value: number | undefined): number | undefined {
  const log = Math.round(Math.log2(value ?? Number.NaN));
  return Number.isFinite(log) && 2 ** log === value ? log : undefined;
}
