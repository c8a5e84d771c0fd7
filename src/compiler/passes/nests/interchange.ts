import type { Compilation, TileSizes } from '../../compilation.ts';
import type { Builder } from '../../ir/builder.ts';
import { appendCountedLoop } from '../../ir/counted-loop.ts';
import type { Value } from '../../ir/ir.ts';
import type { SymExpr } from '../../symbolic/expressions.ts';
import { type Level, MAX_TRIPS } from './levels.ts';
import type { TiledNest } from './model.ts';
import { type NewLevel, permute, surround, unchanged } from './restructure.ts';

/** A level in `count` blocks of `size` trips. */
interface Blocks {
  readonly place: number;
  readonly size: SymExpr;
  readonly count: SymExpr;
}

/** Makes `lanes` and then `rows` the innermost of a band of independent loops, and tells whether it could. */
export function interchange(
  c: Compilation,
  band: readonly Level[],
  { lanes, rows }: TiledNest,
  sizes: TileSizes,
): boolean {
  const { assumptions } = c.env;
  const { exprs } = assumptions;
  const isApart = (aliasClass: number): boolean => band.every(({ loop }) => loop.header.apart?.has(aliasClass));
  const apart = new Set([...(rows.loop.header.apart ?? [])].filter(isApart));
  const others = band.filter((level) => level !== lanes && level !== rows);
  const order = [...others, lanes, rows].map((level): NewLevel => ({ ...unchanged(level), apart }));

  const covering = (length: SymExpr, part: SymExpr): SymExpr => exprs.apply('ceil', exprs.apply('div', length, part));
  const blocksAt = (place: number): Blocks => {
    const { level } = order[place]!;
    const unit = exprs.constant(
      level === rows ? sizes.rows : level === lanes ? (sizes.interleaveFactor * c.facts.registerBytes) / 4 : 1,
    );
    // Blocks of rows are as even as whole tiles allow.
    const even = exprs.apply('div', level.trips, covering(level.trips, exprs.constant(sizes.rowBlock)));
    const size = level === rows ? exprs.mul(covering(even, unit), unit) : unit;
    return { place, size, count: covering(level.trips, size) };
  };
  const root = order.findIndex(({ mark }) => mark === c.root);
  if (root > 0) {
    const [major, minor] = [blocksAt(root), blocksAt(0)];
    if (!assumptions.atMost(exprs.mul(major.count, minor.count), exprs.constant(MAX_TRIPS))) return false;
    shareInBlocks(c, band[0]!, order, major, minor);
  }
  permute(c.fn, band, order);
  return true;
}

/**
 * Threads share the iterations of the outlined loop, which is no longer the outermost. So it and the new outermost are cut
 * into blocks, and a thread that is given some part of the iterations runs that part of all the blocks.
 */
function shareInBlocks(c: Compilation, outlined: Level, order: NewLevel[], major: Blocks, minor: Blocks): void {
  const { fn, root, size, env } = c;
  const total = env.assumptions.exprs.mul(major.count, minor.count);
  const whole = { from: fn.constant('i32', 0), to: fn.bound('i32', size.count) };
  order[major.place] = { ...order[major.place]!, ...whole, mark: { kind: 'parallel', loc: root.loc } };

  const narrow = (b: Builder, { place, size }: Blocks, block: Value): void => {
    const [level, length] = [order[place]!, fn.bound('i32', size)];
    const from = b.op('add', level.from, b.op('mul', block, length));
    order[place] = {
      ...level,
      from,
      to: b.op('add', from, b.op('min', b.op('sub', level.to, from), length)),
      trips: size,
      blockSize: size,
    };
  };
  surround(fn, outlined, (b, _, place) => {
    const over = (dividend: Value, divisor: SymExpr): Value =>
      b.op('div', b.convert('f64', dividend), fn.bound('f64', divisor));
    const blockAt = (iteration: Value): Value =>
      b.op('truncate', b.op('mul', over(iteration, size.count), fn.bound('f64', total)));
    appendCountedLoop(b, blockAt(outlined.init), blockAt(outlined.limit), (block) => {
      const quotient = b.op('truncate', over(block, minor.count));
      narrow(b, major, quotient);
      narrow(b, minor, b.op('sub', block, b.op('mul', quotient, fn.bound('i32', minor.count))));
      place([]);
    }).mark = root;
    return [];
  });
  root.tripsPerIteration = total.sample / size.count.sample;
}
