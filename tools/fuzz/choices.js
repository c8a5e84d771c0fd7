/**
 * Makes a fast-check arbitrary of a plain recursive generator. The generator's decisions are recorded as a tree that
 * follows its grammar, and shrinking edits that tree and runs the generator again. So every shrunk program is as valid
 * as a fresh one: its variables are in scope, its loops end, and its iterations are independent.
 */
import fc from 'fast-check';

const LIST = 'list';
const emptyNode = (kind) => ({ kind, draws: [], children: [] });

/** The source of a generator's decisions. The first option of each is the simplest, and shrinking moves towards it. */
class Choices {
  /** Missing while a tree is replayed. */
  #random;
  #replayed;
  #recorded = emptyNode('root');

  constructor(random, replayed = emptyNode('root')) {
    this.#random = random;
    this.#replayed = replayed;
  }

  get tree() {
    return this.#recorded;
  }

  #draw(count, fresh) {
    const { draws } = this.#recorded;
    const value = this.#random ? fresh() : (this.#replayed.draws[draws.length] ?? 0) % count;
    draws.push(value);
    return value;
  }

  below(count) {
    return this.#draw(count, () => this.#random.nextInt(0, count - 1));
  }

  chance(probability) {
    return this.#draw(2, () => +(this.#random.nextDouble() < probability)) === 1;
  }

  pick(options) {
    return options[this.below(options.length)];
  }

  /** Runs one of the `[weight, make]` rows. A weight of 0 or false rules a row out, which the first must never be. */
  oneOf(rows) {
    const index = this.#draw(rows.length, () => {
      let left = this.#random.nextDouble() * rows.reduce((sum, [weight]) => sum + (weight || 0), 0);
      return rows.findIndex(([weight]) => {
        left -= weight || 0;
        return left < 0;
      });
    });
    const [weight, make] = rows[index];
    return weight ? make() : rows[0][1]();
  }

  /** A part of the grammar. Shrinking may put a part of the same kind from inside it in its place. */
  part(kind, make) {
    const [replayed, recorded] = [this.#replayed, this.#recorded];
    const sameKind = (child) => child.kind === kind;
    this.#replayed = replayed.children.filter(sameKind)[recorded.children.filter(sameKind).length] ?? emptyNode(kind);
    this.#recorded = emptyNode(kind);
    recorded.children.push(this.#recorded);
    const result = make();
    [this.#replayed, this.#recorded] = [replayed, recorded];
    return result;
  }

  /** From `least` to `most` parts. Shrinking may drop any of them, even all. */
  list(kind, least, most, make) {
    return this.part(LIST, () => {
      const length = this.#random ? this.#random.nextInt(least, most) : Math.min(this.#replayed.children.length, most);
      return Array.from({ length }, (_, k) => this.part(kind, () => make(k)));
    });
  }
}

function sizeOf({ draws, children }) {
  return children.reduce((sum, child) => sum + sizeOf(child), 1 + draws.filter(Boolean).length);
}

function nearestOfKind(node, kind) {
  return node.children.flatMap((child) => (child.kind === kind ? [child] : nearestOfKind(child, kind)));
}

/** Every tree that is one edit away, the edits nearest the root first. */
function* editsOf(root) {
  const queue = [{ node: root, rebuild: (tree) => tree }];
  for (const { node, rebuild } of queue) {
    for (const [k, child] of node.children.entries()) {
      const withChild = (...other) => rebuild({ ...node, children: node.children.toSpliced(k, 1, ...other) });
      yield node.kind === LIST ? withChild() : withChild(emptyNode(child.kind));
      for (const inner of nearestOfKind(child, child.kind)) yield withChild(inner);
      queue.push({ node: child, rebuild: withChild });
    }
    for (const [k, draw] of node.draws.entries()) if (draw) yield rebuild({ ...node, draws: node.draws.with(k, 0) });
  }
}

class Grown extends fc.Arbitrary {
  #grow;

  constructor(grow) {
    super();
    this.#grow = grow;
  }

  #value(choices, position) {
    return new fc.Value(this.#grow(choices), { tree: choices.tree, position });
  }

  generate(random) {
    return this.#value(new Choices(random), 0);
  }

  canShrinkWithoutContext() {
    return false;
  }

  /** Goes on from the edit that worked last, because those before it have just failed. */
  *#smaller(value, { tree, position }) {
    const edits = [...editsOf(tree)];
    const seen = new Set([fc.stringify(value)]);
    for (let step = 0; step < edits.length; step++) {
      const index = (position + step) % edits.length;
      const candidate = this.#value(new Choices(undefined, edits[index]), index);
      const text = fc.stringify(candidate.value);
      if (sizeOf(candidate.context.tree) >= sizeOf(tree) || seen.has(text)) continue;
      seen.add(text);
      yield candidate;
    }
  }

  shrink(value, context) {
    return fc.stream(this.#smaller(value, context));
  }
}

/** The arbitrary whose values are `grow(choices)`. */
export function grownBy(grow) {
  return new Grown(grow);
}
