import type { Expression } from 'acorn';
import { parseFunction } from '../../closures/function-source.ts';
import { blockSize } from '../blocks.ts';
import { Builder } from '../ir/builder.ts';
import { moveTerminator, orderBlocks, replaceUses } from '../ir/edit.ts';
import { IrFunction, type LoopMark, type MathCall, type Value } from '../ir/ir.ts';
import { implementationOf, mathLibrary } from '../math/library.ts';
import { isStackOverflow, nestedTooDeeply, Refusal } from '../refusal.ts';
import type { Term } from '../symbolic/terms.ts';
import { callLibrary } from './built-ins.ts';
import { toNumber } from './conversions.ts';
import { Decisions, RESTART } from './decisions.ts';
import { valueAt } from './host-values.ts';
import type { Rebuild } from './leaving.ts';
import { readProperties, writeProperties } from './outer-properties.ts';
import { hasSpread, type OutlinedLoop } from './outline.ts';
import { parallelLoop } from './parallel-loop.ts';
import { settleScratch } from './scratch.ts';
import { StartValues } from './start-values.ts';
import { checkColumns } from './stored-columns.ts';
import { type Environment, Translator } from './translator.ts';
import { number } from './values.ts';
import { closureOver } from './variables.ts';

/** The arguments of a launch that come before the loop's locals. */
export const RANGE_ARGUMENTS = ['count', 'start', 'step'] as const;

export interface Translation {
  readonly fn: IrFunction;
  /** The mark of the outlined loop itself. */
  readonly root: LoopMark;
  /** The number of iterations. */
  readonly count: Term;
  /** The iterations in one block, should the loop have reductions. */
  readonly blockSize: Term;
  /**
   * Each output's value, from the function's results once the blocks are combined. Any further ones store the
   * properties that the loop assigns, so a launch calls them all.
   */
  readonly outputs: readonly Rebuild[];
}

/** Translates a loop to SSA, specialised to the launch whose arguments are `samples`. */
export function translateOutlinedLoop(loop: OutlinedLoop, samples: readonly unknown[], env: Environment): Translation {
  const decisions = new Decisions();
  for (;;) {
    try {
      const translation = attempt(loop, samples, env, decisions);
      decisions.forgetArrays();
      return translation;
    } catch (signal) {
      if (isStackOverflow(signal)) throw nestedTooDeeply(loop.loc);
      // The loop may need the very objects that it starts from.
      if (signal instanceof Refusal && decisions.startModels?.size) decisions.startModels = undefined;
      else if (signal !== RESTART) throw signal;
      env.faults.length = 0;
      env.inputs.forgetPackedArrays();
    }
  }
}

function attempt(loop: OutlinedLoop, samples: readonly unknown[], env: Environment, decisions: Decisions): Translation {
  const { inputs, assumptions } = env;
  const { terms } = assumptions;
  const fn = new IrFunction();
  const b = new Builder(fn, fn.entry, loop.loc);
  const t = new Translator(env, b, { path: inputs.fixed(loop.fn, 'the kernel'), source: loop.source }, decisions);
  t.assignedLocals = loop.assigned;
  readProperties(t);
  loop.locals.forEach(({ name, constant, literal }, k) => {
    const index = RANGE_ARGUMENTS.length + k;
    const value = literal === undefined ? valueAt(t, inputs.argument(index, name, samples[index])) : t.number(literal);
    t.flow.set(t.scope.declare(name, constant), value);
  });
  for (const [name, node] of loop.helpers) t.flow.set(t.scope.declare(name, true), closureOver(t, node));
  const startValues = new StartValues(t, loop);

  const bound = (index: number, node: Expression | undefined): Value =>
    !hasSpread(loop.bounds) && (!node || node.type === 'Literal')
      ? b.f64(samples[index] as number)
      : t.numberAt(inputs.argument(index, RANGE_ARGUMENTS[index]!, samples[index]));
  const start = bound(1, loop.bounds.length > 1 ? loop.bounds[0] : undefined);
  const step = bound(2, loop.bounds[2]);
  const countPath = inputs.argument(0, 'count', samples[0]);
  const count = inputs.number(countPath);
  const first = fn.param('f64', {
    name: 'first',
    source: 'first',
    low: terms.constant(0),
    high: terms.plus(count, -1),
    integer: true,
  });
  const last = fn.param('f64', { name: 'last', source: 'last', low: terms.constant(1), high: count, integer: true });
  const root = parallelLoop(t, loop.node, loop.labels, { first, last, start, step });

  settleScratch(t);
  checkColumns(t);
  startValues.settle();
  // If no iteration can finish, there is no reason to wait for the run.
  if (t.firstPutOff && !fn.blocks.some(({ mark }) => mark === root)) throw t.firstPutOff;

  const results: Value[] = [];
  const outputs = [...loop.outputs.map((name) => startValues.output(name, results)), ...writeProperties(t, results)];
  b.block.end = { op: 'return', args: results, targets: [], loc: loop.loc };
  orderBlocks(fn);
  const block = (): Term => inputs.number(inputs.derived(countPath, 'block size', 'the block size', blockSize));
  return {
    fn,
    root,
    count,
    outputs,
    get blockSize() {
      return block();
    },
  };
}

/** Replaces each `math` instruction by the library's code for it. */
export function inlineMath(fn: IrFunction, env: Environment): void {
  const library = {
    path: env.inputs.fixed(mathLibrary.exp, 'the math library'),
    source: parseFunction(mathLibrary.exp),
  };
  const replacements = new Map<Value, Value>();
  const calls = fn.blocks.flatMap(({ instrs }) => instrs.filter((instr): instr is MathCall => instr.op === 'math'));
  for (const math of calls.reverse()) {
    const { block } = math;
    const after = fn.addBlock();
    after.instrs = block.instrs.splice(block.instrs.indexOf(math)).slice(1);
    for (const instr of after.instrs) instr.block = after;
    moveTerminator(block, after);

    const b = new Builder(fn, block, math.loc);
    const t = new Translator(env, b, library);
    const mode = math.type === 'f32' ? 'fast32' : env.precision === 'exact' ? 'exact' : 'fast64';
    const result = callLibrary(
      t,
      implementationOf(math.fn, mode),
      math.args.map((arg) => number(b.convert('f64', arg))),
    );
    replacements.set(math, b.convert(math.type, toNumber(t, result)));
    b.jump(after);
  }
  orderBlocks(fn);
  replaceUses(fn.blocks, replacements);
}
