/** Tells the loops that are one long chain, which it is a mistake to mark, from those that only have a serial part. */
import type { MemoryInstr, Phi, Value } from '../ir/ir.ts';
import { type Cfg, type Loop, nextValue } from './cfg.ts';
import { costOf } from './costs.ts';
import { type Component, DependenceGraph, isBlock, type Node } from './dependence-graph.ts';
import type { Ranges } from './ranges.ts';

/** The functions of `Math` are worth taking out of a chain. */
const MIN_COSTLY = 10;
const ADDITIVE = new Set(['phi', 'add', 'sub', 'toint32', 'convert', 'convertu']);

/**
 * The first of `suspects` that each iteration computes from the one before, in a loop with nothing else to do.
 *
 *     x = x / 2 + a[i]; out[i] = x          `x`
 *     x = x / 2 + Math.exp(a[i])            none: the terms can be computed side by side
 *     if (a[i] > 0) out[n++] = a[i]         none: `n` only counts
 *     a[i] = a[i + 1]                       none: there is no cycle
 */
export function findTrueRecurrence<T extends Phi | MemoryInstr>(
  cfg: Cfg,
  loop: Loop,
  ranges: Ranges,
  suspects: readonly T[],
): T | undefined {
  const graph = new DependenceGraph(cfg, loop, { reach: Infinity, speculates: false });
  const serial = new Set<Node>();
  const waiting = new Set<Node>();
  const chains = new Set<Node>();
  for (const component of graph.components()) {
    const { nodes, recurrence } = component;
    const isChain = recurrence && !isCounter(graph, component, ranges) && !needsOverlap(component);
    const waits = recurrence || nodes.some((node) => graph.dependencesOf(node).some(({ on }) => waiting.has(on)));
    for (const node of nodes) {
      if (recurrence) serial.add(node);
      if (waits) waiting.add(node);
      if (isChain) chains.add(node);
    }
  }
  const isWorkBeside = (node: Node): boolean => {
    if (isBlock(node) || node.op === 'phi' || serial.has(node)) return false;
    if (graph.writesShared(node)) return !waiting.has(node);
    return (node.type !== 'void' && costOf(node) >= MIN_COSTLY) || (node.op === 'mul' && isInnerWork(graph, node));
  };
  return graph.nodes.some(isWorkBeside) ? undefined : suspects.find((suspect) => chains.has(suspect));
}

/** Whether it passes from one array to another that shares its memory in this launch, which the source does not show. */
function needsOverlap({ nodes }: Component): boolean {
  const arrays = nodes.flatMap((node) => ('array' in node ? [node.array] : []));
  return arrays.some((a) => arrays.some((b) => a !== b && a.aliasClass === b.aliasClass));
}

/** Arithmetic on what an inner loop loads, as opposed to that on its indices. */
function isInnerWork(graph: DependenceGraph, value: Value & Node): boolean {
  const usesData = ({ op, args }: Value, depth: number): boolean =>
    op === 'load' || (depth > 0 && op !== 'phi' && args.some((arg) => usesData(arg, depth - 1)));
  return !!graph.innerLoopOf(value) && usesData(value, 3);
}

/** Whether its variables are whole numbers that are only added to, or set anew. */
function isCounter(graph: DependenceGraph, { nodes }: Component, ranges: Ranges): boolean {
  const members = new Set<Node | Value>(nodes);
  const variables = nodes.filter((node) => graph.isVariable(node));
  const counts = (phi: Phi): boolean => {
    const chain = new Set([nextValue(phi, graph.loop)]);
    for (const link of chain) {
      if (link === phi || !members.has(link)) continue;
      const inside = link.args.filter((arg) => members.has(arg));
      if (graph.isVariable(link as Node) || !ADDITIVE.has(link.op) || (link.op !== 'phi' && inside.length > 1))
        return false;
      for (const arg of inside) chain.add(arg);
    }
    // A total that is cut to 32 bits is whole from its first step on, whatever it starts from.
    return ranges.at(phi).whole || [...chain].some((link) => link.op === 'toint32' && members.has(link));
  };
  return variables.length > 0 && variables.every(counts);
}
