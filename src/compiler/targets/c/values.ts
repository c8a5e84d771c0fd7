/** Operands as C text, with what a rule may want to know about them. */
import {
  type Expression,
  type GangFunction,
  isLiteral,
  isMask,
  isVector,
  type Kind,
  type Label,
  type Literal,
  type MaskKind,
  type Operand,
  type Statement,
  type Variable,
} from '../../gang/code.ts';
import type { TargetFacts } from '../facts.ts';
import { type Bounds, boundsOf, UNBOUNDED } from './bounds.ts';

/** How a value was computed. */
export interface Origin {
  readonly op: Expression['op'];
  readonly args: readonly Value[];
}

export class Value {
  readonly #text: string;
  readonly kind: Kind | undefined;
  /** The number in every lane, if it is a literal. */
  readonly constant: number | undefined;
  /** Set where a rule may fold the computation into its own instruction. The C compiler then drops the original. */
  readonly origin: Origin | undefined;
  /** Only meaningful for integers. */
  readonly bounds: Bounds;

  constructor(text: string, known: Partial<Pick<Value, 'kind' | 'constant' | 'origin' | 'bounds'>> = {}) {
    this.#text = text;
    this.kind = known.kind;
    this.constant = known.constant;
    this.origin = known.origin;
    this.bounds = known.bounds ?? UNBOUNDED;
  }

  /** The operands, if this is the result of `op`. */
  from(op: Origin['op']): readonly Value[] | undefined {
    return this.origin?.op === op ? this.origin.args : undefined;
  }

  /** Whether both are one variable or equal literals. */
  is(other: Value | undefined): boolean {
    return other !== undefined && this.#text === other.#text;
  }

  toString(): string {
    return this.#text;
  }
}

interface Usage {
  assignments: number;
  reads: number;
  /** Whether every read comes after an assignment that is still in scope. */
  scoped: boolean;
  /** Whether it is read in a loop that its assignment stands outside of. */
  invariant: boolean;
  /** Whether a store stands between its assignment and a read. */
  outlivesStore: boolean;
  loop?: Label | undefined;
  storesBefore?: number;
  value?: Expression;
}

export class Values {
  readonly #facts: TargetFacts;
  readonly #usage = new Map<Variable, Usage>();
  readonly #values = new Map<Variable, Value>();
  #stores = 0;

  constructor({ variables, params, body }: GangFunction, facts: TargetFacts) {
    this.#facts = facts;
    for (const variable of variables) {
      const scoped = !params.has(variable);
      this.#usage.set(variable, { assignments: 0, reads: 0, scoped, invariant: false, outlivesStore: false });
    }
    this.#survey(body, new Set(), undefined);
  }

  /** Whether the variable has one value, and can be declared where it gets it. */
  isTemporary(variable: Variable): boolean {
    const { assignments, scoped } = this.#usage.get(variable)!;
    return assignments === 1 && scoped;
  }

