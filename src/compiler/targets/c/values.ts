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
  type Operand,
  type Statement,
  type Variable,
} from '../../gang/code.ts';
import type { TargetFacts } from '../facts.ts';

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

  constructor(text: string, known: Partial<Pick<Value, 'kind' | 'constant' | 'origin'>> = {}) {
    this.#text = text;
    this.kind = known.kind;
    this.constant = known.constant;
    this.origin = known.origin;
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
  loop?: Label | undefined;
  value?: Expression;
}

export class Values {
  readonly #facts: TargetFacts;
  readonly #usage = new Map<Variable, Usage>();
  readonly #values = new Map<Variable, Value>();

  constructor({ variables, params, body }: GangFunction, facts: TargetFacts) {
    this.#facts = facts;
    for (const variable of variables) {
      this.#usage.set(variable, { assignments: 0, reads: 0, scoped: !params.has(variable), invariant: false });
    }
    this.#survey(body, new Set(), undefined);
  }

  /** Whether the variable has one value, and can be declared where it gets it. */
  isTemporary(variable: Variable): boolean {
    const { assignments, scoped } = this.#usage.get(variable)!;
    return assignments === 1 && scoped;
  }

  of(operand: Operand): Value {
    const { kind } = operand;
    if (isLiteral(operand)) {
      const constant = typeof operand.value === 'number' ? operand.value : undefined;
      return new Value(this.#literal(operand), { kind, constant });
    }
    if (!this.#values.has(operand)) {
      this.#values.set(operand, new Value(`v${operand.id}`, { kind, origin: this.#originOf(operand) }));
    }
    return this.#values.get(operand)!;
  }

  #originOf(variable: Variable): Origin | undefined {
    const { reads, invariant, value } = this.#usage.get(variable)!;
    if (!this.isTemporary(variable) || reads > 1 || invariant) return undefined;
    const keepsValue = (arg: Operand): boolean =>
      isLiteral(arg) || this.isTemporary(arg) || this.#usage.get(arg)!.assignments === 0;
    const { op, args } = value!;
    return args.every(keepsValue) ? { op, args: args.map((arg) => this.of(arg)) } : undefined;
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
      }
      if (statement.op === 'set') {
        const usage = this.#usage.get(statement.to)!;
        Object.assign(usage, { assignments: usage.assignments + 1, value: statement.value, loop });
        inScope.add(statement.to);
        declared.push(statement.to);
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

  #maskLiteral(kind: 'm32' | 'm64', value: Literal['value']): string {
    const { registerBytes, maskRegisters } = this.#facts;
    const words = kind === 'm64' ? 2 : 1;
    const lanes = typeof value === 'number' ? new Array<number>(registerBytes / 4 / words).fill(value) : value;
    if (maskRegisters) return `((${kind})0x${lanes.reduce((bits, on, k) => bits | (on << k), 0).toString(16)})`;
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
  if (type === 'bool' || type === 'i32') {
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
