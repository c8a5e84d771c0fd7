/** What the x86-64 rules are written with. An `i32` or `bool` in a general register always has an upper half of 0. */
import { ELEMENT_BYTES, isMask, isVector, type Kind, type TargetFacts } from '../gang.ts';
import type { Bank, Instruction, Scratch, Value, Variant } from '../machine/code.ts';
import { type Block, dominates } from '../machine/flow.ts';
import { Node, type NodeKind } from '../machine/graph.ts';
import { laneBytes, laneData, type Rules, Selector } from '../machine/selector.ts';
import { type Address, type Code, isAddress, isValue, type Operand, type Step } from './code.ts';
import { type Form, formOf, isVectorType, type Length, memoryBytes, registerBytes } from './forms.ts';
import type { Banks } from './registers.ts';

/** A node that is a load may become an operand in memory. */
export type Input = Node | Operand;

export interface Extension {
  readonly facts: TargetFacts;
  readonly rules: Rules<X64Selector>;
}

export interface Sequence {
  readonly result?: Value | undefined;
  /** The steps, or several ways to write them. */
  readonly ways: readonly { readonly steps: readonly Step[]; readonly tied?: Value | undefined }[];
  readonly scratch?: readonly Scratch[];
  readonly early?: boolean;
  readonly effect?: Instruction<Code>['effect'];
  readonly after?: Code['after'];
}

/** Displacements beyond this go into a register, so that adding the frame's offset cannot overflow. */
const MAX_DISPLACEMENT = 2 ** 30;

function isVectorKind(kind: NodeKind): boolean {
  return isVector(kind as Kind);
}

export class X64Selector extends Selector<Code> {
  readonly facts: TargetFacts;
  readonly bank: Banks;
  /** Of a vector. */
  readonly bytes: Length;
  readonly avx: boolean;
  /** Of the instructions that are being written: 16 in the rules for scalars. */
  length: Length = 16;
  protected readonly banks: readonly Bank[];
  protected readonly rules: Rules<X64Selector>;
  /** Where an access has shown that an index is not negative. */
  readonly #natural = new Map<Node, Block>();

  constructor({ facts, rules }: Extension, banks: Banks) {
    super();
    this.facts = facts;
    this.rules = rules;
    this.bank = banks;
    this.banks = [banks.general, banks.vector, ...(facts.maskRegisters ? [banks.mask] : [])];
    this.bytes = facts.registerBytes as Length;
    this.avx = this.bytes > 16;
  }

  newValueOf(kind: NodeKind): Value {
    const { general, vector, mask } = this.bank;
    if (kind === 'f32' || kind === 'f64') return this.newValue(vector, 16);
    const bank = !isVectorKind(kind) ? general : this.facts.maskRegisters && isMask(kind as Kind) ? mask : vector;
    return this.newValue(bank, bank.bytes);
  }

  protected literalOf(kind: NodeKind, literal: number | readonly number[]): Value {
    const { general, vector, mask } = this.bank;
    if (kind === 'i32' || kind === 'bool') return this.constant(general, laneData('i32', [literal as number], 8));
    if (!this.facts.maskRegisters || !isMask(kind as Kind))
      return this.constant(vector, laneData(kind, literal, isVectorKind(kind) ? this.bytes : 16));
    if (typeof literal === 'number') return this.constant(mask, laneData(kind, literal, 8));
    return this.constant(mask, laneData('i32', [literal.reduce((bits, on, k) => bits | (on << k), 0)], 8));
  }

  protected override applyRule(node: Node): Value | undefined {
    const isWide = isVectorKind(node.kind) || node.args.some(({ kind }) => isVectorKind(kind));
    return this.within(isWide ? this.bytes : 16, () => super.applyRule(node));
  }

  /** Writes with vectors of another length. */
  within<T>(length: Length, write: () => T): T {
    const outer = this.length;
    this.length = length;
    const written = write();
    this.length = outer;
    return written;
  }

  /** One instruction. Its form's first operand is the result, and `inputs` are the others. */
  op(name: string, ...inputs: Input[]): Value {
    if (!formOf(name).commutes) return this.either([name, ...inputs]);
    return this.either([name, ...inputs], [name, inputs[1]!, inputs[0]!]);
  }

