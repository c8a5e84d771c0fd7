/** From gang code straight to a Wasm module. src/backends/wasm/memory/abi.ts says how it is called. */
import { LoopStatus } from '../../../base/launch-abi.ts';
import {
  type Expression,
  FUEL,
  type GangCallee,
  type GangFunction,
  type Kind,
  type Label,
  type Memory,
  type Statement,
} from '../../../compiler/gang/code.ts';
import { Usage } from '../../../compiler/gang/usage.ts';
import { ELEMENT_BYTES, type Param } from '../../../compiler/ir/ir.ts';
import { type BlockLayout, SLOTS, slotOf } from '../../cpu/block-layout.ts';
import type { WasmProgram } from '../memory/abi.ts';
import { Accesses } from './accesses.ts';
import { access, apply, applyAt, type Code, f64, i32, RARELY, structured } from './binary.ts';
import { Locals } from './locals.ts';
import { encodeModule, FIRST_FUNCTION, POLL_FUNCTION, type WasmFunction, type WasmGlobal } from './module.ts';
import type { ValueType } from './opcodes.ts';
import { operation } from './operations.ts';
import { truncate } from './scalars.ts';

/** Carries the fuel from one unit to the next. */
const FUEL_GLOBAL = 0;
/** Keeps the frames of two threads off one pair of cache lines. */
const LINE_BYTES = 128;

/** The parameters of the loop. `run` has the first three. */
const FRAME = applyAt('local.get', 0);
const FIRST = applyAt('local.get', 1);
const LAST = applyAt('local.get', 2);
const RESULTS = applyAt('local.get', 3);
/** A callee has the frame and this. */
const EXCHANGE = applyAt('local.get', 1);

/** With `apart`, each of the launch's arrays has a memory of its own. */
export function printWasm(gang: GangFunction, layout: BlockLayout, name: string, apart = false): WasmProgram {
  const globals: WasmGlobal[] = [{ type: 'i32', start: i32(0) }];
  let frameBytes = toWholeLines(8 * layout.slots);
  const functions = [gang, ...gang.callees].map((each: GangFunction | GangCallee) => {
    const printer = new FunctionPrinter(each, layout, globals, frameBytes);
    const printed = printer.print('name' in each ? each.name : name, apart);
    ({ frameBytes } = printer);
    return printed;
  });
  const bytes = encodeModule([...functions, printRun(layout)], globals, 1 + (apart ? layout.arrays.size : 0));
  return { bytes, frameBytes };
}

/**
 * Turns units into iterations. V8 starts a function in slow code and swaps in fast code only between calls, so a
 * loop with results, which is called for each unit, changes over soonest as a function of its own.
 */
function printRun({ results }: BlockLayout): WasmFunction {
  const [startLocal, statusLocal] = [1, 3];
  const [start, end, status] = [FIRST, LAST, applyAt('local.get', statusLocal)];
  const iteration = (unit: Code): Code => apply('f64.min', apply('f64.mul', unit, slot(SLOTS.unit)), slot(SLOTS.count));
  const callLoop = (until: Code, resultsAt: Code): Code =>
    applyAt('call', FIRST_FUNCTION, FRAME, iteration(start), iteration(until), resultsAt);
  const next = apply('f64.add', start, f64(1));
  const partials = truncate('f64', apply('f64.add', slot(SLOTS.partials), apply('f64.mul', start, f64(8 * results))));
  const eachUnit = structured(
    'loop',
    applyAt('local.set', statusLocal, callLoop(next, partials)),
    applyAt('local.set', startLocal, next),
    applyAt('br_if', 0, apply('i32.and', apply('i32.eqz', status), apply('f64.lt', start, end))),
  );
  const code = [
    applyAt('global.set', FUEL_GLOBAL, i32(FUEL)),
    results > 0 ? [eachUnit, status] : callLoop(end, i32(0)),
  ];
  return { name: 'run', params: ['i32', 'f64', 'f64'], locals: ['i32'], code };
}

function slot(index: number): Code {
  return access('f64.load', 8 * index, FRAME);
}

function toWholeLines(bytes: number): number {
  return Math.ceil(bytes / LINE_BYTES) * LINE_BYTES;
}

/** Prints the loop or one of its callees. No function is active twice, so each has a fixed part of the frame. */
class FunctionPrinter {
  frameBytes: number;
  readonly #gang: GangFunction | GangCallee;
  readonly #params: readonly ValueType[];
  readonly #addresses = new Map<Memory, Code>();
  readonly #layout: BlockLayout;
  readonly #locals: Locals;
  readonly #accesses: Accesses;
  readonly #fuel: number;
  /** What surrounds the current statement, outermost first. An `if` has no label. */
  readonly #nest: (Label | undefined)[] = [];

  constructor(gang: GangFunction | GangCallee, layout: BlockLayout, globals: WasmGlobal[], frameBytes: number) {
    this.#gang = gang;
    this.#layout = layout;
    const isCallee = 'exchange' in gang;
    this.#params = isCallee ? ['i32', 'i32'] : ['i32', 'f64', 'f64', 'i32'];
    this.#locals = new Locals(this.#params.length, globals, new Usage(gang), !isCallee);
    this.#accesses = new Accesses(this.#locals);
    this.#fuel = this.#locals.add('i32');
    this.frameBytes = frameBytes;
  }

