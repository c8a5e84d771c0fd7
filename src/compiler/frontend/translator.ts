import type { AnyNode } from 'acorn';
import type { Reflector } from '../../closures/reflector.ts';
import type { AnyFunction } from '../../diagnostics/location.ts';
import type { Builder } from '../ir/builder.ts';
import type { Loc, Param, Value } from '../ir/ir.ts';
import { LIMITS } from '../limits.ts';
import type { Precision } from '../precision.ts';
import { Refusal } from '../refusal.ts';
import type { Assumptions } from '../symbolic/assumptions.ts';
import type { Path } from '../symbolic/paths.ts';
import { isWhole, type Term } from '../symbolic/terms.ts';
import { isBuiltInBody } from './bodies.ts';
import { Decisions, type Site } from './decisions.ts';
import { type Fault, refuseIfReached } from './faults.ts';
import { Flow } from './flow.ts';
import type { Inputs } from './inputs.ts';
import { type Cell, Scope, type Unit } from './scope.ts';
import type { ScratchUse } from './scratch.ts';
import type { Catcher } from './try.ts';
import {
  boolean,
  type Closure,
  type Host,
  type LocalObject,
  number,
  type Primitive,
  primitive,
  type Val,
} from './values.ts';

/** What one loop's translation works with. It outlives a restart. */
export interface Environment {
  readonly reflector: Reflector;
  readonly inputs: Inputs;
  readonly assumptions: Assumptions;
  readonly precision: Precision;
  readonly hasFma: boolean;
  /** Where an array lies. Views of one buffer are as far apart as their bytes, and different buffers do not overlap. */
  readonly addressOf: (view: ArrayBufferView) => number;
  readonly faults: Fault[];
}

/** A statement that `break` or `continue` can name. */
export interface Target {
  readonly labels: readonly string[];
  readonly kind: 'block' | 'switch' | 'loop' | 'parallel';
  readonly onBreak: object;
  readonly onContinue: object;
}

/** One inlined call. */
export interface Frame {
  readonly unit: Unit;
  readonly closure?: Closure | undefined;
  readonly args?: readonly Val[] | undefined;
  /** The user's text for `this`, in a built-in method. */
  readonly receiverName?: string | undefined;
  readonly caller?: Frame | undefined;
  readonly calledAt: Loc | undefined;
  /** The offsets of the calls that led here. */
  readonly trail: string;
  readonly depth: number;
  readonly sizeAtEntry: number;
  readonly targets: Target[];
  readonly result: Cell;
  /** Runs the parent class's constructor, inside a constructor. */
  readonly callSuper?: ((args: Val[]) => void) | undefined;
  /** Translates the body of the loop that consumes a generator. */
  readonly onYield?: ((element: Val) => void) | undefined;
  /** Gives the result of a recursive call, in a function that runs on a stack. */
  readonly recall?: ((receiver: Val, args: readonly Val[]) => Val) | undefined;
  /** The stacks that the recursion under this call has taken. */
  stacks?: number;
  /** Goes round again, in a function whose tail calls became a loop. */
  again?: (receiver: Val, args: Val[]) => never;
}

/** About what a function of the math library adds when it is inlined. */
const MATH_CALL_SIZE = 50;

/** The position of a translation: which call, scope and block it stands in. */
export class Translator {
  readonly env: Environment;
  readonly b: Builder;
  readonly flow: Flow;
  readonly decisions: Decisions;
  frame: Frame;
  scope = new Scope();
  /** Inside the operand of `throw`, where calls are put off until the error is built. */
  throwing = false;
  /** Where a `throw` goes, inside `try`. It is `outside` if a parallel loop stands between. */
  catcher: Catcher | 'outside' | undefined;
  /** Inside the math library, whose tables are constant and whose lines mean nothing to users. */
  inLibrary = false;
  localElements = 0;
  mathCalls = 0;
  /** The size of the translation when each local object was last stored to. */
  readonly lastChanges = new Map<LocalObject, number>();
  /** The properties that have been given to functions which the loop made. */
  readonly functionProperties = new Map<Closure, LocalObject>();
  /** The size of the translation when the innermost loop that is not unrolled began. */
  loopStart = 0;
  /** If births are recorded: the trip that each of the loops around is in, and the objects made so far. */
  readonly trips: Val[] = [];
  objectCount = 0;
  /** The objects that leave the loop in a variable, a property or an error. */
  readonly describedObjects: LocalObject[] = [];
  readonly scratchUses = new Map<object, ScratchUse>();
  /** The kernel's variables that this loop assigns. */
  assignedLocals: ReadonlySet<string> = new Set();
  /** The first refusal that was left for the run to raise. */
  firstPutOff: Refusal | undefined;
  readonly #params = new Map<Term, Param>();
  readonly #firstId: number;

