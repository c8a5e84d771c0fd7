import type {
  DoWhileStatement,
  Expression,
  ForInStatement,
  ForOfStatement,
  ForStatement,
  Statement,
  WhileStatement,
} from 'acorn';
import { type Param, roundToType, type Value } from '../ir/ir.ts';
import { factsOf, isPureOp } from '../ir/ops.ts';
import type { Term } from '../symbolic/terms.ts';
import { elementAt, elementsOf, isArrayLike, lengthOf } from './arrays.ts';
import { RESTART } from './decisions.ts';
import { evaluate, test } from './expressions.ts';
import type { Edge } from './flow.ts';
import { isGenerator, runGenerator } from './generators.ts';
import { iterationOf, opened } from './iterables.ts';
import { nestedParallelLoop, parallelBounds } from './parallel-loop.ts';
import { keysOf } from './reflection.ts';
import { type LoopParts, rollLoop } from './rolled-loop.ts';
import { type Cell, outlineOf, Scope } from './scope.ts';
import { breakable, declare, execute } from './statements.ts';
import type { Target, Translator } from './translator.ts';
import { number, UNDEFINED, type Val } from './values.ts';
import { bindPattern, withDeclarations } from './variables.ts';

type LoopNode = ForStatement | ForOfStatement | ForInStatement | WhileStatement | DoWhileStatement;

/** Unrolling turns indices into constants, which lets small arrays dissolve. These keep the code from swelling. */
const MAX_UNROLLED_TRIPS = 32;
const MAX_UNROLLED_SIZE = 900;
const MAX_UNROLLED_EXITS = 4;
/** An inner loop this short gets a variant for its trip count. */
const MAX_PINNED_TRIPS = 16;

export function translateLoop(t: Translator, node: LoopNode, labels: readonly string[]): void {
  if (node.type === 'ForOfStatement') forOf(t, node, labels);
  else if (node.type === 'ForInStatement') {
    const keys = keysOf(t, evaluate(t, node.right), t.textOf(node.right), true);
    forEachOf(
      t,
      node,
      labels,
      keys.map((key) => t.literal(String(key))),
    );
  } else {
    const { init, update } = node.type === 'ForStatement' ? node : { init: null, update: null };
    withDeclarations(t, [init], () => {
      if (init?.type === 'VariableDeclaration') declare(t, init);
      else if (init) evaluate(t, init);
      const condition = (): [Edge[], Edge[]] => (node.test ? test(t, node.test) : [[t.flow.here], []]);
      const body = (): void => execute(t, node.body);
      const testsLast = node.type === 'DoWhileStatement';
      const parts: LoopParts = testsLast
        ? { node, body, testAfter: condition }
        : { node, test: condition, body, update: () => update && evaluate(t, update) };
      runLoop(t, labels, parts, testsLast ? undefined : node.test);
    });
  }
}

function runLoop(
  t: Translator,
  labels: readonly string[],
  parts: LoopParts,
  condition: Expression | Value | null | undefined,
): void {
  breakable(
    t,
    'loop',
    labels,
    (target) => (condition && isShort(t, parts, condition) && unroll(t, parts, target)) || rollLoop(t, parts, target),
  );
}

/** Whether the loop starts with a comparison of two constants that are close together. */
function isShort(t: Translator, { node }: LoopParts, condition: Expression | Value): boolean {
  let sides: Value[] = [];
  if ('op' in condition) sides = [t.b.f64(0), condition];
  else if (condition.type === 'BinaryExpression' && condition.left.type !== 'PrivateIdentifier') {
    const undo = t.flow.checkpoint();
    const operands = [condition.left, condition.right];
    t.flow.through([t.flow.here], () => {
      sides = operands
        .map((operand) => evaluate(t, operand))
        .flatMap((side) => (side.kind === 'number' ? [side.ir] : []));
    });
    undo();
  }
  if (sides.length < 2) return false;
  const [from, to] = sides.map((side) => sampleOf(side, new Set()));
  const distance = Math.abs(to! - from!);
  const worthPinning = distance <= MAX_PINNED_TRIPS && !outlineOf(node).hasLoops && t.env.assumptions.fit === 'exact';
  if (worthPinning) pinSmallParams(t, sides, MAX_PINNED_TRIPS);
  return distance <= MAX_UNROLLED_TRIPS && sides.every((side) => side.op === 'const');
}

/** The value in the call being compiled, or NaN if it is not fixed for the launch. Collects the params that it needs. */
function sampleOf(value: Value, params: Set<Param>, depth = 12): number {
  if (value.op === 'const') return value.value;
  if (value.op === 'param' && typeof value.source === 'object' && value.integer) {
    params.add(value);
    return value.source.sample;
  }
  if (depth === 0 || !isPureOp(value.op)) return NaN;
  const args: number[] = [];
  for (const arg of value.args) if (Number.isNaN(args[args.push(sampleOf(arg, params, depth - 1)) - 1])) return NaN;
  const fold = factsOf(value.op).fold;
  return fold ? roundToType(value.type, fold(args[0]!, args[1]!, args[2]!, value.type)) : NaN;
}

