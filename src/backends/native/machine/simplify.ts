/** The algebra that widening leaves undone. It runs on each node as it is made. */
import { ELEMENT_BYTES, factsOf, isMask, isPureOp, type Kind } from '../gang.ts';
import { divideSigned, divideUnsigned } from './division.ts';
import { type Bounds, constant, exactLog2, type Node, type NodeKind, type NodeOp, UNBOUNDED, within } from './graph.ts';

/** Makes a simplified node. Numbers are constants of the same kind. */
export type Make = (op: NodeOp, ...args: (Node | number)[]) => Node;

type Rewrite = (make: Make, a: Node, b: Node, c: Node) => Node | false | undefined;
type Rewrites = Partial<Record<NodeOp, Rewrite>>;

const unlessZero: Rewrite = (_, a, b) => b.constant === 0 && a;

/** The copies of an unrolled loop each add 1 to its counter. */
const addedConstants = (make: Make, { op, kind, args }: Node, { constant: second }: Node): Node | false => {
  const first = op === 'add' && kind === 'i32' ? args[1]!.constant : undefined;
  return first !== undefined && second !== undefined && make('add', args[0]!, first + second);
};

// biome-ignore format: one rule a line
const INTEGERS: Rewrites = {
  add: (make, a, b) => (b.constant === 0 ? a : addedConstants(make, a, b)),
  sub: (make, a, b) => b.constant !== undefined && make('add', a, -b.constant),
  mul: (make, a, b) => (b.constant === 0 ? b : exactLog2(b.constant) !== undefined && make('shl', a, exactLog2(b.constant)!)),
  and: (_, a, b) => (b.constant === 0 ? b : b.constant === -1 && a),
  or: unlessZero,
  xor: unlessZero,
  shl: unlessZero,
  shr: unlessZero,
  sar: unlessZero,
  abs: (_, a) => a.bounds[0] >= 0 && a,
  accumulator: (make, a) => make('and', a, 31),
  quot: (make, a, b) => (a.bounds[0] >= 0 ? divideUnsigned : divideSigned)(make, a, b.constant!),
  quotu: (make, a, b) => divideUnsigned(make, a, b.constant! >>> 0),
  rem: (make, a, b) => (a.bounds[0] >= 0 ? make('remu', a, b) : make('sub', a, make('mul', make('quot', a, b), b))),
  remu: (make, a, b) => (exactLog2(b.constant! >>> 0) === undefined ? make('sub', a, make('mul', make('quotu', a, b), b)) : make('and', a, b.constant! - 1)),
};

// biome-ignore format: one rule a line
const TRUTHS: Rewrites = {
  and: (_, a, b) => (b.constant === 0 ? b : (b.constant === 1 || a === b) && a),
  or: (make, a, b) => (a.op === 'not' && b.op === 'not' ? make('not', make('and', a.args[0]!, b.args[0]!)) : b.constant === 1 ? b : (b.constant === 0 || a === b) && a),
  any: (make, a) => a.op === 'not' && make('not', make('all', a.args[0]!)),
  all: (make, a) => a.op === 'not' && make('not', make('any', a.args[0]!)),
  andnot: (make, a, b) => (b.constant === 0 ? a : a.constant === 1 && make('not', b)),
  not: (_, a) => (a.op === 'not' ? a.args[0] : a.constant !== undefined && constant(a.kind, 1 - a.constant)),
};

// biome-ignore format: one rule a line
const FLOATS: Rewrites = {
  mul: (make, a, b) => b.constant === 2 && make('add', a, a),
  // The reciprocal is exact, in either precision.
  div: (make, a, b) => Math.abs(exactLog2(b.constant) ?? Infinity) < 126 && make('mul', a, 1 / b.constant!),
};

/** A simpler node with the value of `node`, if there is one. Otherwise a constant operand may have moved to the right. */
export function simplify(node: Node, make: Make): Node | undefined {
  const { op, kind, args } = node;
  if (isPureOp(op) && factsOf(op).commutes && args[0]!.op === 'constant') args.reverse();
  const [a, b, c] = args as [Node, Node, Node];
  if (op === 'copy') return a;
  if (op === 'select') return b === c || a.constant === 1 ? b : a.constant === 0 ? c : undefined;
  if (op === 'splat' && a.constant !== undefined) return constant(kind, a.constant);
  return folded(node) ?? (rewritesFor(kind)[op]?.(make, a, b, c) || undefined);
}

function rewritesFor(kind: NodeKind): Rewrites {
  if (kind === 'i32' || kind === 'i32x' || kind === 'i16x') return INTEGERS;
  return kind === 'bool' || isMask(kind as Kind) ? TRUTHS : FLOATS;
}

function folded({ op, kind, args }: Node): Node | undefined {
  const isKnown = (arg: Node): boolean => arg.constant !== undefined && (arg.kind === 'i32' || arg.kind === 'bool');
  if (!isPureOp(op) || (kind !== 'i32' && kind !== 'bool') || !args.every(isKnown)) return undefined;
  const [a = 0, b = 0] = args.map((arg) => arg.constant);
  const value = factsOf(op).fold?.(a, b, 0, 'i32');
  return value === undefined ? undefined : constant(kind, value);
}

/** What one node shows of its lanes. Narrow and positive integers have cheaper instructions. */
export function boundsOf({ op, kind, args, element }: Node): Bounds {
  if (kind !== 'i32' && kind !== 'i32x') return UNBOUNDED;
  const [a, b] = [args[0]?.bounds ?? UNBOUNDED, args[1]?.bounds ?? UNBOUNDED];
  const exact = (...bounds: Bounds): Bounds => (within(bounds, UNBOUNDED) ? bounds : UNBOUNDED);
  const count = args[1]?.constant;
  if (op === 'load') {
    const values = 256 ** ELEMENT_BYTES[element!];
    return element![0] === 'u' ? exact(0, values - 1) : exact(-values / 2, values / 2 - 1);
  }
  if (op === 'splat') return a;
  if (op === 'add') return exact(a[0] + b[0], a[1] + b[1]);
  if (op === 'sub') return exact(a[0] - b[1], a[1] - b[0]);
  if (op === 'and' && b[0] >= 0) return [0, b[1]];
  if (op === 'shr' && count) return [0, -1 >>> count];
  if (op === 'sar' && count) return [a[0] >> count, a[1] >> count];
  return op === 'ctz' || op === 'clz' || op === 'popcount' ? [0, 32] : UNBOUNDED;
}
