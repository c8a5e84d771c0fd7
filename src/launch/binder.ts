/**
 * Writes the JavaScript function that decides whether a variant suits a launch, and if so fills in its frame.
 *
 *     const p1 = args[3]; if (typedArrayName(p1) !== 'Float64Array') return OTHER_KIND;     paths and expectations
 *     const t2 = typedArrayLength(p1); if ((t0 <= t2) !== true) return NEAR_MISS;           terms and guards
 *     numbers[8] = t2; arrays[0] = p1; return BOUND;                                        the frame
 *
 * Whatever can run the user's code, such as a getter, comes before any length or address is read. The user's names and
 * values never appear in the text: it reaches them as constants.
 */
import { functionText } from '../closures/function-source.ts';
import type { ArrayUse, CompiledLoop } from '../compiler/compile.ts';
import { roundToType, type Value } from '../compiler/ir/ir.ts';
import { factsOf, isPureOp } from '../compiler/ir/ops.ts';
import type { Guard } from '../compiler/symbolic/assumptions.ts';
import { INTEGER_CLASSES, integerClassOf, MAX_SHORT_LENGTH, type Path } from '../compiler/symbolic/paths.ts';
import type { Term, TermOp } from '../compiler/symbolic/terms.ts';
import { typedArrayLength, typedArrayName } from '../compiler/typed-arrays.ts';
import type { AnyFunction } from '../diagnostics/location.ts';
import type { Backend, Executable } from './backend.ts';
import type { Frame } from './frame.ts';
import type { KernelLoop } from './kernel-loop.ts';

export const Verdict = {
  bound: 0,
  /** The launch has other types or other functions. */
  otherKind: 1,
  /** Only its numbers differ from what the variant assumes, so a looser variant would have served. */
  nearMiss: 2,
} as const;

export type Verdict = (typeof Verdict)[keyof typeof Verdict];

export type Binder = (args: readonly unknown[], frame: Frame) => Verdict;

// biome-ignore format: one operation a line
const TERM_CODE: Record<TermOp, (a: string, b: string) => string> = {
  add: (a, b) => `${a} + ${b}`,
  mul: (a, b) => `${a} * ${b}`,
  div: (a, b) => `${a} / ${b}`,
  min: (a, b) => `Math.min(${a}, ${b})`,
  max: (a, b) => `Math.max(${a}, ${b})`,
  floor: (a) => `Math.floor(${a})`,
  ceil: (a) => `Math.ceil(${a})`,
  trunc: (a) => `Math.trunc(${a})`,
};

export interface BinderParts {
  readonly loop: KernelLoop;
  readonly compiled: CompiledLoop;
  /** In the order of `Frame.arrays`. */
  readonly arrays: readonly ArrayUse[];
  readonly slots: Executable['terms'];
  readonly addressOf: Backend['addressOf'];
}

/** Needs the paths' samples, and keeps only those that later launches are compared with. */
export function writeBinder(parts: BinderParts): Binder {
  return new BinderWriter(parts).write();
}

class BinderWriter {
  readonly #parts: BinderParts;
  readonly #lines: string[] = [];
  readonly #constants: unknown[] = [];
  /** Variables that last from one launch to the next. */
  readonly #memos: string[] = [];
  readonly #names = new Map<Path | Term, string>();

  constructor(parts: BinderParts) {
    this.#parts = parts;
  }