  of(operand: Operand): Value {
    if (isLiteral(operand)) {
      const { kind, value } = operand;
      const known = typeof value === 'number' ? { constant: value, bounds: [value | 0, value | 0] as const } : {};
      return new Value(this.#literal(operand), { kind, ...known });
    }
    if (!this.#values.has(operand)) this.#values.set(operand, this.#describe(operand));
    return this.#values.get(operand)!;
  }

  /** The load that `operand` comes from, if it would still give the same wherever `operand` is read. */
  repeatableLoad(operand: Operand): Extract<Expression, { op: 'load' }> | undefined {
    if (isLiteral(operand) || !this.#isRepeatable(operand)) return undefined;
    const { value, outlivesStore } = this.#usage.get(operand)!;
    return value?.op === 'load' && value.args.length === 1 && !outlivesStore ? value : undefined;
  }

  #describe(variable: Variable): Value {
    const { id, kind } = variable;
    if (!this.isTemporary(variable)) return new Value(`v${id}`, { kind });
    const { reads, value } = this.#usage.get(variable)!;
    const args = value!.args.map((arg) => this.of(arg));
    const origin = reads === 1 && this.#isRepeatable(variable) ? { op: value!.op, args } : undefined;
    return new Value(`v${id}`, {
      kind,
      origin,
      bounds:
        kind === 'i16x'
          ? UNBOUNDED
          : boundsOf(
              value!,
              args.map(({ bounds }) => bounds),
            ),
    });
  }

  /** Whether its operands keep their values up to each read, and no read runs more often than the assignment. */
  #isRepeatable(variable: Variable): boolean {
    const { invariant, value } = this.#usage.get(variable)!;
    const keepsValue = (arg: Operand): boolean =>
      isLiteral(arg) || this.isTemporary(arg) || this.#usage.get(arg)!.assignments === 0;
    return this.isTemporary(variable) && !invariant && value!.args.every(keepsValue);
  }

  #survey(statements: readonly Statement[], inScope: Set<Variable>, loop: Label | undefined): void {
    const declared: Variable[] = [];
    for (const statement of statements) {
      for (const operand of operandsOf(statement)) {
        if (isLiteral(operand)) continue;
        const usage = this.#usage.get(operand)!;
        usage.reads++;
        usage.scoped &&= inScope.has(operand);
        usage.invariant ||= usage.loop !== loop;
        usage.outlivesStore ||= usage.storesBefore !== this.#stores;
      }
      if (statement.op === 'set') {
        const usage = this.#usage.get(statement.to)!;
        usage.assignments++;
        Object.assign(usage, { value: statement.value, loop, storesBefore: this.#stores });
        inScope.add(statement.to);
        declared.push(statement.to);
      } else if ('memory' in statement) {
        this.#stores++;
      } else if (statement.op === 'if') {
        this.#survey(statement.yes, inScope, loop);
        this.#survey(statement.no, inScope, loop);
      } else if ('body' in statement) {
        this.#survey(statement.body, inScope, statement.op === 'loop' ? statement.label : loop);
      }
    }
    for (const variable of declared) inScope.delete(variable);
  }

  #literal({ kind, value }: Literal): string {
    if (!isVector(kind)) return scalarLiteral(kind, value as number);
    if (isMask(kind)) return this.#maskLiteral(kind, value);
    const lane = (number: number): string => scalarLiteral(kind.slice(0, -1), number);
    return typeof value === 'number' ? `${kind}_of(${lane(value)})` : `((${kind}){${value.map(lane).join(', ')}})`;
  }

  #maskLiteral(kind: MaskKind, value: Literal['value']): string {
    const { registerBytes, maskRegisters } = this.#facts;
    const words = { m16: 0.5, m32: 1, m64: 2 }[kind];
    const lanes = typeof value === 'number' ? new Array<number>(registerBytes / 4 / words).fill(value) : value;
    if (maskRegisters) return `((${kind})0x${lanes.reduce((bits, on, k) => bits + on * 2 ** k, 0).toString(16)})`;
    if (typeof value === 'number') return `i32x_of(${-value})`;
    return `((${kind}){${lanes.flatMap((on) => new Array(words).fill(-on)).join(', ')}})`;
  }
}

function operandsOf(statement: Statement): readonly Operand[] {
  if (statement.op === 'set') return statement.value.args;
  if (statement.op === 'if') return [statement.test];
  if (statement.op === 'poll') return [statement.cost];
  return 'args' in statement ? statement.args : [];
}

function scalarLiteral(type: string, value: number): string {
  if (type === 'bool' || type === 'i16' || type === 'i32') {
    const whole = value | 0;
    // 2147483648 would be a long.
    return whole === -(2 ** 31) ? '(-2147483647 - 1)' : whole < 0 ? `(${whole})` : `${whole}`;
  }
  const [number, suffix] = type === 'f32' ? [Math.fround(value), 'f'] : [value, ''];
  if (Number.isNaN(number)) return `__builtin_nan${suffix}("")`;
  const digits = String(Math.abs(number));
  const size =
    digits === 'Infinity' ? `__builtin_inf${suffix}()` : `${digits}${/[.e]/.test(digits) ? '' : '.0'}${suffix}`;
  return number < 0 || Object.is(number, -0) ? `(-${size})` : size;
}
