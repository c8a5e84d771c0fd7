import type { Path } from './paths.ts';

// biome-ignore format: one operation a line
const EVALUATE = {
  add: (a: number, b: number): number => a + b,
  mul: (a: number, b: number): number => a * b,
  div: (a: number, b: number): number => a / b,
  min: (a: number, b: number): number => Math.min(a, b),
  max: (a: number, b: number): number => Math.max(a, b),
  floor: (a: number): number => Math.floor(a),
  ceil: (a: number): number => Math.ceil(a),
  trunc: (a: number): number => Math.trunc(a),
};

export type TermOp = keyof typeof EVALUATE;

/**
 * An expression over numbers that are known at launch. Equal expressions are one object.
 * It knows its value for the call being compiled, and the least and greatest that any call can give it.
 */
export type Term = {
  readonly id: number;
  readonly sample: number;
  readonly least: number;
  readonly greatest: number;
} & (
  | { readonly op: 'const' }
  /** The number at a path, or the length or address of the array there. */
  | { readonly op: 'input'; readonly path: Path; readonly aspect: Aspect }
  | { readonly op: TermOp; readonly args: readonly Term[] }
);

export type Aspect = 'value' | 'length' | 'address';

/** Makes terms, in a simple normal form. */
export class Terms {
  readonly #known = new Map<string | number, Term>();

  constant(value: number): Term {
    return this.#intern(value, (id) => ({ id, op: 'const', sample: value + 0, least: value, greatest: value }));
  }

  input(path: Path, aspect: Aspect, sample: number, least: number, greatest: number): Term {
    return this.#intern(`${aspect} ${path.id}`, (id) => ({ id, op: 'input', path, aspect, sample, least, greatest }));
  }

  add(a: Term, b: Term): Term {
    if (a.op === 'const' && b.op !== 'const') return this.add(b, a);
    if (b.op === 'const' && b.sample === 0) return a;
    if (b.op === 'const' && !Number.isFinite(b.sample)) return b;
    const [base, offset] = splitOffset(a);
    const exact = b.op === 'const' && offset !== 0 && Number.isInteger(b.sample) && isSmall(a) && isSmall(b);
    return exact ? this.add(base, this.constant(offset + b.sample)) : this.apply('add', a, b);
  }

  plus(a: Term, offset: number): Term {
    return this.add(a, this.constant(offset));
  }

  sub(a: Term, b: Term): Term {
    return a === b && a.op !== 'const' ? this.constant(0) : this.add(a, this.negate(b));
  }

  negate(a: Term): Term {
    const negated = a.op === 'mul' && a.args[1] === this.constant(-1);
    return negated ? a.args[0]! : this.mul(a, this.constant(-1));
  }

  /** Zero times infinity is zero here, as the bound of a product needs. */
  mul(a: Term, b: Term): Term {
    if (a.op === 'const' && b.op !== 'const') return this.mul(b, a);
    if (isZero(a) || isZero(b)) return this.constant(0);
    return b.op === 'const' && b.sample === 1 ? a : this.apply('mul', a, b);
  }

  min(a: Term, b: Term): Term {
    return provablyAtMost(a, b) ? a : provablyAtMost(b, a) ? b : this.apply('min', a, b);
  }

  max(a: Term, b: Term): Term {
    return provablyAtMost(a, b) ? b : provablyAtMost(b, a) ? a : this.apply('max', a, b);
  }

  /** Every operation is monotonic in each operand, so its extremes lie at the corners. A divisor keeps its sign. */
  apply(op: TermOp, a: Term, b?: Term): Term {
    const evaluate = EVALUATE[op];
    const other = b ?? a;
    const sample = evaluate(a.sample, other.sample);
    if (a.op === 'const' && other.op === 'const') return this.constant(sample);
    return this.#intern(`${op} ${a.id} ${other.id}`, (id) => {
      const corners = [a.least, a.greatest].flatMap((x) => [evaluate(x, other.least), evaluate(x, other.greatest)]);
      const unknown = corners.some(Number.isNaN);
      const least = unknown ? -Infinity : Math.min(...corners);
      const greatest = unknown ? Infinity : Math.max(...corners);
      return { id, op, args: b ? [a, b] : [a], sample, least, greatest };
    });
  }

  #intern(key: string | number, make: (id: number) => Term): Term {
    let term = this.#known.get(key);
    if (!term) {
      term = make(this.#known.size);
      this.#known.set(key, term);
    }
    return term;
  }
}

export function isZero(term: Term): boolean {
  return term.op === 'const' && term.sample === 0;
}

/** Small whole numbers regroup without rounding. */
function isSmall(term: Term): boolean {
  return term.least > -(2 ** 50) && term.greatest < 2 ** 50 && isWhole(term);
}

export function isWhole(term: Term): boolean {
  if (term.op === 'const') return Number.isInteger(term.sample);
  if (term.op === 'input') return Number.isFinite(term.greatest);
  return term.args.length === 1 || (term.op !== 'div' && term.args.every(isWholeCached));
}

const wholeTerms = new WeakMap<Term, boolean>();

function isWholeCached(term: Term): boolean {
  if (!wholeTerms.has(term)) wholeTerms.set(term, isWhole(term));
  return wholeTerms.get(term)!;
}

function splitOffset(term: Term): [base: Term, offset: number] {
  const offset = term.op === 'add' && term.args[1]!.op === 'const' ? term.args[1]!.sample : 0;
  return term.op === 'add' && Number.isInteger(offset) && offset !== 0 ? [term.args[0]!, offset] : [term, 0];
}

/** True if `a <= b` for every call. Looks only a few operations deep. */
export function provablyAtMost(a: Term, b: Term, depth = 2): boolean {
  if (a === b || a.greatest <= b.least) return true;
  const [aBase, aOffset] = splitOffset(a);
  const [bBase, bOffset] = splitOffset(b);
  if (aBase === bBase) return aOffset <= bOffset;
  if (depth === 0) return false;
  const below = (x: Term): boolean => provablyAtMost(x, b, depth - 1);
  const above = (y: Term): boolean => provablyAtMost(a, y, depth - 1);
  return (
    (a.op === 'min' && a.args.some(below)) ||
    (a.op === 'max' && a.args.every(below)) ||
    (b.op === 'max' && b.args.some(above)) ||
    (b.op === 'min' && b.args.every(above)) ||
    (a.op === 'add' && a.args.some((x, k) => a.args[1 - k]!.greatest <= 0 && below(x))) ||
    (b.op === 'add' && b.args.some((y, k) => b.args[1 - k]!.least >= 0 && above(y)))
  );
}
