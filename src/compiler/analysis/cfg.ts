import { incoming, orderBlocks } from '../ir/edit.ts';
import { type Block, constantOf, type IrFunction, type Phi, type Value } from '../ir/ir.ts';

/** A natural loop. Every loop has one way in and one way back, so its header has two predecessors. */
export interface Loop {
  readonly header: Block;
  readonly preheader: Block;
  readonly latch: Block;
  /** In reverse postorder, with the blocks of inner loops. */
  readonly blocks: Set<Block>;
  readonly parent: Loop | undefined;
  readonly children: Loop[];
}

interface Node {
  readonly order: number;
  idom: Block | undefined;
  readonly children: Block[];
  /** The block's place in a preorder walk of the dominator tree, and the size of its subtree. */
  preorder: number;
  size: number;
  loop: Loop | undefined;
}

/** Dominators and loops: a snapshot, which any change to the graph's edges outdates. */
export class Cfg {
  readonly fn: IrFunction;
  /** Outer loops before inner ones. */
  readonly loops: Loop[] = [];
  readonly #nodes = new Map<Block, Node>();
  /** Blocks that lead straight to a fault. */
  readonly #doomed = new Set<Block>();
  readonly #rare = new Set<Block>();

  constructor(fn: IrFunction) {
    this.fn = fn;
    orderBlocks(fn);
    fn.blocks.forEach((block, order) => {
      this.#nodes.set(block, { order, idom: undefined, children: [], preorder: 0, size: 1, loop: undefined });
    });
    this.#findDominators();
    for (const block of fn.blocks.toReversed()) {
      const { op, targets } = block.end;
      if (op !== 'return' && targets.every((target) => this.#doomed.has(target))) this.#doomed.add(block);
    }
    for (const block of fn.blocks) this.#findLoop(block);
    this.#findRareBlocks();
  }

  order(block: Block): number {
    return this.#node(block).order;
  }

  idom(block: Block): Block | undefined {
    return this.#node(block).idom;
  }

  /** The blocks whose immediate dominator is `block`, in reverse postorder. */
  dominated(block: Block): readonly Block[] {
    return this.#node(block).children;
  }

  dominates(a: Block, b: Block): boolean {
    const { preorder, size } = this.#node(a);
    const distance = this.#node(b).preorder - preorder;
    return distance >= 0 && distance < size;
  }

  /** The innermost loop around `block`. */
  loopOf(block: Block): Loop | undefined {
    return this.#node(block).loop;
  }

  /** The loops around `block`, from the inside out. */
  loopsAround(block: Block): Loop[] {
    const loops: Loop[] = [];
    for (let loop = this.loopOf(block); loop; loop = loop.parent) loops.push(loop);
    return loops;
  }

  loopHeadedBy(block: Block): Loop | undefined {
    const loop = this.loopOf(block);
    return loop?.header === block ? loop : undefined;
  }

  isDoomed(block: Block): boolean {
    return this.#doomed.has(block);
  }

  /** Whether it is only run on the way to a fault, or on the way to or from a rare loop. */
  isRare(block: Block): boolean {
    return this.#rare.has(block);
  }

  /** Whether the way into this block should be laid out, and given registers, as the exception. */
  isUnlikely(block: Block): boolean {
    return !!block.unlikely || (this.isRare(block) && !this.isRare(this.idom(block) ?? block));
  }

  /** Whether it lies on the usual ways through `loop`. */
  isUsualIn(block: Block, loop: Loop): boolean {
    return block === loop.header || (!this.isUnlikely(block) && this.isUsualIn(this.idom(block)!, loop));
  }

  /** Whether every iteration of `loop` that completes runs `block`. */
  runsEveryTrip(block: Block, loop: Loop): boolean {
    return this.dominates(block, loop.latch);
  }

  /** The same for a block that may lie in loops inside `loop`, each of which `admits` has to accept. */
  runsEveryTripThrough(block: Block, loop: Loop, admits: (inner: Loop) => boolean): boolean {
    const own = this.loopOf(block)!;
    if (!this.runsEveryTrip(block, own)) return false;
    return own === loop || (admits(own) && this.runsEveryTripThrough(own.preheader, loop, admits));
  }

  isBackEdge(from: Block, to: Block): boolean {
    return this.order(to) <= this.order(from);
  }

  #node(block: Block): Node {
    return this.#nodes.get(block)!;
  }

  /** In a reducible graph back edges change no dominator, so one sweep is enough. */
  #findDominators(): void {
    const { blocks } = this.fn;
    for (const block of blocks.slice(1)) {
      const forward = block.preds.filter((pred) => !this.isBackEdge(pred, block));
      const idom = forward.reduce((a, b) => this.#commonDominator(a, b));
      this.#node(block).idom = idom;
      this.#node(idom).children.push(block);
    }
    for (const block of blocks.slice(1).reverse()) this.#node(this.idom(block)!).size += this.#node(block).size;
    for (const block of blocks) {
      let next = this.#node(block).preorder + 1;
      for (const child of this.dominated(block)) {
        this.#node(child).preorder = next;
        next += this.#node(child).size;
      }
    }
  }

  #commonDominator(a: Block, b: Block): Block {
    while (a !== b) {
      if (this.order(a) > this.order(b)) a = this.idom(a)!;
      else b = this.idom(b)!;
    }
    return a;
  }