/** Starts again with the params behind `values` as constants, if those are all that they depend on. */
export function pinSmallParams(t: Translator, values: readonly Value[], largest: number): void {
  const params = new Set<Param>();
  if (values.map((value) => sampleOf(value, params)).some(Number.isNaN) || params.size === 0) return;
  const terms = [...params].map(({ source }) => source as Term);
  if (terms.some(({ sample }) => Math.abs(sample) > largest)) return;
  const { assumptions } = t.env;
  for (const term of terms) {
    const constant = assumptions.terms.constant(term.sample);
    assumptions.decide(term, constant);
    assumptions.decide(constant, term);
    t.decisions.pinned.add(term);
  }
  throw RESTART;
}

/** Translates one copy of the body for each trip. Gives up, leaving nothing behind, if that is too much. */
function unroll(t: Translator, parts: LoopParts, target: Target): Edge[] | undefined {
  const { flow } = t;
  const undo = flow.checkpoint();
  const [sizeBefore, pendingBefore, outer] = [t.size, flow.pendingCount, t.scope];
  const exits: Edge[] = [];
  let open = [flow.here];
  for (let trip = 0; open.length > 0; trip++) {
    let inside: Edge[] = [];
    flow.through(open, () => {
      const [yes, no] = parts.test!();
      inside = yes;
      exits.push(...no);
    });
    const swollen = t.size - sizeBefore > MAX_UNROLLED_SIZE && !t.inLibrary;
    const costly = trip > MAX_UNROLLED_TRIPS || swollen || flow.pendingCount - pendingBefore > MAX_UNROLLED_EXITS;
    if (inside.length > 0 && (exits.length > 0 || costly)) {
      t.scope = outer;
      undo();
      return undefined;
    }
    const ends = [...flow.through(inside, parts.body), ...flow.arrivals(target.onContinue)];
    open = flow.through(ends, () => {
      if (parts.node.type === 'ForStatement' && outlineOf(parts.node).hasFunctions) renewBindings(t);
      parts.update?.();
    });
  }
  t.scope = outer;
  return exits;
}

/** Each trip of a `for (let …)` has its own variables, which matters to closures that outlive it. */
function renewBindings(t: Translator): void {
  const previous = t.scope;
  t.scope = new Scope(previous.parent);
  for (const [name, cell] of previous.cells)
    t.flow.set(t.scope.declare(name, cell.constant), t.flow.state.variables.get(cell)!);
}

/** One trip of a `for…of` or `for…in`. */
export function runTrip(
  t: Translator,
  { left, body }: { left: ForOfStatement['left']; body: Statement },
  element: Val,
): void {
  withDeclarations(t, [left], () => {
    if (left.type === 'VariableDeclaration') bindPattern(t, left.declarations[0]!.id, element, 'initialise');
    else bindPattern(t, left, element, 'assign');
    execute(t, body);
  });
}

function forEachOf(
  t: Translator,
  node: ForOfStatement | ForInStatement,
  labels: readonly string[],
  elements: readonly Val[],
): void {
  breakable(t, 'loop', labels, (target) =>
    elements.reduce((open, element) => tripEnds(t, node, target, open, element), [t.flow.here]),
  );
}

function tripEnds(
  t: Translator,
  node: ForOfStatement | ForInStatement,
  target: Target,
  open: Edge[],
  element: Val,
): Edge[] {
  return [...t.flow.through(open, () => runTrip(t, node, element)), ...t.flow.arrivals(target.onContinue)];
}

function forOf(t: Translator, node: ForOfStatement, labels: readonly string[]): void {
  const { b, flow } = t;
  const bounds = parallelBounds(t, node.right);
  if (bounds) {
    nestedParallelLoop(t, node, labels, bounds);
    return;
  }
  const name = t.textOf(node.right);
  flow.cases(evaluate(t, node.right), (given) => {
    const iterable = opened(t, given);
    if (isGenerator(t, iterable)) {
      breakable(t, 'loop', labels, (target) => {
        const visit = (element: Val): void => flow.join(tripEnds(t, node, target, [flow.here], element));
        return flow.through([flow.here], () => runGenerator(t, iterable, visit));
      });
      return UNDEFINED;
    }
    const { array, wrap } = iterationOf(t, iterable, node.right);
    const holdsObjects =
      array.kind === 'host' &&
      Array.isArray(array.path.sample) &&
      array.path.sample.length <= 8 &&
      array.path.sample.some((element) => typeof element !== 'number');
    if (!isArrayLike(array) || holdsObjects)
      forEachOf(
        t,
        node,
        labels,
        elementsOf(t, array, name).map((element, k) => wrap(b.f64(k), element)),
      );
    else {
      const counter: Cell = { name: 'the position' };
      const position = (): Value => (flow.state.variables.get(counter) as { ir: Value }).ir;
      flow.set(counter, t.number(0));
      const parts: LoopParts = {
        node,
        counter,
        test: () => flow.split(b.op('lt', position(), lengthOf(t, array))),
        body: () => runTrip(t, node, wrap(position(), elementAt(t, array, position(), name))),
        update: () => flow.set(counter, number(b.op('add', position(), b.f64(1)))),
      };
      runLoop(t, labels, parts, lengthOf(t, array));
    }
    return UNDEFINED;
  });
}
