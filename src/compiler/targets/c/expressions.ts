/** Finds the rule for each expression and access, and spells those that are the same on every target. */
import {
  type Expression,
  isVector,
  type Kind,
  type Memory,
  type Operand,
  type Operation,
  type Place,
  type Statement,
} from '../../gang/code.ts';
import { ELEMENT_BYTES } from '../../ir/ir.ts';
import { shuffle } from './portable.ts';
import { type Code, type CTarget, cast, type Rule } from './rules.ts';
import { Value, type Values } from './values.ts';

type Computed = Extract<Expression, { op: Operation }>;
type Scattered = Extract<Statement | Expression, { op: 'gather' | 'scatter' }>;

export function nameOf({ id }: Memory): string {
  return `array${id}`;
}

export class Expressions {
  readonly #target: CTarget;
  readonly #values: Values;

  constructor(target: CTarget, values: Values) {
    this.#target = target;
    this.#values = values;
  }

  expression(expression: Expression, to: Kind): Code {
    const args = expression.args.map((arg) => this.#values.of(arg));
    const [a, b, c] = args as [Value, Value, Value];
    switch (expression.op) {
      case 'copy':
        return a;
      case 'bitcast':
        return cast(to, a);
      case 'vector':
        return `(${to}){${args.join(', ')}}`;
      case 'lane':
        return `${a}[${expression.lane}]`;
      case 'shuffle':
        return shuffle(to === 'f64x' ? 'i64x' : to === 'i16x' ? to : 'i32x', a, b, expression.lanes);
      case 'select':
        return a.kind === 'bool' ? `${a} ? ${b} : ${c}` : this.#apply(['select', to], args);
      case 'convert':
        return this.#loadAsDoubles(expression) ?? this.#convert(expression, args, to);
      case 'convertu':
      case 'truncate':
      case 'splat':
        return this.#convert(expression, args, to);
      case 'load':
        return this.#load(expression, a, b, to);
      case 'gather':
        return this.#scattered(
          expression,
          to,
          new Value(`${ELEMENT_BYTES[expression.memory.element]}`),
          expression.args[1],
        );
      case 'misalignment': {
        const { memory } = expression;
        const address = this.#address({ memory, offset: 0 }, a);
        return `(-(i64)${address} & ${this.#target.facts.registerBytes - 1}) / ${ELEMENT_BYTES[memory.element]}`;
      }
      default:
        return this.#apply([expression.op, a.kind], args);
    }
  }

  store(place: Place, operands: readonly Operand[]): Code {
    const [index, value, mask] = operands.map((operand) => this.#values.of(operand)) as [Value, Value, Value?];
    if (!isVector(value.kind!)) return `${this.#element(place, index)} = ${value}`;
    const key = ['store', ELEMENT_BYTES[place.as ?? place.memory.element], variant(value.kind!, mask)];
    return this.#apply(key, [this.#address(place, index), value, mask!]);
  }

  scatter(statement: Scattered): Code {
    const [, value, mask] = statement.args;
    return this.#scattered(statement, value!.kind, this.#values.of(value!), mask);
  }

  #load(place: Place, index: Value, mask: Value | undefined, to: Kind): Code {
    if (!isVector(to)) return this.#element(place, index);
    return this.#apply(
      ['load', place.as ?? place.memory.element, variant(to, mask)],
      [this.#address(place, index), mask!],
    );
  }

  #convert({ op, half }: Computed, args: readonly Value[], to: Kind): Code {
    return this.#apply([op, args[0]!.kind, to, half], args);
  }

  /** Reading half a register again is cheaper than moving it down. */
  #loadAsDoubles({ args, half }: Computed): Code | undefined {
    const load = this.#values.usage.repeatableLoad(args[0]!);
    const key = `load ${load?.memory.element} f64x`;
    if (!load || load.as || args[0]!.kind === 'i16x' || half === undefined || !(key in this.#target.rules))
      return undefined;
    const offset = load.offset + (half * this.#target.facts.registerBytes) / 8;
    return this.#apply([key], [this.#address({ ...load, offset }, this.#values.of(load.args[0]!))]);
  }

  #scattered({ op, memory, half, args }: Scattered, kind: Kind, third: Value, mask: Operand | undefined): Code {
    const lanes = this.#values.of(mask ?? { kind: kind === 'f64x' ? 'm64' : 'm32', value: 1 });
    return this.#apply([op, kind, half], [new Value(nameOf(memory)), this.#values.of(args[0]!), third, lanes]);
  }

  #element(place: Place, index: Value): string {
    if (place.as) return `*(any_${place.as} *)${this.#address(place, index)}`;
    return `${nameOf(place.memory)}[${position(place, index)}]`;
  }

  #address(place: Place, index: Value): Value {
    return new Value(`(${nameOf(place.memory)} + (${position(place, index)}))`);
  }

  #apply(words: readonly (string | number | undefined)[], args: readonly Value[]): Code {
    const key = words.filter((word) => word !== undefined).join(' ');
    const rule = this.#target.rules[key];
    if (!rule) throw new Error(`This target has no rule for '${key}'.`);
    return rule(...(args as Parameters<Rule>));
  }
}

function variant(kind: Kind, mask: Value | undefined): string | undefined {
  return kind === 'i16x' ? kind : mask && 'masked';
}

/** In 64 bits, so that the sum does not wrap and the offset can become part of the instruction. */
function position({ offset }: Place, index: Value): string {
  return offset === 0 ? `(i64)${index}` : `(i64)${index} ${offset < 0 ? '-' : '+'} ${Math.abs(offset)}`;
}
