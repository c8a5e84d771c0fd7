import { type Cfg, isInvariant } from '../analysis/cfg.ts';
import { INT32, isUnsigned, mayBeZero, type Range, SAFE_INTEGERS, UINT32 } from '../analysis/intervals.ts';
import type { Ranges } from '../analysis/ranges.ts';
import type { Compilation } from '../compilation.ts';
import { Builder } from '../ir/builder.ts';
import { atStart, type Replacements, rewrite } from '../ir/edit.ts';
import { type Block, type Check, constantOf, type Instr, isFloat, type Param, type Phi, type Value } from '../ir/ir.ts';
import { isRounding } from '../ir/ops.ts';
import { isPowerOfTwo, widenedFrom } from '../ir/rules.ts';
import { MAX_SHORT_LENGTH } from '../symbolic/paths.ts';

type Signedness = 'convert' | 'convertu';

/**
 * Turns arithmetic on whole doubles into 32-bit integer arithmetic.
 *
 *     p = y * w + x;  load a[p];  h = (h + p) | 0      doubles, with conversions at every step
 *     =>  the same three operations on i32
 *
 * Every exact integer gets a twin that holds its low 32 bits. Indices and `| 0` need no more than that; other users
 * take the twin where the range shows that it is the whole value. Dead code removal drops whichever is left over.
 */
export function narrow(c: Compilation, cfg: Cfg, ranges: Ranges): void {
  new Narrowing(c, cfg, ranges).run();
}

class Narrowing {
  readonly #c: Compilation;
  readonly #cfg: Cfg;
  readonly #ranges: Ranges;
  readonly #twins = new Map<Value, Value>();
  /** The operands that the range analysis saw. */
  readonly #originalArgs = new Map<Instr | Phi, Value[]>();

  constructor(c: Compilation, cfg: Cfg, ranges: Ranges) {
    this.#c = c;
    this.#cfg = cfg;
    this.#ranges = ranges;
  }

  run(): void {
    const { fn } = this.#c;
    const b = new Builder(fn);
    const replacements: Replacements = new Map();
    const phis = new Map<Phi, Phi>();
    for (const loop of this.#cfg.loops) loop.header.trips = this.#ranges.trips(loop) ?? loop.header.trips;
    for (const { end } of fn.blocks) if (end.op === 'branch') end.args.length = 1;
    for (const { instrs } of fn.blocks) for (const instr of instrs) this.#originalArgs.set(instr, [...instr.args]);
    for (const block of fn.blocks) {
      for (const phi of [...block.phis]) {
        const twin = this.#narrowPhi(b, phi, replacements);
        if (twin) phis.set(phi, twin);
      }
    }
    let reached = 0;
    const visit = (instr: Instr, at: Builder): Value | 'remove' | undefined => {
      while (reached <= this.#cfg.order(instr.block)) this.#twinMerges(fn.blocks[reached++]!);
      return this.#originalArgs.has(instr) ? this.#narrowInstr(at, instr) : undefined;
    };
    rewrite(fn, visit, replacements);
    for (const [phi, twin] of phis) {
      b.loc = phi.loc;
      twin.args = twin.args.map((arg, k) => {
        b.block = twin.block.preds[k]!;
        return this.#lowBits(b, arg, this.#ranges.at(phi));
      });
    }
  }

  #signedness(range: Range): Signedness | undefined {
    if (!range.whole || range.nan) return undefined;
    const unsigned = range.low.sample >= 0 && range.high.sample > INT32[1];
    return this.#ranges.fits(range, unsigned ? UINT32 : INT32) ? (unsigned ? 'convertu' : 'convert') : undefined;
  }

  #narrowPhi(b: Builder, phi: Phi, replacements: Replacements): Phi | undefined {
    if (phi.type !== 'f64') return undefined;
    const range = this.#ranges.at(phi);
    const { reduction, block } = phi;
    if (
      reduction?.kind === 'fold' &&
      reduction.rounds &&
      reduction.combine === 'add' &&
      this.#ranges.fits(range, SAFE_INTEGERS)
    ) {
      phi.reduction = { ...reduction, rounds: false };
    }
    const signedness = this.#signedness(range);
    // Lanes compare their partial results as signed numbers, and the launcher reads them as such unless they wrap.
    const mustBeSigned = reduction && !(reduction.kind === 'fold' && reduction.wrap);
    if (!signedness) return this.#twinOfRunningTotal(phi, range);
    if ((reduction && range.negativeZero) || (mustBeSigned && signedness !== 'convert')) return undefined;
    // A merge on the way round such a variable would convert it in every trip.
    const staysWide = (arg: Value): boolean => arg.op === 'phi' && !!arg.reduction && !this.#twins.has(arg);
    if (!reduction && signedness === 'convertu' && phi.args.some(staysWide)) return undefined;
    const twin = Object.assign(b.fn.addPhi(block, 'i32', [...phi.args], phi.loc), {
      name: phi.name,
      reduction: phi.reduction,
    });
    if (twin.reduction?.kind === 'fold') twin.reduction = { ...twin.reduction, rounds: false };
    this.#twins.set(phi, twin);
    if (!range.negativeZero) {
      b.loc = phi.loc;
      const widened = atStart(b, block, () => b.convert('f64', twin, signedness));
      replacements.set(phi, widened);
      this.#twins.set(widened, twin);
      block.phis = block.phis.filter((other) => other !== phi);
    }
    return twin;
  }

