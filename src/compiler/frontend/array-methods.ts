import type { AnyFunction } from '../../diagnostics/location.ts';
import { typedArrayPrototype } from '../typed-arrays.ts';

type Numbers = number[] & { constructor: new (length: number) => Numbers };
type Callback<T> = (element: number, index: number, array: Numbers) => T;

/** Array methods, written in the kernel language so that they inline like any helper. They use no captures. */
const BODIES = {
  forEach(this: Numbers, visit: Callback<void>, receiver: unknown): void {
    for (let k = 0; k < this.length; k++) visit.call(receiver, this[k]!, k, this);
  },
  map(this: Numbers, change: Callback<number>, receiver: unknown): Numbers {
    const result = new this.constructor(this.length);
    for (let k = 0; k < this.length; k++) result[k] = change.call(receiver, this[k]!, k, this);
    return result;
  },
  reduce(
    this: Numbers,
    step: (total: number, ...rest: Parameters<Callback<void>>) => number,
    ...start: number[]
  ): number {
    if (start.length === 0 && this.length === 0) throw new TypeError('Reduce of empty array with no initial value');
    let total = start.length > 0 ? start[0]! : this[0]!;
    for (let k = start.length > 0 ? 0 : 1; k < this.length; k++) total = step(total, this[k]!, k, this);
    return total;
  },
  findIndex(this: Numbers, test: Callback<boolean>, receiver: unknown): number {
    for (let k = 0; k < this.length; k++) if (test.call(receiver, this[k]!, k, this)) return k;
    return -1;
  },
  find(this: Numbers, test: Callback<boolean>, receiver: unknown): number | undefined {
    for (let k = 0; k < this.length; k++) if (test.call(receiver, this[k]!, k, this)) return this[k];
    return undefined;
  },
  some(this: Numbers, test: Callback<boolean>, receiver: unknown): boolean {
    for (let k = 0; k < this.length; k++) if (test.call(receiver, this[k]!, k, this)) return true;
    return false;
  },
  every(this: Numbers, test: Callback<boolean>, receiver: unknown): boolean {
    for (let k = 0; k < this.length; k++) if (!test.call(receiver, this[k]!, k, this)) return false;
    return true;
  },
  indexOf(this: Numbers, wanted: number, from = 0): number {
    const first = Math.trunc(from) || 0;
    for (let k = first < 0 ? Math.max(this.length + first, 0) : first; k < this.length; k++)
      if (this[k] === wanted) return k;
    return -1;
  },
  includes(this: Numbers, wanted: number, from = 0): boolean {
    const first = Math.trunc(from) || 0;
    for (let k = first < 0 ? Math.max(this.length + first, 0) : first; k < this.length; k++) {
      if (this[k] === wanted || (Number.isNaN(wanted) && Number.isNaN(this[k]))) return true;
    }
    return false;
  },
  at(this: Numbers, index: number): number | undefined {
    const whole = Math.trunc(index) || 0;
    const place = whole < 0 ? this.length + whole : whole;
    return place >= 0 && place < this.length ? this[place] : undefined;
  },
  fill(this: Numbers, value: number, start = 0, end = this.length): Numbers {
    const [first, last] = [start, end].map((bound) => Math.trunc(bound) || 0) as [number, number];
    const stop = last < 0 ? this.length + last : Math.min(last, this.length);
    for (let k = first < 0 ? Math.max(this.length + first, 0) : first; k < stop; k++) this[k] = value;
    return this;
  },
  slice(this: Numbers, start = 0, end = this.length): Numbers {
    const place = (bound: number): number =>
      bound <= -1 ? Math.max(this.length + Math.trunc(bound), 0) : Math.min(Math.trunc(bound) || 0, this.length);
    const first = place(start);
    const result = new this.constructor(Math.max(place(end) - first, 0));
    for (let k = 0; k < result.length; k++) result[k] = this[first + k]!;
    return result;
  },
  reverse(this: Numbers): Numbers {
    for (let low = 0, high = this.length - 1; low < high; low++, high--)
      [this[low], this[high]] = [this[high]!, this[low]!];
    return this;
  },
  push(this: Numbers, ...values: number[]): number {
    for (const value of values) this[this.length] = value;
    return this.length;
  },
  /** Every element is read before the first is stored, because the two may overlap. */
  set(this: Numbers, source: Numbers, offset = 0): void {
    const values = [...source];
    const first = Math.trunc(offset) || 0;
    if (first < 0 || first + values.length > this.length) throw new RangeError('offset is out of bounds');
    for (let k = 0; k < values.length; k++) this[first + k] = values[k]!;
  },
  /** An insertion sort, which is stable like the built-in one. */
  sort(this: Numbers, compare?: (a: number, b: number) => number): Numbers {
    if (!compare && Array.isArray(this))
      throw new TypeError('In a kernel, sort() on a plain array needs a comparison function');
    const after = (a: number, b: number): boolean =>
      compare ? compare(a, b) > 0 : a > b || (Number.isNaN(a) && !Number.isNaN(b)) || (a === b && 1 / a > 1 / b);
    for (let k = 1; k < this.length; k++) {
      const value = this[k]!;
      let place = k;
      for (; place > 0 && after(this[place - 1]!, value); place--) this[place] = this[place - 1]!;
      this[place] = value;
    }
    return this;
  },
};

const bodies = new Set<unknown>(Object.values(BODIES));

/** The body for each built-in method of arrays and typed arrays. */
export const ARRAY_METHODS = new Map<unknown, AnyFunction>(
  Object.entries(BODIES).flatMap(([name, body]) =>
    [Array.prototype, typedArrayPrototype]
      .filter((owner) => name in owner)
      .map((owner) => [owner[name as never], body] as const),
  ),
);

export function isArrayMethodBody(fn: unknown): boolean {
  return bodies.has(fn);
}
