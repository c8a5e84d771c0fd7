/** Operands as C text, with what a rule may want to know about them. */
import {
  type Expression,
  type GangFunction,
  isLiteral,
  isMask,
  isVector,
  type Kind,
  type Literal,
  type MaskKind,
  type Operand,
  type Variable,
} from '../../gang/code.ts';
import type { TargetFacts } from '../facts.ts';
import { Usage } from '../usage.ts';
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

export class Values {
  readonly usage: Usage;
  readonly #facts: TargetFacts;
  readonly #values = new Map<Variable, Value>();

  constructor(gang: GangFunction, facts: TargetFacts) {
    this.usage = new Usage(gang);
    this.#facts = facts;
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

  #describe(variable: Variable): Value {
    const { id, kind } = variable;
    const value = this.usage.definitionOf(variable);
    if (!value) return new Value(`v${id}`, { kind });
    const args = value.args.map((arg) => this.of(arg));
    const origin = this.usage.originOf(variable) && { op: value.op, args };
    const operandBounds = args.map(({ bounds }) => bounds);
    return new Value(`v${id}`, { kind, origin, bounds: kind === 'i16x' ? UNBOUNDED : boundsOf(value, operandBounds) });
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