  /** A total that outgrows 32 bits is often only stored in them, as in a prefix sum. Lanes could not share its twin. */
  #twinOfRunningTotal(phi: Phi, range: Range): Phi | undefined {
    const { block } = phi;
    const runsInOrder = this.#cfg.loopHeadedBy(block) && (block.mark?.kind ?? 'ordered') === 'ordered';
    if (!runsInOrder || phi.reduction?.kind === 'fold' || !this.#ranges.fits(range, SAFE_INTEGERS)) return undefined;
    const twin = Object.assign(this.#c.fn.addPhi(block, 'i32', [...phi.args], phi.loc), { name: phi.name });
    this.#twins.set(phi, twin);
    return twin;
  }

  /** Where integers meet that may not fit 32 bits, so do their twins. All the blocks before this one have been narrowed. */
  #twinMerges(block: Block): void {
    if (this.#cfg.loopHeadedBy(block)) return;
    for (const phi of block.phis.filter((each) => each.type === 'f64' && !this.#twins.has(each))) {
      const { whole, nan, low, high } = this.#ranges.at(phi);
      if (!whole || nan || low.least < SAFE_INTEGERS[0] || high.greatest > SAFE_INTEGERS[1]) continue;
      const twins = phi.args.map((arg) => this.#twinOf(arg));
      if (twins.every((twin) => twin !== undefined))
        this.#twins.set(phi, this.#c.fn.addPhi(block, 'i32', twins, phi.loc));
    }
  }

  #twinOf(value: Value): Value | undefined {
    const { fn } = this.#c;
    if (value.op === 'const') return fn.constant('i32', value.value);
    if (value.op === 'param' && value.integer && !this.#twins.has(value))
      this.#twins.set(value, fn.param('i32', paramFields(value)));
    return (
      this.#twins.get(value) ??
      (value.op === 'convertu' && value.type === 'f64' ? value.args[0] : widenedFrom(value, 'i32'))
    );
  }

  /** The low 32 bits of a value that is a whole number in `range`. */
  #lowBits(b: Builder, value: Value, range: Range): Value {
    const source = widenedFrom(value, 'f32') ?? value;
    return this.#twinOf(value) ?? b.op(this.#signedness(range) === 'convert' ? 'truncate' : 'toint32', source);
  }

  #narrowInstr(b: Builder, instr: Instr): Value | 'remove' | undefined {
    const { args, block } = instr;
    const ranges = this.#originalArgs.get(instr)!.map((arg) => this.#ranges.at(arg, block));
    const [x, y] = args as [Value, Value];
    const [a, c] = ranges as [Range, Range];
    const low = (k: number): Value => this.#lowBits(b, args[k]!, ranges[k]!);
    if (!x || !isFloat((instr.op === 'select' ? y : x).type))
      return instr.type === 'f64' ? this.#narrowValue(b, instr, ranges) : undefined;

    switch (instr.op) {
      case 'check':
        return this.#narrowCheck(b, instr, a, c);
      case 'load':
      case 'store':
      case 'update':
        // The check before it has shown that the index is whole and in range.
        if (instr.array.length.greatest <= MAX_SHORT_LENGTH)
          args[0] = this.#twinOf(x) ?? b.op('truncate', widenedFrom(x, 'f32') ?? x);
        // A safe load has its reach already: it may come to run without its condition.
        if (Number.isFinite(a.high.greatest)) instr.reach ??= a.high;
        return undefined;
      case 'toint32':
        return this.#toInt32(b, instr, a);
      case 'eq':
      case 'ne':
      case 'lt':
      case 'le': {
        if (x.type === 'f64' && instr.op === 'lt' && !c.whole && this.#isLoopTest(instr)) {
          // `i < bytes.length / 4` holds for the same whole numbers as the bound that is rounded up.
          const bounds = [a, this.#ranges.intervals.rounded(c, 'ceil')];
          if (bounds.every((range) => this.#signedness(range) === 'convert'))
            return b.op('lt', low(0), b.op('truncate', b.op('ceil', y)));
        }
        if (x.type !== 'f64' || !ranges.every((range) => range.whole && !range.nan)) return undefined;
        const signedness = this.#signedness(this.#ranges.intervals.union(a, c));
        if (!signedness) return undefined;
        if (signedness === 'convert' || instr.op === 'eq' || instr.op === 'ne') return b.op(instr.op, low(0), low(1));
        return instr.op === 'lt' ? b.op('ltu', low(0), low(1)) : b.op('not', b.op('ltu', low(1), low(0)));
      }
      default:
        if (instr.type === 'void' || !isFloat(instr.type)) return undefined;
        return (
          (instr.type === 'f64' ? this.#narrowValue(b, instr, ranges) : undefined) ??
          this.#cheaperFloat(b, instr, ranges)
        );
    }
  }

  #isLoopTest(test: Instr): boolean {
    const loop = this.#cfg.loopHeadedBy(test.block);
    return !!loop && test.block.end.args[0] === test && isInvariant(test.args[1]!, loop);
  }

  #narrowCheck(b: Builder, check: Check, index: Range, length: Range): 'remove' | undefined {
    const [x, y] = check.args as [Value, Value];
    const report = (holds: Value, ...values: Value[]): 'remove' => {
      b.append({ op: 'assert', type: 'void', fault: check.fault, args: [holds, ...values] });
      return 'remove';
    };
    if (length.high.greatest > INT32[1] || !length.whole || length.nan) {
      return report(b.op('and', b.op('eq', b.op('abs', b.op('trunc', x)), x), b.op('lt', x, y)), x, y);
    }
    const limit = this.#lowBits(b, y, length);
    if (this.#signedness(index)) return report(b.op('ltu', this.#lowBits(b, x, index), limit), x, limit);
    const field = this.#asField(x, check.block);
    if (field) {
      report(b.op('ltu', field.record, b.i32(Math.ceil(2 ** 31 / field.size))), x, limit);
      return report(b.op('ltu', field.index, limit), x, limit);
    }
    const saturated = this.#saturatedSum(b, x, check.block);
    if (saturated) return report(b.op('ltu', saturated, limit), x, limit);
    const source = widenedFrom(x, 'f32') ?? x;
    const whole = b.op('truncate', source);
    return report(
      b.op('and', b.op('eq', b.convert(source.type, whole), source), b.op('ltu', whole, limit)),
      source,
      limit,
    );
  }

  /** `size * record + field`, for a 32-bit `record`. A test of that alone shows that the index has not wrapped round. */
  #asField(x: Value, block: Block): { index: Value; record: Value; size: number } | undefined {
    const field = x.op === 'add' ? constantOf(x.args[1]) : 0;
    const product = x.op === 'add' ? x.args[0]! : x;
    const size = product.op === 'mul' ? constantOf(product.args[1]) : undefined;
    if (size === undefined || field === undefined || !(field >= 0 && field < size && size < 2 ** 16)) return undefined;
    const [index, record] = [this.#twinOf(x), this.#twinOf(product.args[0]!)];
    const original = this.#originalArgs.get(product as Instr)?.[0];
    return index && record && original && this.#signedness(this.#ranges.at(original, block))
      ? { index, record, size }
      : undefined;
  }

  /**
   * `start + offset`, where the loop only changes a natural 32-bit `offset`, as along a row that an index has picked.
   * With `start` clamped to 32 bits, the sum is in bounds exactly when the true one is.
   */
  #saturatedSum(b: Builder, x: Value, block: Block): Value | undefined {
    const loop = this.#cfg.loopOf(block);
    const place = loop && x.op === 'add' && x.type === 'f64' ? x.args.findIndex((arg) => isInvariant(arg, loop)) : -1;
    const ranges =
      place < 0 ? undefined : this.#originalArgs.get(x as Instr)?.map((arg) => this.#ranges.at(arg, block));
    if (!ranges) return undefined;
    const [start, offset] = [ranges[place]!, ranges[1 - place]!];
    if (!start.whole || start.nan || !this.#ranges.fits(offset, [0, INT32[1]])) return undefined;
    const clamped = b.op('lesser', b.op('greater', x.args[place]!, b.f64(INT32[0])), b.f64(INT32[1]));
    return b.op('add', b.op('truncate', clamped), this.#lowBits(b, x.args[1 - place]!, offset));
  }

  #toInt32(b: Builder, instr: Instr, range: Range): Value | undefined {
    const x = instr.args[0]!;
    const twin = x.type === 'f64' && (this.#twinOf(x) ?? this.#quotient(b, x, 'trunc', instr.block));
    if (twin) return twin;
    return this.#ranges.fits(this.#ranges.intervals.rounded(range, 'trunc'), INT32) ? b.op('truncate', x) : undefined;
  }

  /** `floor(a / k)` or `trunc(a / k)`. On a CPU `k` has to be constant: for others, doubles are as fast. */
  #quotient(b: Builder, division: Value, rounding: string, block: Block): Value | undefined {
    const { dividesIntegers } = this.#c.facts;
    const known = constantOf(division.args[1]);
    if (division.op !== 'div' || (known === undefined && !dividesIntegers)) return undefined;
    const operands = this.#originalArgs.get(division as Instr) ?? division.args;
    const [a, k] = operands.map((operand) => this.#ranges.at(operand, block)) as [Range, Range];
    const signedness = this.#signedness(k) && this.#ranges.fits(k, [1, INT32[1]]) && this.#signedness(a);
    if (!signedness) return undefined;
    const [dividend, divisor] = [this.#lowBits(b, division.args[0]!, a), this.#lowBits(b, division.args[1]!, k)];
    if (a.low.least >= 0 || signedness === 'convertu') return b.op('quotu', dividend, divisor);
    if (rounding === 'trunc') return b.op('quot', dividend, divisor);
    if (known && (known & (known - 1)) === 0) return b.op('sar', dividend, b.i32(Math.log2(known)));
    if (!dividesIntegers) return undefined;
    const roundedUp = b.op('shr', b.op('rem', dividend, divisor), b.i32(31));
    return b.op('sub', b.op('quot', dividend, divisor), roundedUp);
  }

  #narrowValue(b: Builder, instr: Instr & Value, operands: Range[]): Value | undefined {
    const range = this.#ranges.at(instr);
    if (instr.op === 'convert' || instr.op === 'convertu' || !this.#ranges.fits(range, SAFE_INTEGERS)) return undefined;
    const twin = this.#makeTwin(b, instr, operands);
    if (!twin) return undefined;
    this.#twins.set(instr, twin);
    const signedness = range.negativeZero ? undefined : this.#signedness(range);
    return signedness && b.convert('f64', twin, signedness);
  }

  #makeTwin(b: Builder, instr: Instr & Value, operands: Range[]): Value | undefined {
    const { args } = instr;
    const exact = (k: number): Value | undefined => {
      if (!this.#ranges.fits(operands[k]!, SAFE_INTEGERS)) return undefined;
      return (
        this.#twinOf(args[k]!) ??
        (this.#signedness(operands[k]!) === 'convert' ? this.#lowBits(b, args[k]!, operands[k]!) : undefined)
      );
    };
    const all = (places: number[]): Value[] | undefined => {
      const twins = places.map(exact);
      return twins.includes(undefined) ? undefined : (twins as Value[]);
    };
    const signed = (): boolean => operands.every((operand) => this.#signedness(operand) === 'convert');
    const [twins, op] = [all(instr.op === 'select' ? [1, 2] : args.map((_, k) => k)), instr.op];
    if (op === 'floor' || op === 'trunc') return twins?.[0] ?? this.#quotient(b, args[0]!, op, instr.block);
    if (!twins) return undefined;
    if (isRounding(op)) return twins[0];
    switch (op) {
      case 'add':
      case 'sub':
      case 'mul':
      case 'neg':
        return b.op(op, ...twins);
      case 'select':
        return b.op(op, args[0]!, ...twins);
      case 'abs':
      case 'min':
      case 'max':
        return signed() ? b.op(op, ...twins) : undefined;
      case 'lesser':
      case 'greater':
        return signed() ? b.op(op === 'lesser' ? 'min' : 'max', ...twins) : undefined;
      case 'math':
        return instr.op === 'math' && instr.fn === 'fmod' ? this.#remainder(b, args, twins, operands) : undefined;
      default:
        return undefined;
    }
  }

  #remainder(b: Builder, [x, y]: Value[], [dividend, divisor]: Value[], [a, c]: Range[]): Value | undefined {
    const signedness = this.#signedness(a!);
    if (!signedness || !this.#ranges.fits(c!, [1, INT32[1]])) return undefined;
    if (y!.op === 'const' || this.#c.facts.dividesIntegers)
      return b.op(a!.low.least >= 0 || signedness === 'convertu' ? 'remu' : 'rem', dividend!, divisor!);
    const quotient = b.op(signedness === 'convert' ? 'truncate' : 'toint32', b.op('div', x!, y!));
    return b.op('sub', dividend!, b.op('mul', quotient, divisor!));
  }

  /** Drops the work that a float operation does for values which cannot occur. */
  #cheaperFloat(b: Builder, instr: Instr & Value, operands: Range[]): Value | undefined {
    const { op, args } = instr;
    if (isRounding(op) && operands[0]!.whole) return args[0];
    if (op === 'abs' && isUnsigned(operands[0]!)) return args[0];
    const divisor = op === 'math' && instr.fn === 'fmod' ? constantOf(args[1]) : undefined;
    if (divisor && divisor >= 1 && isPowerOfTwo(divisor)) {
      // Nothing rounds, but a zero has to keep the dividend's sign.
      const [x, y] = args as [Value, Value];
      const rest = b.op('sub', x, b.op('mul', b.op('trunc', b.op('div', x, y)), y));
      return b.op('select', b.op('eq', rest, b.like(x, 0)), b.op('mul', x, b.like(x, 0)), rest);
    }
    if (op !== 'min' && op !== 'max') return undefined;
    // `lesser` and `greater` give their second operand when either is NaN, or both are zeros.
    const first = operands.findIndex(({ nan }) => !nan);
    if (first < 0) return undefined;
    const result = b.op(op === 'min' ? 'lesser' : 'greater', args[first]!, args[1 - first]!);
    const zerosMatter =
      (this.#c.env.precision === 'exact' || operands.every(({ whole }) => whole)) &&
      operands.every(mayBeZero) &&
      operands.some(({ negativeZero }) => negativeZero);
    if (!zerosMatter) return result;
    return op === 'max' && isUnsigned(operands[first]!) ? b.op('add', result, b.like(result, 0)) : undefined;
  }
}

function paramFields({ name, source, low, high }: Param): Parameters<Builder['fn']['param']>[1] {
  return { name, source, low, high, integer: true };
}