  /** One of several instructions that give the same. Those that can take a load as an operand are preferred. */
  either(...choices: (readonly [name: string, ...inputs: Input[]])[]): Value {
    const result = this.resultOf(choices[0]![0]);
    const all = choices.map((choice) => this.#step(choice[0], choice.with(0, result) as Input[]));
    const folding = all.find(readsMemory);
    // All ways need the same inputs, so they have to fold the same load.
    const idsOf = (step: Step): string =>
      `${valuesOf(step)
        .map(({ id }) => id)
        .sort()}`;
    const steps = folding ? all.filter((step) => readsMemory(step) && idsOf(step) === idsOf(folding)) : all;
    return this.sequence({ result, ways: steps.map((step) => ({ steps: [step], tied: this.tiedIn(step) })) });
  }

  /** One instruction in the lanes of `mask`. The others are those of `otherwise`, or 0. */
  masked(mask: Value, otherwise: Value | undefined, ...choices: readonly Step[]): Value {
    const { bank, bytes } = choices[0]!.operands[0] as Value;
    const result = this.newValue(bank, bytes);
    const zeroing = !otherwise && bank !== this.bank.mask && !choices[0]!.form.mnemonic.includes('blendm');
    const ways = choices.map((choice) => {
      const step = { ...choice, operands: choice.operands.with(0, result), mask, zeroing };
      return { steps: [step], tied: otherwise ?? this.tiedIn(step) };
    });
    return this.sequence({ result, ways });
  }

  /** An instruction that writes memory. */
  write(name: string, operands: readonly Input[], mask?: Value): undefined {
    this.sequence({ ways: [{ steps: [{ ...this.step(name, ...operands), mask }] }], effect: 'writes' });
    return undefined;
  }

  resultOf(name: string): Value {
    const shape = formOf(name).operands[0]!;
    if (isVectorType(shape.type))
      return this.newValue(this.bank.vector, Math.max(registerBytes(shape, this.length), 16));
    return this.newValue(shape.type === 'k' ? this.bank.mask : this.bank.general, 8);
  }

  /** Takes all of the form's operands. */
  step(name: string, ...inputs: Input[]): Step {
    return this.#step(name, inputs);
  }

  #step(name: string, inputs: readonly Input[]): Step {
    const form = formOf(name);
    const operands = inputs.map((input, k) => {
      if (!(input instanceof Node)) return input;
      return (k === form.rm && this.#inMemory(input, form, k)) || this.valueFor(input);
    });
    return { form, length: this.length, operands, mask: undefined, zeroing: false };
  }

  /** The input that a step overwrites. */
  tiedIn({ form, operands }: Step): Value | undefined {
    const role = form.operands[1]?.role;
    const overwrites = role === 't' || (!this.avx && (role === 'v' || form.operands[0]!.role === 'v'));
    return overwrites ? (operands[1] as Value) : undefined;
  }

  /** Steps that nothing may come between. */
  sequence({ result, ways, scratch = [], early = false, effect, after }: Sequence): Value {
    const first = ways[0]!;
    const inputs: Value[] = [];
    let reads = false;
    let immediates = 0;
    for (const step of first.steps) {
      for (const value of valuesOf(step)) {
        if (value !== result && !inputs.includes(value) && !scratch.some((each) => each.value === value))
          inputs.push(value);
      }
      for (const operand of step.operands)
        immediates += typeof operand === 'number' ? operand : isAddress(operand) ? operand.displacement : 0;
      reads ||= readsMemory(step);
    }
    if (first.tied && !inputs.includes(first.tied)) inputs.push(first.tied);
    const variants = ways.map(
      ({ steps, tied }): Variant<Code> => ({ code: { steps, after }, tied, foldable: foldableIn(steps, inputs, tied) }),
    );
    const divides = first.steps.some(({ form }) => form.divides);
    effect ??= reads ? 'reads' : 'none';
    return this.emit({ result, inputs: inputs, scratch, early, divides, effect, variants }, immediates)!;
  }

  protected giveTheSame(a: Instruction<Code>, b: Instruction<Code>): boolean {
    const [first, second] = [a.variants[0]!, b.variants[0]!];
    const isSameOperand = (x: Operand, y: Operand): boolean =>
      x === a.result ? y === b.result : x === y || (isAddress(x) && isAddress(y) && isSameAddress(x, y));
    const isSameStep = (step: Step, k: number): boolean => {
      const { form, length, mask, operands } = second.code.steps[k]!;
      const isAlike = step.form === form && step.length === length && step.mask === mask;
      return isAlike && step.operands.every((operand, place) => isSameOperand(operand, operands[place]!));
    };
    const { steps } = first.code;
    return first.tied === second.tied && steps.length === second.code.steps.length && steps.every(isSameStep);
  }

  /** Where a load or store starts, or `skip` bytes further on. */
  addressOf(access: Node, skip = 0): Address {
    // As scalar code, so that accesses of every width share it.
    return this.within(16, () => this.#addressOf(access, skip));
  }

  #addressOf(access: Node, skip: number): Address {
    const { op, args, scale, offset } = access;
    const index = args[1]!;
    const start = this.baseOf(access);
    const displacement = start.displacement + scale * offset + skip;
    const place = displacement + scale * (index.constant ?? Infinity);
    if (Math.abs(place) < MAX_DISPLACEMENT) return { base: start.base, displacement: place };
    const isMasked = args.length > (op === 'store' ? 3 : 2);
    if (offset <= 0 && !isMasked && (op === 'load' || op === 'store') && !this.#isNatural(index))
      this.#natural.set(index, this.block);
    // It does no harm if a prefetch misses its place.
    const maySplit = (op === 'prefetch' || this.#isNatural(index)) && Math.abs(displacement) < MAX_DISPLACEMENT;
    const [row, column] = (maySplit && this.#asRowAndColumn(index)) || [];
    if (row) {
      const base = this.op('lea 64', { base: start.base, index: row, scale, displacement: 0 });
      return { base, index: this.#widened(column!), scale, displacement };
    }
    const wide = this.#widened(index);
    if (Math.abs(displacement) < MAX_DISPLACEMENT) return { base: start.base, index: wide, scale, displacement };
    const far = this.op('add 64', wide, this.op('movsxd', this.literal('i32', offset)));
    return { base: start.base, index: far, scale, displacement: start.displacement + skip };
  }

  /** The start of an access's memory. */
  baseOf({ args: [memory] }: Node): Address {
    return memory!.op === 'local'
      ? { base: 'locals', displacement: memory!.offset }
      : { base: this.valueFor(memory!), displacement: 0 };
  }

  /** Whether `node` is a load of whole lanes that could be done here. */
  isPlainLoad(node: Node): boolean {
    return this.canReload(node) && node.args.length === 2 && ELEMENT_BYTES[node.element!] === laneBytes(node.kind);
  }

  #widened(index: Node): Value {
    return this.#isNatural(index) ? this.valueFor(index) : this.op('movsxd', this.valueFor(index));
  }

  /**
   * A sum that is not negative as what is fixed in this loop, in 64 bits, and the one term that is not. If one of those is
   * not negative either, it has not wrapped.
   */
  #asRowAndColumn(index: Node): readonly [row: Value, column: Node] | undefined {
    if (index.op !== 'add' || !this.isNear(index)) return undefined;
    const [row, column] = index.args as [Node, Node];
    if (row.block && row.bounds[0] >= 0 && !this.isNear(row)) return [this.valueFor(row), column];
    const terms = index.args.flatMap((arg) => (arg.op === 'add' && this.isNear(arg) ? arg.args : arg));
    const [counter, ...others] = terms.filter((term) => this.isNear(term));
    if (counter?.op !== 'phi' || counter.bounds[0] < 0 || others.length > 0) return undefined;
    const fixed = terms.filter((term) => term !== counter).map((term) => this.valueFor(term));
    return [
      this.op(
        'movsxd',
        fixed.reduce((sum, term) => this.apply('add', 'i32', sum, term)),
      ),
      counter,
    ];
  }

  #isNatural(index: Node): boolean {
    const shown = this.#natural.get(index);
    return index.kind === 'address' || index.bounds[0] >= 0 || (!!shown && dominates(shown, this.block));
  }

  #inMemory(node: Node, form: Form, k: number): Address | undefined {
    if (node.uses !== 1) return undefined;
    const shape = form.operands[k]!;
    const bytes = memoryBytes(shape, this.length);
    if (node.op === 'splat') {
      const [scalar] = node.args as [Node];
      const fits = this.bytes === 64 && bytes === 64 && form.lane === laneBytes(node.kind) && form.lane >= 4;
      const folds = fits && !form.name.startsWith('mov') && scalar.uses === 1 && this.isPlainLoad(scalar);
      return folds ? { ...this.addressOf(scalar), broadcast: true } : undefined;
    }
    const loaded = isVectorKind(node.kind) ? this.bytes : laneBytes(node.kind);
    // SSE needs a whole register's worth to be aligned.
    return this.isPlainLoad(node) && bytes <= loaded && (this.avx || bytes < 16) ? this.addressOf(node) : undefined;
  }
}

function isSameAddress(a: Address, b: Address): boolean {
  return a.base === b.base && a.index === b.index && a.scale === b.scale && a.displacement === b.displacement;
}

function readsMemory({ form, operands }: Step): boolean {
  return form.mnemonic !== 'lea' && operands.some(isAddress);
}

/** With repeats. */
function valuesOf({ operands, mask }: Step): Value[] {
  const values = mask ? [mask] : [];
  for (const operand of operands) {
    if (isValue(operand)) values.push(operand);
    if (!isAddress(operand)) continue;
    if (typeof operand.base !== 'string') values.push(operand.base);
    if (operand.index) values.push(operand.index);
  }
  return values;
}

/** An input that is read once, by an operand that may be in memory. Slots and constants are aligned. */
function foldableIn(steps: readonly Step[], inputs: readonly Value[], tied: Value | undefined): Value | undefined {
  for (const { form, length, operands } of steps) {
    const value = form.rm < 0 ? undefined : operands[form.rm];
    if (!isValue(value) || value === tied || !inputs.includes(value)) continue;
    if (memoryBytes(form.operands[form.rm]!, length) <= value.bytes && countReads(steps, value) === 1) return value;
  }
  return undefined;
}

function countReads(steps: readonly Step[], value: Value): number {
  let reads = 0;
  for (const step of steps) for (const other of valuesOf(step)) if (other === value) reads++;
  return reads;
}