  print(name: string, apart: boolean): WasmFunction {
    const locals = this.#locals;
    this.#placeMemories(apart);
    const code = [
      applyAt('local.set', this.#fuel, applyAt('global.get', FUEL_GLOBAL)),
      [...this.#gang.params].map(([variable, source]) => locals.set(variable, this.#param(source, variable.kind))),
      this.#gang.body.map((statement) => this.#statement(statement)),
      i32(LoopStatus.done),
    ];
    return { name, params: this.#params, locals: locals.settle(), code: [locals.prologue, code] };
  }

  #placeMemories(apart: boolean): void {
    const arrays = [...this.#layout.arrays.keys()];
    for (const memory of this.#gang.memories) {
      if ('array' in memory) {
        const address = truncate('f64', slot(this.#layout.arrays.get(memory.array)!));
        this.#accesses.place(memory, address, apart ? 1 + arrays.indexOf(memory.array) : 0);
      } else if ('exchange' in this.#gang && memory === this.#gang.exchange) {
        this.#accesses.place(memory, EXCHANGE);
      } else {
        this.#addresses.set(memory, apply('i32.add', FRAME, i32(this.frameBytes)));
        this.#accesses.place(memory, this.#addresses.get(memory)!);
        this.frameBytes += toWholeLines(memory.length * ELEMENT_BYTES[memory.element]);
      }
    }
  }

  #param(source: Param['source'], kind: Kind): Code {
    const value = source === 'first' ? FIRST : source === 'last' ? LAST : slot(slotOf(this.#layout, source));
    if (kind === 'bool') return apply('f64.ne', value, f64(0));
    return kind === 'i32' ? truncate('f64', value) : kind === 'f32' ? apply('f32.demote_f64', value) : value;
  }

  #body(statements: readonly Statement[], label?: Label): Code {
    this.#nest.push(label);
    const code = statements.map((statement) => this.#statement(statement));
    this.#nest.pop();
    return code;
  }

  #depthOf({ id }: Label): number {
    return this.#nest.length - 1 - this.#nest.findLastIndex((label) => label?.id === id);
  }

  #statement(statement: Statement): Code {
    const locals = this.#locals;
    switch (statement.op) {
      case 'set':
        if (this.#accesses.isDeferred(statement.to)) return [];
        return locals.set(statement.to, this.#expression(statement.value, statement.to.kind));
      case 'store':
        if (statement.args.length > 2) throw new Error('Wasm has no masked store.');
        return this.#accesses.store(statement, statement.args[0]!, statement.args[1]!);
      case 'prefetch':
      case 'scatter':
        throw new Error(`Wasm has no ${statement.op}.`);
      case 'if': {
        const { test, rare, yes, no } = statement;
        const condition: Code = [locals.get(test), rare ? RARELY : []];
        if (no.length === 0 && yes[0]?.op === 'goto') return applyAt('br_if', this.#depthOf(yes[0].label), condition);
        return [condition, structured('if', this.#body(yes), no.length > 0 ? [apply('else'), this.#body(no)] : [])];
      }
      case 'block':
        return structured('block', this.#body(statement.body, statement.label));
      case 'loop':
        return locals.lifetimes.inLoop(() => structured('loop', this.#body(statement.body, statement.label)));
      case 'goto':
        return applyAt('br', this.#depthOf(statement.label));
      case 'call': {
        const exchange = this.#addresses.get(statement.memory)!;
        return apply('drop', applyAt('call', FIRST_FUNCTION + 1 + statement.callee, FRAME, exchange));
      }
      case 'report':
        return [
          access('f64.store', 8 * SLOTS.fault, FRAME, f64(statement.fault)),
          statement.args.map((value, k) => access('f64.store', 8 * (SLOTS.faultValues + k), FRAME, locals.get(value))),
        ];
      case 'fail':
        return apply('return', i32(LoopStatus.fault));
      case 'poll':
        return this.#poll(locals.get(statement.cost));
      case 'return':
        return [
          statement.args.map((value, k) => access('f64.store', 8 * k, RESULTS, locals.get(value))),
          applyAt('global.set', FUEL_GLOBAL, applyAt('local.get', this.#fuel)),
          apply('return', i32(LoopStatus.done)),
        ];
    }
  }

  #poll(cost: Code): Code {
    const fuel = applyAt('local.tee', this.#fuel, apply('i32.sub', applyAt('local.get', this.#fuel), cost));
    return [
      apply('i32.lt_s', fuel, i32(0)),
      RARELY,
      structured(
        'if',
        apply('i32.eqz', applyAt('call', POLL_FUNCTION)),
        structured('if', apply('return', i32(LoopStatus.stopped))),
        applyAt('local.set', this.#fuel, i32(FUEL)),
      ),
    ];
  }

  #expression(expression: Expression, to: Kind): Code {
    switch (expression.op) {
      case 'load':
        if (expression.args.length > 1) throw new Error('Wasm has no masked load.');
        return this.#accesses.load(expression, expression.args[0]!, to);
      case 'gather':
        throw new Error('Wasm has no gather.');
      case 'misalignment':
        return this.#accesses.misalignment(expression.memory, expression.args[0]!);
      case 'splat':
      case 'vector':
        if (!expression.args.every((arg) => this.#accesses.isDeferred(arg)))
          return operation(this.#locals, expression, to);
        return this.#accesses.loadLanes(expression.args, to);
      default:
        return operation(this.#locals, expression, to);
    }
  }
}
