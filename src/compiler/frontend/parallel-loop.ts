import type { Expression, ForOfStatement } from 'acorn';
import { isParallel } from '../../range.ts';
import { constantOf, type LoopMark, type Value } from '../ir/ir.ts';
import { evaluate, evaluateList } from './expressions.ts';
import { raiseError, when } from './faults.ts';
import { runTrip } from './loops.ts';
import { rollLoop } from './rolled-loop.ts';
import type { Cell } from './scope.ts';
import { breakable } from './statements.ts';
import type { Translator } from './translator.ts';
import { withCatcher } from './try.ts';
import { isUndefined, number, type Val } from './values.ts';

/** Iteration `k`, from `first` to below `last`, has the index `start + k * step`. */
export interface Iterations {
  readonly first: Value;
  readonly last: Value;
  readonly start: Value;
  readonly step: Value;
}

/** The arguments of `node`, if it calls `parallel`. */
export function parallelBounds(t: Translator, node: Expression): Val[] | undefined {
  if (node.type !== 'CallExpression' || node.callee.type === 'Super') return undefined;
  const undo = t.flow.checkpoint();
  const callee = evaluate(t, node.callee);
  if (callee.kind === 'host' && isParallel(callee.path.sample)) return evaluateList(t, node.arguments);
  undo();
  return undefined;
}

export function nestedParallelLoop(
  t: Translator,
  node: ForOfStatement,
  labels: readonly string[],
  bounds: Val[],
): void {
  const { b, flow } = t;
  const given = bounds.length < 2 ? [t.number(0), bounds[0]] : bounds;
  const [start, end, step] = [0, 1, 2].map((k) => {
    const bound = given[k];
    if (k === 2 && (!bound || isUndefined(bound))) return b.f64(1);
    const checked =
      bound &&
      flow.cases(bound, (option) =>
        option.kind === 'number' ? option : raiseError(t, TypeError, 'parallel() takes numbers'),
      );
    return checked?.kind === 'number' ? checked.ir : raiseError(t, TypeError, 'parallel() takes numbers');
  }) as [Value, Value, Value];
  const throwIf = (condition: Value, message: string): void =>
    when(t, condition, () => raiseError(t, RangeError, message));
  throwIf(b.op('eq', step, b.f64(0)), 'The step of parallel() is zero');
  const count = b.op('ceil', b.op('div', b.op('sub', end, start), step));
  throwIf(b.op('lt', b.f64(Number.MAX_SAFE_INTEGER), count), 'The range of parallel() is too long to count');
  const iterations = { first: b.f64(0), last: count, start, step };
  withCatcher(t, t.catcher && 'outside', () => parallelLoop(t, node, labels, iterations));
}

export function parallelLoop(
  t: Translator,
  node: ForOfStatement,
  labels: readonly string[],
  { first, last, start, step }: Iterations,
): LoopMark {
  const { b, flow } = t;
  const mark: LoopMark = { kind: 'parallel', loc: b.loc };
  const counter: Cell = { name: 'the iteration' };
  const current = (): Value => (flow.state.variables.get(counter) as { ir: Value }).ir;
  const index = (): Value => {
    const distance = b.op('mul', current(), step);
    return Object.is(constantOf(start), 0) && constantOf(step)! > 0 ? distance : b.op('add', start, distance);
  };
  flow.set(counter, number(first));
  breakable(t, 'parallel', labels, (target) =>
    rollLoop(
      t,
      {
        node,
        counter,
        test: () => flow.split(b.op('lt', current(), last)),
        body: () => runTrip(t, node, number(index())),
        update: () => flow.set(counter, number(b.op('add', current(), b.f64(1)))),
        onHeader: (header) => {
          header.mark = mark;
        },
      },
      target,
    ),
  );
  return mark;
}