  #findLoop(header: Block): void {
    const latch = header.preds.find((pred) => this.isBackEdge(pred, header));
    if (!latch) return;
    const members = new Set([header, latch]);
    for (const block of members) if (block !== header) for (const pred of block.preds) members.add(pred);
    // A path that ends in a fault counts as inside: it is no way out, and its lanes never meet the others again.
    const markedBody = header.mark && header.mark.kind !== 'independent' && header.end.targets[0];
    for (const block of members) {
      for (const next of block.end.targets) {
        const doomed = markedBody ? this.dominates(markedBody, next) : this.#doomed.has(next);
        if (doomed && (markedBody || next.preds.every((pred) => members.has(pred)))) members.add(next);
      }
    }
    const parent = this.loopOf(header);
    const blocks = new Set(this.#inOrder(members));
    const preheader = header.preds.find((pred) => pred !== latch)!;
    const loop: Loop = { header, preheader, latch, blocks, parent, children: [] };
    parent?.children.push(loop);
    this.loops.push(loop);
    for (const block of blocks) this.#node(block).loop = loop;
    // A marked loop holds even a loop that can only end in a fault, and so must the loops around it.
    for (let outer = parent; outer; outer = outer.parent) {
      const held = outer.blocks;
      if ([...blocks].every((block) => held.has(block))) break;
      const all = this.#inOrder(new Set([...held, ...blocks]));
      held.clear();
      for (const block of all) held.add(block);
    }
  }

  #findRareBlocks(): void {
    const rare = this.#rare;
    for (const block of this.fn.blocks.toReversed()) {
      const { targets } = block.end;
      const leadsThere = targets.length > 0 && targets.every((target) => rare.has(target));
      if (this.isDoomed(block) || block.rare || leadsThere) rare.add(block);
    }
    for (const block of this.fn.blocks.slice(1)) if (rare.has(this.idom(block)!)) rare.add(block);
  }

  #inOrder(blocks: Iterable<Block>): Block[] {
    return [...blocks].sort((a, b) => this.order(a) - this.order(b));
  }
}

export function isInvariant(value: Value, loop: Loop): boolean {
  return !loop.blocks.has(value.block);
}

export function initialValue(phi: Phi, loop: Loop): Value {
  return incoming(phi, loop.preheader);
}

export function nextValue(phi: Phi, loop: Loop): Value {
  return incoming(phi, loop.latch);
}

export function exitEdges(loop: Loop): [from: Block, to: Block][] {
  return [...loop.blocks].flatMap((from) =>
    from.end.targets.filter((to) => !loop.blocks.has(to)).map((to): [Block, Block] => [from, to]),
  );
}

/** The first block of a counted loop that runs only in a trip, and so not after an iteration has left. */
export function tripStart(loop: Loop): Block {
  const body = loop.header.end.targets[0]!;
  const [condition] = body.end.args;
  const testsFlag = condition?.op === 'phi' && condition.isExitFlag && condition.block === loop.header;
  return testsFlag ? body.end.targets[1]! : body;
}

/** The parts of a loop `for (counter = init; counter < limit; counter++)`. */
export interface CountedLoop {
  readonly counter: Phi;
  readonly init: Value;
  readonly limit: Value;
  readonly body: Block;
  readonly exit: Block;
}

/** Whether each trip adds 1 to a phi of the loop's header. */
export function countsTrips(phi: Phi, loop: Loop): boolean {
  const next = nextValue(phi, loop);
  return next.op === 'add' && next.args[0] === phi && constantOf(next.args[1]) === 1;
}

/** Matches a loop whose header ends in that test. */
export function asCounted(loop: Loop): CountedLoop | undefined {
  const { header } = loop;
  const test = header.end.args[0];
  const [body, exit] = header.end.targets;
  if (test?.op !== 'lt' || !body || !exit || !loop.blocks.has(body) || loop.blocks.has(exit)) return undefined;
  const [counter, limit] = test.args as [Value, Value];
  if (counter.op !== 'phi' || counter.block !== header || !isInvariant(limit, loop)) return undefined;
  if (!countsTrips(counter, loop)) return undefined;
  return { counter, init: initialValue(counter, loop), limit, body, exit };
}