  write(): Binder {
    const { compiled, arrays, slots } = this.#parts;
    const { env, results } = compiled.compilation;
    const { paths } = env.inputs;
    for (const path of paths) this.#readPath(path);
    for (const path of paths) this.#checkNumberClass(path);
    const views = arrays.map((use, index) => (use.packed ? this.#pack(use, index) : this.#nameOf(use.path)));
    for (const [array, { path, packed }] of env.inputs.arrays) if (!packed) this.#checkLength(path, array.length);
    for (const guard of env.assumptions.guards) this.#checkGuard(guard);

    this.#emit('const { values, arrays, totals } = frame, { numbers } = frame.runner;');
    for (const [term, slot] of slots) this.#emit(`numbers[${slot}] = ${this.#term(term)};`);
    for (const [k, { start }] of results.entries()) this.#emit(`totals[${k}] = ${this.#value(start)};`);
    for (const [k, view] of views.entries()) this.#emit(`arrays[${k}] = ${view};`);
    for (const path of paths.filter(isKeptInFrame)) this.#emit(`values[${path.id}] = ${this.#nameOf(path)};`);

    const body = `'use strict';
      const [${this.#constants.map((_, k) => `c${k}`).join(', ')}] = constants;
      ${this.#memos.map((memo) => `let ${memo} = NaN;`).join(' ')}
      return function bind(args, frame) {\n${this.#lines.join('\n')}\nreturn ${Verdict.bound};\n};`;
    return new Function('constants', body)(this.#constants);
  }

  #emit(line: string): void {
    this.#lines.push(line);
  }

  #require(condition: string, otherwise: Verdict): void {
    this.#emit(`if (!(${condition})) return ${otherwise};`);
  }

  #constant(value: unknown): string {
    const known = this.#constants.findIndex((other) => Object.is(other, value));
    return `c${known >= 0 ? known : this.#constants.push(value) - 1}`;
  }

