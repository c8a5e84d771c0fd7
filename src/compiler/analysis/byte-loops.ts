import { remembered } from '../../base/remembered.ts';
import type { ByteOperation } from '../gang/code.ts';
import {
  constantOf,
  ELEMENT_BYTES,
  type Instr,
  isMemory,
  type Load,
  type Phi,
  type Store,
  type Value,
} from '../ir/ir.ts';
import type { TargetFacts } from '../target-facts.ts';
import { asCounted, type Cfg } from './cfg.ts';
import type { Ranges } from './ranges.ts';
import { type Term, termsOfSum } from './sums.ts';
import type { SmallTables, Table } from './tables.ts';
import type { Uniformity } from './uniformity.ts';

/** A register with one byte for each iteration. A condition is 0 or 255. */
export type Bytes =
  | { readonly op: 'constant'; readonly byte: number }
  | { readonly op: 'uniform'; readonly value: Value }
  | { readonly op: 'load'; readonly load: Load }
  | { readonly op: 'lookup'; readonly table: Table; readonly index: Bytes }
  /** Of the words, so it has to be followed by an `and`. */
  | { readonly op: 'shl' | 'shr'; readonly word: Bytes; readonly count: number }
  | { readonly op: ByteOperation | 'and' | 'or' | 'xor'; readonly args: readonly Bytes[] };

/** What a sum grows or shrinks by. It is 0 where both operands are. */
export interface ByteTerm {
  readonly op: 'distance8' | 'dot8';
  readonly args: readonly [Bytes, Bytes];
  readonly isSubtracted?: true;
}

export interface ByteLoop {
  readonly stores: ReadonlyMap<Instr, Bytes>;
  readonly sums: ReadonlyMap<Phi, readonly ByteTerm[]>;
}

const constant = (byte: number): Bytes => ({ op: 'constant', byte: byte & 255 });
const [ZERO, SIGN, ONES] = [constant(0), constant(128), constant(255)];

function op(name: ByteOperation | 'and' | 'or' | 'xor', ...args: Bytes[]): Bytes {
  return { op: name, args };
}

function absoluteDifference(a: Bytes, b: Bytes): Bytes {
  return op('or', op('subsat8', a, b), op('subsat8', b, a));
}

function not(a: Bytes): Bytes {
  return a.op === 'xor' && a.args[1] === ONES ? a.args[0]! : op('xor', a, ONES);
}

/** Thrown where a value needs more than a byte. */
class TooWide extends Error {}

/**
 * Restates a loop without branches on lanes of 8 bits, if all that it stores and sums can be had from those.
 *
 *     out[i] = Math.min(255, a[i] + b[i])      a saturating addition
 *     if (text[i] === 10) count++              the distance of `equal & 1` from 0
 */
export function asByteLoop(
  cfg: Cfg,
  shapes: Uniformity,
  tables: SmallTables,
  facts: TargetFacts,
  analyseRanges: () => Ranges,
): ByteLoop | undefined {
  const { region } = shapes;
  if (region.blocks.size !== 2 || shapes.exits) return undefined;
  const { counter, body } = asCounted(region)!;
  const isVarying = (instr: Instr): boolean => !instr.args.every((arg) => shapes.isUniform(arg, body));
  const accesses = body.instrs.filter(isMemory).filter((access) => access.op !== 'load' || isVarying(access));
  const isOnBytes = accesses.every(
    ({ op, array, args }) =>
      ELEMENT_BYTES[array.element] === 1 &&
      !array.local &&
      (op === 'load' || (op === 'store' && shapes.shape(args[0]!) === 1)),
  );
  if (!isOnBytes || accesses.length === 0 || body.instrs.some(({ op }) => op === 'assert')) return undefined;

  const narrower = new Narrower(shapes, tables, facts, analyseRanges());
  try {
    const stores = accesses.filter((access): access is Store => access.op === 'store');
    const sums = region.header.phis.filter((phi) => phi !== counter);
    const termsOf = (phi: Phi) => (termsOfSum(phi, region, cfg) ?? tooWide()).flatMap((term) => narrower.terms(term));
    return {
      stores: new Map(stores.map((store) => [store, narrower.lowBits(store.args[1]!)])),
      sums: new Map(sums.map((phi) => [phi, termsOf(phi)])),
    };
  } catch (error) {
    if (error instanceof TooWide) return undefined;
    throw error;
  }
}

