import type { Block } from '../ir/ir.ts';
import type { Cfg, Loop } from './cfg.ts';

/** Every path through a list of these ends in an `edge` or an `end`; none falls off the list. */
export type Construct =
  /** The block's instructions. Its phis have been given their values by the edge that led here. */
  | { readonly kind: 'code'; readonly block: Block }
  /** The block's branch. An arm that is the only way to its target starts with that target's code. */
  | { readonly kind: 'if'; readonly block: Block; readonly yes: Construct[]; readonly no: Construct[] }
  /** An edge to `follow` leaves `body`, and goes on with the next construct. */
  | { readonly kind: 'block'; readonly follow: Block; readonly body: Construct[] }
  /** Entered from the loop's preheader. An edge to its header restarts `body`. */
  | { readonly kind: 'loop'; readonly loop: Loop; readonly body: Construct[] }
  | { readonly kind: 'edge'; readonly from: Block; readonly to: Block }
  /** The block's `return` or `fail`. */
  | { readonly kind: 'end'; readonly block: Block };

/**
 * Nests a reducible graph, after Ramsey's "Beyond Relooper". Each block stands under its immediate dominator: in the
 * place of the only edge to it, or else behind a `block` that its edges leave. The exits of a loop stand behind the loop.
 */
export function structure(cfg: Cfg): Construct[] {
  const afterBlock = new Map<Block, Block[]>();
  const afterLoop = new Map<Loop, Block[]>();
  const labelled = new Set<Block>();
  const append = <Key>(map: Map<Key, Block[]>, key: Key, block: Block): void => {
    map.set(key, [...(map.get(key) ?? []), block]);
    labelled.add(block);
  };
  for (const block of cfg.fn.blocks.slice(1)) {
    const idom = cfg.idom(block)!;
    const left = cfg.loopsAround(idom).findLast((loop) => !loop.blocks.has(block));
    const merges = !cfg.loopHeadedBy(block) && (block.preds.length > 1 || block.phis.length > 0);
    if (left) append(afterLoop, left, block);
    else if (merges) append(afterBlock, idom, block);
  }

  const behind = (body: Construct[], follows: readonly Block[] = []): Construct[] =>
    follows.reduce((inner, follow): Construct[] => [{ kind: 'block', follow, body: inner }, ...tree(follow)], body);

  const edge = (from: Block, to: Block): Construct[] =>
    labelled.has(to) || cfg.isBackEdge(from, to) ? [{ kind: 'edge', from, to }] : tree(to);

  function terminator(block: Block): Construct[] {
    const [first, second] = block.end.targets;
    if (!first) return [{ kind: 'end', block }];
    return second ? [{ kind: 'if', block, yes: edge(block, first), no: edge(block, second) }] : edge(block, first);
  }

  function tree(block: Block): Construct[] {
    const body: Construct[] = [{ kind: 'code', block }, ...behind(terminator(block), afterBlock.get(block))];
    const loop = cfg.loopHeadedBy(block);
    return loop ? behind([{ kind: 'loop', loop, body }], afterLoop.get(loop)) : body;
  }

  return tree(cfg.fn.entry);
}
