import type { Binding } from '../../closures/reflector.ts';
import type { AnyFunction } from '../../diagnostics/location.ts';
import type { ArrayId, ArrayRef, Element } from '../ir/ir.ts';
import type { Precision } from '../precision.ts';
import type { Assumptions } from '../symbolic/assumptions.ts';
import { INTEGER_CLASSES, integerClassOf, MAX_SHORT_LENGTH, type Path, type Step } from '../symbolic/paths.ts';
import type { Term } from '../symbolic/terms.ts';
import { elementOf, type TypedArrayType, typedArrayLength } from '../typed-arrays.ts';

/** Where a launch finds an array's memory: in a typed array, or in a packed copy of a plain one. */
export interface ArraySource {
  readonly path: Path;
  readonly packed: boolean;
}

/** Everything that a loop takes from outside, and what a launch must check about it. */
export class Inputs {
  /** Each path comes after the one that it starts from. */
  readonly paths: Path[] = [];
  readonly arrays = new Map<ArrayRef, ArraySource>();
  /** Tables whose rows are read from a copy, so the loop must not store to any of those rows. */
  readonly copiedRows = new Set<Path>();
  /** Plain arrays whose elements are read one by one, so the loop must not store to them under another name. */
  readonly readDirectly = new Set<Path>();
  /** For copies that are not laid out like what they stand for: the user's text for one of their elements. */
  readonly elementNames = new Map<Path, (index: number) => string>();
  /** Numbers that can be any int32, whatever the first call has. */
  readonly alwaysInt32 = new Set<Path>();
  readonly #assumptions: Assumptions;
  readonly #precision: Precision;
  readonly #known = new Map<unknown, Map<unknown, Path>>();
  readonly #aliased = new Set<Path>();
  readonly #tests: unknown[] = [];
  #arrayCount = 0;

  constructor(assumptions: Assumptions, precision: Precision) {
    this.#assumptions = assumptions;
    this.#precision = precision;
  }

  /** Arrays made from now on have this id or a later one. */
  get nextArrayId(): number {
    return this.#arrayCount;
  }

  argument(index: number, name: string, sample: unknown): Path {
    return this.#path('argument', index, () => [{ kind: 'argument', index }, name, sample]);
  }

  fixed(sample: unknown, name: string): Path {
    return this.#path('fixed', Object.is(sample, -0) ? this : sample, () => [{ kind: 'fixed' }, name, sample]);
  }