function tooWide(): never {
  throw new TooWide();
}

class Narrower {
  readonly #shapes: Uniformity;
  readonly #tables: SmallTables;
  readonly #facts: TargetFacts;
  readonly #ranges: Ranges;
  readonly #known = new Map<Value, Bytes>();

  constructor(shapes: Uniformity, tables: SmallTables, facts: TargetFacts, ranges: Ranges) {
    this.#shapes = shapes;
    this.#tables = tables;
    this.#facts = facts;
    this.#ranges = ranges;
  }

  terms({ value, condition }: Term): ByteTerm[] {
    const terms = this.#products(value) ?? [
      { op: 'distance8', args: this.#difference(value) ?? [this.#unsigned(value), ZERO] },
    ];
    if (!condition) return terms;
    const holds = this.lowBits(condition[0]);
    const ifTaken = (bytes: Bytes): Bytes =>
      bytes === ZERO ? bytes : op('and', bytes, condition[1] ? holds : not(holds));
    return terms.map((term) => ({ ...term, args: [ifTaken(term.args[0]), ifTaken(term.args[1])] }));
  }

  /** The instruction takes one unsigned and one signed factor. Otherwise one is shifted by 128, and that is made up for. */
  #products({ op: name, args }: Value): ByteTerm[] | undefined {
    if (name !== 'mul' || !this.#facts.multipliesBytes) return undefined;
    const [x, y] = args as [Value, Value];
    const dot = (a: Bytes, b: Bytes): ByteTerm => ({ op: 'dot8', args: [a, b] });
    const ofUnsigned = (a: Bytes, b: Bytes): ByteTerm[] => [
      dot(a, op('xor', b, SIGN)),
      { ...dot(a, SIGN), isSubtracted: true },
    ];
    const difference = x === y && x.op === 'sub' && this.#ordered(x.args[0]!, x.args[1]!);
    if (difference) {
      const size = absoluteDifference(...difference);
      return ofUnsigned(size, size);
    }
    const [a, b] = [this.lowBits(x), this.lowBits(y)];
    if (this.#allFit([x]) && this.#allFit([y], -128)) return [dot(a, b)];
    if (this.#allFit([y]) && this.#allFit([x], -128)) return [dot(b, a)];
    if (this.#allFit([x, y])) return ofUnsigned(a, b);
    return this.#allFit([x, y], -128)
      ? [dot(op('xor', a, SIGN), b), { ...dot(SIGN, b), isSubtracted: true }]
      : undefined;
  }

  lowBits(value: Value): Bytes {
    return remembered(this.#known, value, () => {
      if (value.type !== 'i32' && value.type !== 'bool') return tooWide();
      if (value.op === 'const') return constant(value.type === 'bool' ? -value.value : value.value);
      return this.#shapes.isUniform(value) ? { op: 'uniform', value } : this.#compute(value);
    });
  }

  #compute(value: Value): Bytes {
    const [x, y, z] = value.args as [Value, Value, Value];
    const count = constantOf(y);
    switch (value.op) {
      case 'load': {
        if (this.#shapes.shape(x) === 1) return { op: 'load', load: value };
        const table = this.#tables.of(value, this.#facts.registerBytes);
        // It is in range, so a byte holds it.
        return table?.isPacked ? { op: 'lookup', table, index: this.lowBits(x) } : tooWide();
      }
      case 'add':
      case 'sub':
        return op(`${value.op}8`, this.lowBits(x), this.lowBits(y));
      case 'and':
      case 'or':
      case 'xor':
        return op(value.op, this.lowBits(x), this.lowBits(y));
      case 'not':
        return not(this.lowBits(x));
      case 'neg':
        return op('sub8', ZERO, this.lowBits(x));
      case 'shl':
        return count === undefined
          ? tooWide()
          : op('and', { op: 'shl', word: this.lowBits(x), count }, constant(255 << count));
      case 'shr':
      case 'sar':
        return count === undefined
          ? tooWide()
          : (count === 1 && this.#mean(x)) || shiftedRight(this.#unsigned(x), count);
      case 'abs':
        return absoluteDifference(...(this.#difference(value) ?? tooWide()));
      case 'popcount':
        return op('popcount8', this.#unsigned(x));
      case 'min':
      case 'max': {
        const saturated = this.#saturated(value);
        if (saturated) return saturated;
        const extreme = op(`${value.op}8`, ...(this.#ordered(x, y) ?? tooWide()));
        return this.#allFit([x, y]) ? extreme : op('xor', extreme, SIGN);
      }
      case 'select':
        return op('xor', this.lowBits(z), op('and', this.lowBits(x), op('xor', this.lowBits(y), this.lowBits(z))));
      case 'eq':
      case 'ne':
      case 'le':
      case 'lt': {
        const [a, b] = this.#ordered(x, y) ?? tooWide();
        if (value.op === 'eq' || value.op === 'ne') return value.op === 'eq' ? op('eq8', a, b) : not(op('eq8', a, b));
        return value.op === 'le' ? op('eq8', op('min8', a, b), a) : not(op('eq8', op('min8', a, b), b));
      }
      default:
        return tooWide();
    }
  }

  #allFit(values: readonly Value[], low = 0): boolean {
    const ranges = this.#ranges;
    const { latch } = this.#shapes.region;
    return values.every((value) => value.type === 'i32' && ranges.fits(ranges.at(value, latch), [low, low + 255]));
  }

  #unsigned(value: Value): Bytes {
    return this.#allFit([value]) ? this.lowBits(value) : tooWide();
  }

  /** Unsigned bytes with the order and the difference of the two. */
  #ordered(x: Value, y: Value): [Bytes, Bytes] | undefined {
    if (this.#allFit([x, y])) return [this.lowBits(x), this.lowBits(y)];
    const biased = (value: Value): Bytes => op('xor', this.lowBits(value), SIGN);
    return this.#allFit([x, y], -128) ? [biased(x), biased(y)] : undefined;
  }

  /** The operands of `abs(a - b)`. */
  #difference({ op, args: [x] }: Value): [Bytes, Bytes] | undefined {
    if (op === 'abs' && x!.op === 'sub') return this.#ordered(x!.args[0]!, x!.args[1]!);
    const subtrahend = op === 'abs' && x!.op === 'add' ? -constantOf(x!.args[1])! : Number.NaN;
    const isByte = subtrahend >= 0 && subtrahend <= 255 && this.#allFit([x!.args[0]!]);
    return isByte ? [this.lowBits(x!.args[0]!), constant(subtrahend)] : undefined;
  }

  /** `min(a + b, 255)` and `max(a - b, 0)`. */
  #saturated({ op: name, args: [x, bound] }: Value): Bytes | undefined {
    const [a, b] = x!.args as [Value, Value];
    if (constantOf(bound) !== (name === 'min' ? 255 : 0)) return undefined;
    if (x!.op === (name === 'min' ? 'add' : 'sub') && this.#allFit([a, b]))
      return op(name === 'min' ? 'addsat8' : 'subsat8', this.lowBits(a), this.lowBits(b));
    const lowers = name === 'max' && x!.op === 'add' && this.#allFit([b], -255) && this.#allFit([a]);
    return lowers ? op('subsat8', this.lowBits(a), op('sub8', ZERO, this.lowBits(b))) : undefined;
  }

  /** Half of `a + b` or of `a + b + 1`, which have nine bits. */
  #mean(sum: Value): Bytes | undefined {
    const roundsUp = sum.op === 'add' && constantOf(sum.args[1]) === 1 && sum.args[0]!.op === 'add';
    const pair = roundsUp ? sum.args[0]! : sum;
    if (pair.op !== 'add' || !this.#allFit(pair.args)) return undefined;
    const [a, b] = pair.args.map((arg) => this.lowBits(arg)) as [Bytes, Bytes];
    const mean = op('average8', a, b);
    return roundsUp ? mean : op('sub8', mean, op('and', op('xor', a, b), constant(1)));
  }
}

function shiftedRight(word: Bytes, count: number): Bytes {
  return op('and', { op: 'shr', word, count }, constant(255 >> count));
}
