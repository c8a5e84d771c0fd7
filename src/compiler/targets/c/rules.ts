/** How a target spells gang code in C: a table from an operation and its kinds to an expression. */
import type { Kind } from '../../gang/code.ts';
import type { TargetFacts } from '../facts.ts';
import type { Value } from './values.ts';

/** A C expression that needs no parentheses around it. */
export type Code = string | Value;

export type Rule = (a: Value, b: Value, c: Value, d: Value) => Code;

/**
 * A key is an operation and the kind of its values, as in `min f32x`. These have other keys:
 *
 *     convert f32x f64x 1     from, to, and the half; also `convertu`, `truncate` and `splat`
 *     load u8                 (address), of a whole register; `load u8 masked` also takes the mask
 *     load u8 i16x            (address), into lanes of 16 bits; `store 1 i16x` is the reverse
 *     load f32 f64x           (address), of as many elements as make one register of doubles; optional
 *     store 1                 (address, value), by the bytes in an element; `store 1 masked` likewise
 *     gather f64x 1           (base, indices, scale, mask), with the half for doubles
 *     scatter f64x 1          (base, indices, value, mask)
 */
export type Rules = Readonly<Record<string, Rule>>;

export interface CTarget {
  readonly facts: TargetFacts;
  /** What the C compiler needs to use the target's instructions. */
  readonly flags: readonly string[];
  /** Macros that the rules use. */
  readonly prelude: readonly string[];
  readonly rules: Rules;
}

/** The same rules for several kinds. */
export function forKinds<K extends Kind>(kinds: readonly K[], rulesOf: (kind: K) => Rules): Rules {
  const keyed = (kind: K) => Object.entries(rulesOf(kind)).map(([op, rule]) => [`${op} ${kind}`, rule]);
  return Object.fromEntries(kinds.flatMap(keyed));
}

/** A rule for each half of a register. */
export function forHalves(key: string, ruleOf: (half: 0 | 1) => Rule): Rules {
  return { [`${key} 0`]: ruleOf(0), [`${key} 1`]: ruleOf(1) };
}

export function cast(type: string, value: Code): string {
  return `((${type})${value})`;
}

export function call(name: string, ...args: (Code | number)[]): string {
  return `${name}(${args.join(', ')})`;
}

export function infix(operator: string): (a: Code, b: Code) => string {
  return (a, b) => `(${a} ${operator} ${b})`;
}

/** The memory at `address`, which may have any alignment, as a `type`. */
export function at(type: string, address: Code): string {
  return `(*(any_${type} *)${address})`;
}

/** An operand of inline assembly. */
export function operand(constraint: string, value: Code): string {
  return `"${constraint}"(${value})`;
}

/** Instructions without effects. `%0` is the result, and the inputs follow. */
export function asm(type: string, text: string, constraint: string, ...inputs: string[]): string {
  return `({ ${type} r; __asm__("${text}" : "${constraint}"(r) : ${inputs.join(', ')}); r; })`;
}

/** Computes each value once, under its name. */
export function withLocals(type: string, locals: Record<string, Code>, result: Code): string {
  const declarations = Object.entries(locals).map(([name, value]) => `${name} = ${value}`);
  return `({ ${type} ${declarations.join(', ')}; ${result}; })`;
}