  /** The variable `name` that the function at `owner` captures. */
  capture(owner: Path, name: string, find: (fn: AnyFunction) => Binding | undefined): Path | undefined {
    const key = `captures ${name}`;
    const known = this.#known.get(owner)?.get(key);
    const binding = known ? undefined : find(owner.sample as AnyFunction);
    // A callback that is made anew for each call would otherwise need a variant for each.
    if (
      binding &&
      owner.expect?.kind === 'function' &&
      owner.kind === 'argument' &&
      this.#assumptions.fit !== 'exact'
    ) {
      return this.derived(owner, key, name, (fn: AnyFunction) => find(fn)?.read());
    }
    if (known?.kind !== 'derived') owner.expect = { kind: 'same' };
    if (!binding) return known;
    const sample = binding.read();
    const constant = !binding.mutable && (typeof sample !== 'number' || this.#assumptions.fit === 'exact');
    const builtIn = typeof sample !== 'number' && sample === BUILT_INS.get(name) && BUILT_INS.has(name);
    const isLiteral = (name === 'NaN' || name === 'Infinity') && Object.is(sample, Number(name));
    const step: Step = constant || builtIn || isLiteral ? { kind: 'fixed' } : { kind: 'binding', binding };
    return this.#path(owner, key, () => [step, name, sample]);
  }

  property(of: Path, key: PropertyKey): Path {
    const name = typeof key === 'number' ? `${of.name}[${key}]` : `${of.name}.${String(key)}`;
    return this.#path(of, typeof key === 'string' ? `.${key}` : key, () => [
      { kind: 'property', of, key },
      name,
      (of.sample as never)[key],
    ]);
  }

  /** `derive` runs at each launch, so it must accept whatever it may find. `label` tells derivations apart. */
  derived(of: Path, label: string, name: string, derive: (value: never) => unknown): Path {
    return this.#path(of, `derived ${label}`, () => [
      { kind: 'derived', of, derive },
      name,
      derive(of.sample as never),
    ]);
  }

  /** Like `derived`, from several paths. */
  computed(from: readonly Path[], label: string, name: string, compute: (...values: never[]) => unknown): Path {
    return this.#path('computed', `${label} ${from.map(({ id }) => id)}`, () => [
      { kind: 'computed', from, compute },
      name,
      compute(...from.map(({ sample }) => sample as never)),
    ]);
  }

  /** Spares launches the work of a derivation that no code uses any more. */
  retire(path: Path): void {
    Object.assign(path, { derive: () => [] });
    for (const answer of this.#known.get(path)?.values() ?? []) delete answer.expect;
  }

  /** Before a restart, so that launches make no copy that only a discarded attempt wanted. */
  forgetPackedArrays(): void {
    for (const [array, { packed }] of this.arrays) if (packed) this.arrays.delete(array);
  }

  /** Whether two paths lead to one object. Later launches must agree. */
  areSame(a: Path, b: Path): boolean {
    if (a === b) return true;
    if (!this.relate(a, b, Object.is)) return false;
    this.#aliased.add(a).add(b);
    return true;
  }

  /** Whether the array is a copy that the loop reaches under two names, so that its text does not show they are one. */
  hasTwoNames(array: ArrayRef): boolean {
    const source = this.arrays.get(array);
    if (!source?.packed) return false;
    const { path } = source;
    return this.#aliased.has(path.kind === 'derived' ? path.of : path);
  }

  /** Whether the values at two paths pass `test`. Later launches must agree. */
  relate(of: Path, to: Path, test: (a: never, b: never) => boolean): boolean {
    const sample = test(of.sample as never, to.sample as never);
    if (test === Object.is && of.kind === 'fixed' && to.kind === 'fixed') return sample;
    if (!this.#tests.includes(test)) this.#tests.push(test);
    const both = this.#path(of, `test ${this.#tests.indexOf(test)} ${to.id}`, () => [
      { kind: 'relation', of, to, test },
      of.name,
      sample,
    ]);
    both.expect = { kind: 'same' };
    return sample;
  }

  /** The number at `path`, which is assumed to stay in its class. */
  number(path: Path): Term {
    const sample = path.sample as number;
    const { terms, fit } = this.#assumptions;
    if (path.kind === 'fixed') return terms.constant(sample);
    const integerClass = this.alwaysInt32.has(path) ? 'int32' : integerClassOf(sample);
    // Only `fast32` gives whole arguments another meaning than reals.
    const numberClass = integerClass ?? (this.#precision === 'fast32' && fit !== 'general' ? 'fraction' : 'real');
    path.expect = { kind: 'number', numberClass };
    const [least, greatest] = integerClass ? INTEGER_CLASSES[integerClass] : [-Infinity, Infinity];
    return terms.input(path, 'value', sample, least, greatest);
  }

  typedArray(path: Path, type: TypedArrayType): ArrayRef {
    const length = typedArrayLength(path.sample);
    const huge = length > MAX_SHORT_LENGTH;
    path.expect = { kind: 'typed-array', huge };
    const term = this.#assumptions.terms.input(path, 'length', length, 0, huge ? 2 ** 53 : MAX_SHORT_LENGTH);
    return this.#array({ path, packed: false }, elementOf(type), term);
  }

  packedArray(path: Path, element: 'i32' | 'f64'): ArrayRef {
    return this.#array({ path, packed: true }, element, this.lengthOf(path));
  }

  /** The length of the plain array at `path`. */
  lengthOf(path: Path): Term {
    return this.#assumptions.terms.input(path, 'length', (path.sample as unknown[]).length, 0, MAX_SHORT_LENGTH);
  }

  localArray(name: string, element: Element, length: number): ArrayRef {
    return this.#newArray({ name, element, length: this.#assumptions.terms.constant(length), local: true });
  }

  #array(source: ArraySource, element: Element, length: Term): ArrayRef {
    for (const [array, { path }] of this.arrays) if (path === source.path && array.element === element) return array;
    const array = this.#newArray({ name: source.path.name, element, length, local: false });
    this.arrays.set(array, source);
    return array;
  }

  #newArray(fields: Omit<ArrayRef, 'id' | 'aliasClass'>): ArrayRef {
    const id = this.#arrayCount++;
    return { id: id as ArrayId, aliasClass: id, ...fields };
  }

  #path(owner: unknown, key: unknown, make: () => [Step, name: string, sample: unknown]): Path {
    if (!this.#known.has(owner)) this.#known.set(owner, new Map());
    const siblings = this.#known.get(owner)!;
    if (!siblings.has(key)) {
      const [step, name, sample] = make();
      const path: Path = { ...step, id: this.paths.length, name, sample };
      siblings.set(key, path);
      this.paths.push(path);
    }
    return siblings.get(key)!;
  }
}

/** Globals that nobody replaces, so launches do not read them again. */
const BUILT_INS = new Map<string, unknown>(Object.entries({ Math, Number, Array, Object, undefined }));
