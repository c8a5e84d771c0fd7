import type { Stages } from '../../base/stages.ts';
import type { Compilation } from '../compilation.ts';
import { Builder } from '../ir/builder.ts';
import { instrsIn } from '../ir/edit.ts';
import { type Callee, constantOf, IrFunction, type LoopMark, type MathCall, type Value } from '../ir/ir.ts';

type Lower = (callee: Compilation) => Stages;

/**
 * A function stays inlined if it has no more uses than this, or if neither its copies nor the code around them have more
 * instructions. Inlining analyses all that code again.
 */
const MAX_INLINED_USES = 6;
const MAX_INLINED_SIZE = 1500;
/** No gang has more. */
const MAX_LANES = 128;

/**
 * Gives the uses of a `Math` function one callee, where a copy for each would be too much code. The callee is a loop
 * over lanes, so the passes and the widening treat it like any other, and one trip of it serves a scalar or a gang:
 *
 *     for (const k of parallel(MAX_LANES)) exchange[k] = atan2(exchange[k], exchange[MAX_LANES + k]);
 *
 * `lower` runs the passes on it, of which the first inlines the library.
 */
export function* outlineMath(c: Compilation, lower: Lower): Stages {
  const own = instrsIn(c.fn.blocks);
  const calls = own.filter((instr) => instr.op === 'math');
  const isForced = c.tuning.alwaysCall;
  const nameOf = ({ fn, type }: MathCall): string => `${fn}_${type}`;
  for (const name of new Set(calls.map(nameOf))) {
    const uses = calls.filter((call) => nameOf(call) === name);
    if (!isForced && uses.length <= MAX_INLINED_USES) continue;
    const callee = yield* calleeFor(c, name, uses, lower);
    const instrs = instrsIn(callee.fn.blocks);
    if (!isForced && Math.max(uses.length * instrs.length, own.length) <= MAX_INLINED_SIZE) continue;
    // A callee cannot report a fault, so each check of the library's tables has to have been proved.
    if (instrs.some(({ op }) => op === 'assert')) continue;
    for (const use of uses) use.callee = callee;
  }
}

function* calleeFor(c: Compilation, name: string, uses: MathCall[], lower: Lower): Stages<Callee> {
  const { type, args, loc, fn: mathFunction } = uses[0]!;
  // A constant that all uses share specialises the callee, as it would each copy. With no other, it would leave the loop.
  const isShared = args.map((arg, k) => arg.op === 'const' && uses.every((use) => use.args[k] === arg));
  const offsets = args.map((_, k) => (isShared[k] && isShared.includes(false) ? undefined : k * MAX_LANES));
  const exchange = c.env.inputs.localArray(name, type === 'f32' ? 'f32' : 'f64', args.length * MAX_LANES);
  exchange.escapes = true;
  const root: LoopMark = { kind: 'parallel', loc };

  const fn = new IrFunction();
  const b = new Builder(fn, fn.entry, loc);
  const [header, body, exit] = [fn.addBlock(), fn.addBlock(), fn.addBlock()];
  header.mark = root;
  b.jump(header);
  b.block = header;
  const lane = fn.addPhi(header, 'i32', [b.i32(0)], loc);
  b.branch(b.op('lt', lane, b.i32(MAX_LANES)), body, exit);
  b.block = body;
  const argument = (offset: number | undefined, k: number): Value =>
    offset === undefined ? fn.constant(type, constantOf(args[k])!) : b.load(exchange, b.op('add', lane, b.i32(offset)));
  b.store(exchange, lane, b.append({ op: 'math', type, fn: mathFunction, args: offsets.map(argument) }));
  lane.args.push(b.op('add', lane, b.i32(1)));
  b.jump(header);

  const widenings = new Map([[header, { lanes: c.facts.registerBytes / 4, interleaveFactor: 1 }]]);
  yield* lower({ ...c, fn, root, widenings, tuning: { ...c.tuning, observe: undefined } });
  return { name, fn, exchange, offsets };
}