  constructor(env: Environment, b: Builder, unit: Unit, decisions = new Decisions()) {
    this.decisions = decisions;
    this.frame = {
      unit,
      calledAt: undefined,
      trail: '',
      depth: 0,
      sizeAtEntry: 0,
      targets: [],
      result: { name: 'the result' },
    };
    this.env = env;
    this.b = b;
    this.flow = new Flow(b);
    this.#firstId = b.fn.nextId();
  }

  /** Inside the JavaScript body of a built-in method, which keeps the location of its call. */
  get inBuiltIn(): boolean {
    return isBuiltInBody(this.frame.unit.path.sample);
  }

  /** Runs `translate` with errors and new instructions pointing at `node`. */
  at<T>(node: AnyNode, translate: () => T): T {
    const outer = this.b.loc;
    const { unit, calledAt } = this.frame;
    if (!this.inLibrary && !this.inBuiltIn) {
      this.b.loc = {
        fn: unit.path.sample as AnyFunction,
        offset: node.start - unit.source.offset,
        inlinedAt: calledAt,
      };
    }
    const result = translate();
    this.b.loc = outer;
    return result;
  }

  within<T>(scope: Scope, translate: () => T, frame = this.frame): T {
    const outer = { scope: this.scope, frame: this.frame };
    Object.assign(this, { scope, frame });
    try {
      return translate();
    } finally {
      Object.assign(this, outer);
    }
  }

  /** The user's text for `node`, cut short. */
  textOf(node: AnyNode): string {
    if (this.inBuiltIn && node.type === 'ThisExpression') return this.frame.receiverName ?? 'the array';
    const { text, offset } = this.frame.unit.source;
    const whole = text.slice(node.start - offset, node.end - offset).replace(/\s+/g, ' ');
    return whole.length > 40 ? `${whole.slice(0, 39)}…` : whole;
  }

  siteOf(node: AnyNode): Site {
    return `${this.frame.trail} ${node.start}`;
  }

  /** Users cannot edit a package, so there only an iteration that reaches the code fails. */
  refuse(cause: string, hint: string): never {
    const { fn, offset } = this.b.loc;
    const inPackage =
      this.frame.depth > 0 && fn && /^node:|[\\/]node_modules[\\/]/.test(this.env.reflector.locate(fn, offset).file);
    if (inPackage) refuseIfReached(this, cause, hint);
    this.refuseNow(cause, hint);
  }

  refuseNow(cause: string, hint: string): never {
    throw new Refusal(this.b.loc, cause, hint);
  }

  /** A measure of the work done so far, discarded attempts included. */
  get size(): number {
    return this.b.fn.nextId() - this.#firstId + MATH_CALL_SIZE * this.mathCalls;
  }

  checkSize(): void {
    if (this.size <= LIMITS.operations) return;
    this.refuseNow(
      `This loop has more than ${LIMITS.operations} operations once its helpers are inlined`,
      'Split it into several loops, or call a helper from a loop instead of many times over.',
    );
  }

  number(value: number): Val {
    return number(this.b.f64(value));
  }

  literal(value: Primitive | number | boolean): Val {
    if (typeof value === 'number') return this.number(value);
    return typeof value === 'boolean' ? boolean(this.b.bool(value)) : primitive(value);
  }

  fixed(value: object, name: string): Host {
    return { kind: 'host', path: this.env.inputs.fixed(value, name) };
  }

  numberAt(path: Path): Value {
    return path.kind === 'fixed'
      ? this.b.f64(path.sample as number)
      : this.param(this.env.inputs.number(path), path.name);
  }

  /** A launch-time number, as a double. */
  param(term: Term, name: string): Value {
    if (term.op === 'const' || this.decisions.pinned.has(term)) return this.b.f64(term.sample);
    if (!this.#params.has(term)) {
      const integer = isWhole(term);
      const bound = (fallback: number): Term => (integer ? term : this.env.assumptions.terms.constant(fallback));
      const fields = { name, source: term, low: bound(-Infinity), high: bound(Infinity), integer };
      this.#params.set(term, this.b.fn.param('f64', fields));
    }
    return this.#params.get(term)!;
  }
}
