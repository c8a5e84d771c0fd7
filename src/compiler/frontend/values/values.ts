import type { Function as FunctionNode } from 'acorn';
import type { TypedArrayType } from '../../../base/typed-arrays.ts';
import type { Rebuild } from '../../guards/rebuilds.ts';
import type { ArrayRef, Value } from '../../ir/ir.ts';
import type { Path } from '../../symbolic/paths.ts';
import type { Guess } from '../../symbolic/value-profile.ts';
import type { Interval } from '../bigints/intervals.ts';
import type { Site } from '../decisions.ts';
import type { Scope, Unit } from '../scope.ts';

export type Primitive = string | undefined | null | symbol;

/** What the front end knows about a JavaScript value. Only numbers, booleans and BigInts exist at run time. */
export type Val =
  | { readonly kind: 'number'; readonly ir: Value }
  | { readonly kind: 'boolean'; readonly ir: Value }
  /** `absent` stands for a property that an object does not have. */
  | { readonly kind: 'primitive'; readonly value: Primitive; readonly absent?: true }
  | BigIntValue
  | Host
  | LocalObject
  | Closure
  | View
  | Row
  | Union
  | Deferred
  /** What an earlier trip of a loop left in a variable, and which no longer exists. It must not be read. */
  | { readonly kind: 'lost' };

/** A BigInt in two's complement. Without a `range`, only its low words are known. */
export interface BigIntValue {
  readonly kind: 'bigint';
  /** As many as the range needs, the least significant first. */
  readonly words: readonly Value[];
  readonly range: Interval | undefined;
  readonly sum?: Sum | undefined;
}

/** A BigInt as the sum of what loops have added to it. */
export interface Sum {
  /** Limb `k` counts units of `2 ** (16 * k)`. */
  readonly limbs: readonly Value[];
  /** The number of terms. */
  readonly count: Value;
  /** How many low bits the value has in common with the sum of the limbs. */
  readonly bits: number;
  /** Holds 0 and each term. Missing once the value has been cut down. */
  readonly terms: Interval | undefined;
  /** The loop that carries it: its depth in the nest, and its kind. */
  readonly depth: number;
  readonly isParallel: boolean;
}

/** An object or function from outside the loop. */
export interface Host {
  readonly kind: 'host';
  readonly path: Path;
}

/** An object made inside the loop. Its properties are values in the flow's state; it never reaches memory. */
export interface LocalObject {
  readonly kind: 'object';
  readonly prototype: Host | undefined;
  /** Set for arrays and typed arrays, whose elements are properties like any other. */
  readonly arrayType?: ArrayType | undefined;
  /** The expressions that may have made it. */
  readonly sites: readonly Site[];
  /** Objects that may be this same one, because a join chose between them. */
  readonly aliases: Set<LocalObject>;
}

export type ArrayType = TypedArrayType | ArrayConstructor;
export type Fields = ReadonlyMap<PropertyKey, Val>;

/** A function made inside the kernel. */
export interface Closure {
  readonly kind: 'closure';
  readonly node: FunctionNode;
  readonly scope: Scope;
  readonly unit: Unit;
  /** The translator's size when it was made, which tells whether a loop is older. */
  readonly born: number;
}

/** Numbers in memory: `length` elements of `array`, from `offset` on. */
export interface View {
  readonly kind: 'view';
  readonly array: ArrayRef;
  readonly type: ArrayType;
  readonly offset: Value;
  readonly length: Value;
  /** Set for an array that the loop made. */
  readonly site?: Site | undefined;
  /** A `Tag` for each element, where a local plain array may hold more than numbers. */
  readonly tags?: ArrayRef | undefined;
  /** One element that takes the place of `length`, where that changes. */
  readonly count?: ArrayRef | undefined;
  /** Set where the room for a local array is a guess. */
  readonly guess?: Guess | undefined;
}

/** `table[index]`, for a table outside the loop that holds objects, arrays or strings. The index is in bounds. */
export interface Row {
  readonly kind: 'row';
  readonly table: Path;
  readonly index: Value;
  readonly isText?: boolean | undefined;
}

/** `options[tag]`. No option is itself a union, and two of one class (join.ts) are the same. */
export interface Union {
  readonly kind: 'union';
  readonly tag: Value;
  readonly options: readonly Val[];
}

/** A message or an error, which is built in JavaScript only if it is thrown. */
export interface Deferred {
  readonly kind: 'deferred';
  readonly typeName: 'string' | 'object';
  readonly numbers: readonly Value[];
  readonly rebuild: Rebuild;
  readonly born: number;
  /** That of an error, for `instanceof` in a `catch` block. */
  readonly prototype?: object;
  /** The properties that the loop gives an error. */
  readonly assigned?: LocalObject | undefined;
  /** The last of `numbers` is what this string converts to. */
  readonly isNumeral?: true;
}

export const UNDEFINED: Val = { kind: 'primitive', value: undefined };
export const LOST: Val = { kind: 'lost' };
export const ABSENT: Val = { kind: 'primitive', value: undefined, absent: true };

export const number = (ir: Value): Val => ({ kind: 'number', ir });
export const boolean = (ir: Value): Val => ({ kind: 'boolean', ir });
export const primitive = (value: Primitive): Val => ({ kind: 'primitive', value });

export function optionsOf(value: Val): readonly Val[] {
  return value.kind === 'union' ? value.options : [value];
}

export function isUndefined(value: Val): boolean {
  return value.kind === 'primitive' && value.value === undefined;
}

export function isNullish(value: Val): boolean {
  return value.kind === 'primitive' && (value.value === undefined || value.value === null);
}

export function isString(value: Val): boolean {
  return typeName(value) === 'string';
}

/** The JavaScript value, if it is a primitive that is known now. */
export function known(value: Val): { value: Primitive | number | boolean | bigint } | undefined {
  if (value.kind === 'bigint')
    return value.range && value.range[0] === value.range[1] ? { value: value.range[0] } : undefined;
  if (value.kind === 'primitive') return value;
  if ((value.kind !== 'number' && value.kind !== 'boolean') || value.ir.op !== 'const') return undefined;
  return { value: value.kind === 'number' ? value.ir.value : value.ir.value !== 0 };
}

/** What `typeof` gives. */
export function typeName(value: Val): string {
  switch (value.kind) {
    case 'number':
    case 'boolean':
    case 'bigint':
      return value.kind;
    case 'primitive':
      return typeof value.value;
    case 'host':
      return typeof value.path.sample;
    case 'row':
      return value.isText ? 'string' : 'object';
    case 'closure':
      return 'function';
    case 'deferred':
      return value.typeName;
    default:
      return 'object';
  }
}

/** Keys that no script can write begin so: `#private` names, accessors, and notes of the translator's own. */
export const HIDDEN = '\0';