  #define(owner: Path | Term, name: string, code: string): string {
    this.#emit(`const ${name} = ${code};`);
    this.#names.set(owner, name);
    return name;
  }

  #nameOf(path: Path): string {
    return path.kind === 'fixed' ? this.#constant(path.sample) : this.#names.get(path)!;
  }

  #readPath(path: Path): void {
    if (path.kind === 'fixed') return;
    const name = this.#define(path, `p${path.id}`, this.#stepCode(path));
    const condition = this.#kindTest(path, name);
    if (condition) this.#require(condition, Verdict.otherKind);
  }

  #stepCode(path: Exclude<Path, { kind: 'fixed' }>): string {
    switch (path.kind) {
      case 'argument':
        return `args[${path.index}]`;
      case 'binding':
        return `${this.#constant(path.binding)}.read()`;
      case 'property':
        return `${this.#nameOf(path.of)}[${this.#constant(path.key)}]`;
      case 'relation':
        return `${this.#constant(path.test)}(${this.#nameOf(path.of)}, ${this.#nameOf(path.to)})`;
      case 'computed':
        return `${this.#constant(path.compute)}(${path.from.map((source) => this.#nameOf(source))})`;
      case 'derived':
        return `${this.#constant(path.derive)}(${this.#nameOf(path.of)})`;
    }
  }

  #kindTest({ expect, sample }: Path, name: string): string | undefined {
    switch (expect?.kind) {
      case undefined:
        return undefined;
      case 'same':
        return `Object.is(${name}, ${this.#constant(sample)})`;
      case 'number':
        return `typeof ${name} === 'number'`;
      case 'instance': {
        const prototype = this.#constant(Object.getPrototypeOf(sample));
        return `typeof ${name} === 'object' && ${name} !== null && Object.getPrototypeOf(${name}) === ${prototype}`;
      }
      case 'typed-array':
        return `${this.#constant(typedArrayName)}(${name}) === ${this.#constant(typedArrayName(sample))}`;
      case 'function':
        return `${this.#constant(textTest(expect.text))}(${name})`;
    }
  }

  #checkNumberClass(path: Path): void {
    if (path.expect?.kind !== 'number' || path.expect.numberClass === 'real') return;
    const name = this.#nameOf(path);
    const { numberClass } = path.expect;
    if (numberClass === 'fraction') {
      this.#require(`!Number.isInteger(${name}) || !${this.#constant(integerClassOf)}(${name})`, Verdict.nearMiss);
      return;
    }
    const [least, greatest] = INTEGER_CLASSES[numberClass];
    const whole = `Math.trunc(${name}) === ${name} && !Object.is(${name}, -0)`;
    this.#require(`${name} >= ${least} && ${name} <= ${greatest} && ${whole}`, Verdict.nearMiss);
  }

  #pack({ path, array }: ArrayUse, index: number): string {
    this.#emit(`const a${index} = frame.packers[${index}].pack(${this.#nameOf(path)});`);
    this.#require(`a${index}`, Verdict.otherKind);
    // The copy's length is the one that the code must keep to.
    if (this.#names.has(array.length)) {
      this.#require(`a${index}.length === ${this.#term(array.length)}`, Verdict.otherKind);
    } else this.#define(array.length, `t${array.length.id}`, `a${index}.length`);
    return `a${index}`;
  }

  #checkLength(path: Path, term: Term): void {
    const [array, length] = [this.#nameOf(path), this.#term(term)];
    const loop = this.#constant(this.#parts.loop);
    this.#emit(`if (${length} === 0) ${loop}.requireAttached(${array}, ${this.#constant(path.name)});`);
    const huge = term.greatest > MAX_SHORT_LENGTH;
    this.#require(`${length} ${huge ? '>' : '<='} ${MAX_SHORT_LENGTH}`, Verdict.otherKind);
  }

  #checkGuard(guard: Guard): void {
    const terms = guard.terms.map((term) => this.#term(term));
    if (guard.kind === 'at-most') {
      this.#require(`(${terms[0]} <= ${terms[1]}) === ${guard.expected}`, Verdict.nearMiss);
      return;
    }
    // A predicate may solve equations, so its answer is kept for as long as its numbers stay the same.
    const newMemo = (): string => this.#memos[this.#memos.push(`m${this.#memos.length}`) - 1]!;
    const [answer, seen] = [newMemo(), terms.map(newMemo)];
    this.#emit(`if (${terms.map((term, k) => `${term} !== ${seen[k]}`).join(' || ')}) {`);
    this.#emit(`${answer} = ${this.#constant(guard.test)}([${terms.join(', ')}]);`);
    this.#emit(`${terms.map((term, k) => `${seen[k]} = ${term};`).join(' ')} }`);
    this.#require(`${answer} === ${guard.expected}`, Verdict.nearMiss);
  }

  /** Emits what a term needs, once, and gives its name. */
  #term(term: Term): string {
    if (term.op === 'const') return literal(term.sample);
    return this.#names.get(term) ?? this.#define(term, `t${term.id}`, this.#termCode(term));
  }

  #termCode(term: Exclude<Term, { op: 'const' }>): string {
    if (term.op !== 'input') {
      const [a, b] = term.args.map((arg) => this.#term(arg));
      return TERM_CODE[term.op](a!, b!);
    }
    const { path, aspect } = term;
    const name = this.#nameOf(path);
    if (aspect === 'value') return name;
    if (aspect === 'address') return `${this.#constant(this.#parts.addressOf)}(${name})`;
    return typedArrayName(path.sample) ? `${this.#constant(typedArrayLength)}(${name})` : `${name}.length`;
  }

  /** A value from before the loop. */
  #value(value: Value): string {
    if (value.op === 'const') return literal(value.value);
    const round = (code: string): string =>
      value.type === 'f64' ? code : `${this.#constant(roundToType)}('${value.type}', ${code})`;
    if (value.op === 'param' && typeof value.source !== 'string') return round(this.#term(value.source));
    const fold = isPureOp(value.op) && factsOf(value.op).fold;
    if (!fold) throw new Error(`A result of the loop starts from a '${value.op}', which a launch cannot work out.`);
    const [a, b = '0', c = '0'] = value.args.map((arg) => this.#value(arg));
    return round(`${this.#constant(fold)}(${a}, ${b}, ${c}, '${value.type}')`);
  }
}

/** Whether `Frame.values` has it. Numbers leave a loop as its results, and a fixed value stays in its path. */
function isKeptInFrame({ kind, expect }: Path): boolean {
  return kind !== 'fixed' && kind !== 'relation' && expect?.kind !== 'number';
}

function literal(value: number): string {
  return `(${Object.is(value, -0) ? '-0' : value})`;
}

function textTest(text: string): (value: unknown) => boolean {
  const known = new WeakSet<object>();
  return (value) => {
    if (typeof value !== 'function') return false;
    if (!known.has(value) && functionText(value as AnyFunction) === text) known.add(value);
    return known.has(value);
  };
}
