import type { AnyNode, CallExpression, Expression, ForOfStatement, Identifier } from 'acorn';
import { type FunctionSource, parseFunction } from '../../closures/function-source.ts';
import type { Reflector } from '../../closures/reflector.ts';
import type { AnyFunction } from '../../diagnostics/location.ts';
import { isParallel } from '../../range.ts';
import type { Loc } from '../ir/ir.ts';
import { LIMITS } from '../limits.ts';
import { Refusal } from '../refusal.ts';
import { findLocals, type LoopLocals } from './loop-locals.ts';
import { contains, isFunctionNode, walk } from './scope.ts';

/** An outermost parallel loop: one launch. */
export interface OutlinedLoop extends LoopLocals {
  readonly fn: AnyFunction;
  readonly source: FunctionSource;
  readonly node: ForOfStatement;
  readonly loc: Loc;
  readonly labels: readonly string[];
  readonly bounds: readonly Expression[];
  /** It stands in a function inside the kernel, where the kernel cannot `await`. */
  readonly inInnerFunction: boolean;
}

export function locOf(fn: AnyFunction, source: FunctionSource, node: AnyNode): Loc {
  return { fn, offset: node.start - source.offset };
}

export function hasSpread(nodes: readonly AnyNode[]): boolean {
  return nodes.some(({ type }) => type === 'SpreadElement');
}

/** Finds the kernel's outermost parallel loops, and what each takes from the code around it. */
export function outlineLoops(fn: AnyFunction, reflector: Reflector): OutlinedLoop[] {
  const source = parseFunction(fn);
  const root = source.node as AnyNode;
  const refuse = (node: AnyNode, cause: string, hint: string): never => {
    throw new Refusal(locOf(fn, source, node), cause, hint);
  };
  if (!('params' in source.node) || source.node.async || source.node.generator) {
    refuse(
      root,
      'A kernel has to be a plain function, not a class, a generator or an async function',
      'For a promise, call k.async(...) on a plain kernel.',
    );
  }
  if (source.text.length > LIMITS.sourceLength) {
    refuse(
      root,
      `This kernel is longer than ${LIMITS.sourceLength} characters`,
      'Move its data into a typed array outside the function.',
    );
  }
  const free = new Set(source.freeReferences);
  const capturedValue = (node: AnyNode): unknown => {
    if (node.type === 'SequenceExpression') return capturedValue(node.expressions.at(-1)!);
    if (node.type === 'Identifier') return free.has(node) ? reflector.binding(fn, node.name)?.read() : undefined;
    if (node.type !== 'MemberExpression') return undefined;
    const key = node.computed
      ? node.property.type === 'Literal' && node.property.value
      : (node.property as Identifier).name;
    return (capturedValue(node.object) as Record<string, unknown> | undefined)?.[String(key)];
  };

  const loops: OutlinedLoop[] = [];
  const labelled = new Map<AnyNode, string[]>();
  const innerFunctions: AnyNode[] = [];
  walk(root, (node) => {
    if (node !== root && isFunctionNode(node)) innerFunctions.push(node);
    if (node.type === 'LabeledStatement') labelled.set(node.body, [...(labelled.get(node) ?? []), node.label.name]);
    if (
      node.type !== 'ForOfStatement' ||
      node.right.type !== 'CallExpression' ||
      !isParallel(capturedValue(node.right.callee))
    )
      return true;
    const bounds = (node.right as CallExpression).arguments as Expression[];
    const inInnerFunction = innerFunctions.some((inner) => contains(inner, node));
    const labels = labelled.get(node) ?? [];
    loops.push({
      fn,
      source,
      node,
      loc: locOf(fn, source, node),
      labels,
      bounds,
      inInnerFunction,
      ...findLocals(source, node, refuse),
    });
    return false;
  });
  if (loops.length === 0) {
    refuse(
      root,
      'This kernel has no parallel loop, so nothing in it would be compiled',
      "Write the hot loop as for (const i of parallel(n)), in the kernel's own body, with parallel imported from 'lanewise'.",
    );
  }
  return loops;
}
