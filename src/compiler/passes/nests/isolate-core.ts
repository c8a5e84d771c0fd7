import { powerOfTwoAtLeast } from '../../../base/bits.ts';
import { isInvariant, type Loop } from '../../analysis/cfg.ts';
import type { Range } from '../../analysis/intervals.ts';
import { analyseRanges, type Compilation } from '../../compilation.ts';
import { Builder } from '../../ir/builder.ts';
import { copyBlocks, enterCopy } from '../../ir/copy.ts';
import { appendCountedLoop, appendLoop, type Span } from '../../ir/counted-loop.ts';
import { incoming, instrsIn, replaceUses, setIncoming, splitEdge } from '../../ir/edit.ts';
import {
  type ArrayRef,
  type Block,
  ELEMENT_BYTES,
  type Element,
  type Load,
  type LoopMark,
  type Phi,
  type Value,
} from '../../ir/ir.ts';
import { mergeDefinitions } from '../../ir/ssa-repair.ts';
import type { SymExpr } from '../../symbolic/expressions.ts';
import { hoistInvariants } from '../hoist.ts';
import { simplify } from '../simplify.ts';
import { simplifyCfg } from '../simplify-cfg.ts';
import { holdThroughout } from '../version-loops.ts';
import { type Edge, type IrregularNest, MAX_SLOPE, sliceOf } from './irregular.ts';
import { MAX_TRIPS, tripsOf } from './levels.ts';
import { Copy, surround } from './restructure.ts';
import { confineLoads } from './speculated-loads.ts';

/** Enough rows to pay for packing, and few enough that a triangle wastes little. It is a multiple of every gang of doubles. */
export const STRIP_HEIGHT = 32;
/** One variant serves all nests up to the first width. No table is wider than the second. */
const TABLE_WIDTHS = [2 ** 9, 2 ** 16] as const;
/** For each thread. Every launch maps a large table anew, and needs strips enough to pay for that. */
const MAX_TABLE_BYTES = 2 ** 24;
const TABLE_BYTES_PER_STRIP = 2 ** 20;
/** Keeps the rows of a table from competing for the same lines of the cache. */
const ROW_PADDING = 16;

/**
 * Distributes an irregular nest, so that its core stands alone in a rectangular and independent one, which can be tiled.
 * The rest stays as it was, in its order, with its checks.
 *
 *     for (i…) for (j = 0; j <= i; j++) { s = core(i, j); rest(s) }
 *
 *     =>  for each strip of rows {
 *           for (i of the strip) for (j of any row of the strip) table[i, j] = core(i, j);
 *           for (i of the strip) for (j = 0; j <= i; j++) rest(table[i, j]);
 *         }
 *
 * If the core's own length depends on the row, the table has the steps that all rows of the strip make, and each row
 * makes its others afterwards. Returns the header of the new loop around the core, unless the nest is too small or large.
 */
export function isolateCore(c: Compilation, nest: IrregularNest): Block | undefined {
  const { rows, columns, core, column } = nest;
  const { assumptions } = c.env;
  const { exprs } = assumptions;
  const { ranges } = analyseRanges(c);
  const trips = tripsOf(c, rows);
  const [range, depth] = [
    ranges.at(column, column === columns.counter ? columns.body : column.block),
    ranges.at(core.limit),
  ];
  const width = exprs.plus(exprs.sub(range.high, range.low), 1);
  const capacity = Math.min(
    Math.max(powerOfTwoAtLeast(Math.min(width.sample, MAX_TRIPS)), TABLE_WIDTHS[0]),
    TABLE_WIDTHS[1],
  );
  const height = c.tuning.tileSizes
    ? powerOfTwoAtLeast(c.tuning.tileSizes.rows + 1)
    : Math.max(STRIP_HEIGHT, c.facts.registerBytes);
  const least = c.tuning.tileSizes ? 1 : STRIP_HEIGHT;
  const bytes = core.variables.reduce((sum, { type }) => sum + height * capacity * ELEMENT_BYTES[type as Element], 0);
  const fits =
    !!trips &&
    assumptions.within({ low: trips, high: trips }, least, MAX_TRIPS) &&
    assumptions.within({ low: width, high: width }, least, capacity) &&
    widthsWithin(c, nest, range).every((each) => assumptions.atMost(exprs.constant(least), each)) &&
    bytes <= MAX_TABLE_BYTES &&
    assumptions.atMost(exprs.constant(height * Math.floor(bytes / TABLE_BYTES_PER_STRIP)), trips) &&
    [range, depth, ranges.at(rows.counter)].every((each) => ranges.fits(each, [-MAX_TRIPS, MAX_TRIPS]));
  if (!fits) return undefined;

  const isolation = new Isolation(c, nest, { height, trips, width, capacity, range, depth: depth.high });
  const { header, loads } = isolation.run();
  confineLoads(c, loads);
  simplify(c.fn);
  simplifyCfg(c.fn);
  hoistInvariants(c.fn);
  return header;
}

/** The columns that each test against a number of the launch leaves, such as `j < m`. */
function widthsWithin({ env }: Compilation, { edges }: IrregularNest, { low, high }: Range): SymExpr[] {
  const { exprs } = env.assumptions;
  return edges.flatMap(({ side, terms, offset }) => {
    const bound = terms.length === 1 && exprs.ofValue(terms[0]!);
    if (!bound) return [];
    return exprs.plus(
      side === 'last' ? exprs.sub(bound, low) : exprs.sub(high, bound),
      side === 'last' ? 1 + offset : 1 - offset,
    );
  });
}

interface Extent {
  /** The rows of a strip, and of all strips. */
  readonly height: number;
  readonly trips: SymExpr;
  /** The columns of all rows, and how many a table has room for. */
  readonly range: Range;
  readonly width: SymExpr;
  readonly capacity: number;
  /** The greatest limit of the core's counter. */
  readonly depth: SymExpr;
}

/** What the table of one strip covers. */
interface Rectangle {
  readonly rows: Span;
  readonly columns: Span;
  /** The limit of the core's counter. */
  readonly depth: Value;
  /** The distance between two of its rows. */
  readonly pitch: Value;
}

class Isolation {
  readonly #c: Compilation;
  readonly #nest: IrregularNest;
  readonly #extent: Extent;
  readonly #tables: ReadonlyMap<Phi, ArrayRef>;

  constructor(c: Compilation, nest: IrregularNest, extent: Extent) {
    const length = extent.height * (extent.capacity + ROW_PADDING);
    this.#c = c;
    this.#nest = nest;
    this.#extent = extent;
    this.#tables = new Map(
      nest.core.variables.map((phi) => [
        phi,
        c.env.inputs.localArray('the results of a strip', phi.type as Element, length),
      ]),
    );
  }

  run(): { header: Block; loads: Set<Load> } {
    const { fn } = this.#c;
    const { rows } = this.#nest;
    const { header } = rows.loop;
    const { height } = this.#extent;
    const [known, entering] = [new Set(fn.blocks), header.preds.indexOf(rows.loop.preheader)];
    let [rectangle, aroundCore]: [Rectangle?, Block?] = [];
    surround(fn, rows, (b, start, place) => {
      const strips = appendLoop(b, { from: rows.init, to: rows.limit, step: height }, start, (from, variables) => {
        const to = b.op('min', b.op('add', from, b.i32(height)), rows.limit);
        rectangle = this.#rectangleAround(b, { from, to });
        aroundCore = this.#fillTables(b, rectangle);
        rows.counter.args[entering] = from;
        header.end.args[0]!.args[1] = to;
        return place(variables);
      });
      this.#handOver(strips.header);
      return strips.results;
    });
    const loads = instrsIn(fn.blocks.filter((block) => !known.has(block))).filter((instr) => instr.op === 'load');
    this.#readTables(rectangle!);
    return { header: aroundCore!, loads: new Set(loads) };
  }

  /** The loop over the strips takes the place of that over the rows. */
  #handOver(strips: Block): void {
    const { root, env, rankCells } = this.#c;
    const { exprs } = env.assumptions;
    const { loop, variables } = this.#nest.rows;
    const { height, trips } = this.#extent;
    const { mark } = loop.header;
    if (mark === root) {
      strips.mark = root;
      root.tripsPerIteration = 1 / height;
      if (!root.maxTrips && !rankCells) root.leastUnit = height;
    } else strips.trips = exprs.apply('ceil', exprs.apply('div', trips, exprs.constant(height)));
    const isFree =
      mark && mark.kind !== 'ordered' && !mark.speculates && !mark.hasAccumulators && variables.length === 0;
    loop.header.mark = isFree ? { kind: 'independent', loc: mark.loc } : undefined;
    loop.header.trips = loop.header.blockSize = exprs.constant(height);
  }

  /** The sum of `terms` and `offset`, as it is in one row. */
  #inRow(b: Builder, row: Value, { terms, offset }: Pick<Edge, 'terms' | 'offset'>): Value {
    const { rows } = this.#nest;
    const copy = new Copy([[rows.counter, row]]);
    copy.append(b, sliceOf(rows, terms)!);
    return terms.reduce((sum, term) => b.op('add', sum, copy.of(term)), b.i32(offset));
  }

  /** It is never empty, and lies where ranges can see that it does. */
  #rectangleAround(b: Builder, strip: Span): Rectangle {
    const { fn, env } = this.#c;
    const { core, edges } = this.#nest;
    const { range, height } = this.#extent;
    const tightest = (side: Edge['side'], row: Value, admits: (edge: Edge) => boolean, start: Value): Value =>
      edges
        .filter((edge) => edge.side === side && admits(edge))
        .reduce((bound, edge) => b.op(side === 'first' ? 'max' : 'min', bound, this.#inRow(b, row, edge)), start);
    const isFixed = ({ slope }: Edge): boolean => slope === 0;
    const [low, high] = [fn.bound('i32', range.low), fn.bound('i32', range.high)];
    const top = b.op('max', tightest('last', b.i32(0), isFixed, high), low);
    const bottom = b.op('min', tightest('first', b.i32(0), isFixed, low), top);

    const hull = appendLoop(
      b,
      strip,
      [top, bottom, fn.bound('i32', this.#extent.depth)],
      (row, [first, last, depth]) => [
        b.op(
          'min',
          first!,
          tightest('first', row, () => true, low),
        ),
        b.op(
          'max',
          last!,
          tightest('last', row, () => true, high),
        ),
        b.op('min', depth!, this.#inRow(b, row, { terms: [core.limit], offset: 0 })),
      ],
    );
    hull.header.trips = env.assumptions.exprs.constant(height);
    const [first, last, depth] = hull.results as [Value, Value, Value];
    const from = b.op('min', b.op('max', first, bottom), top);
    const to = b.op('add', b.op('min', b.op('max', last, from), top), b.i32(1));
    const padded = b.op('add', b.op('sub', to, from), b.i32(ROW_PADDING - 1));
    return {
      rows: strip,
      columns: { from, to },
      depth: isInvariant(core.limit, this.#nest.rows.loop) ? core.limit : depth,
      pitch: b.op('or', b.op('and', padded, b.i32(-ROW_PADDING)), b.i32(ROW_PADDING)),
    };
  }

  #placeOf(b: Builder, { rows, columns, pitch }: Rectangle, row: Value, column: Value): Value {
    return b.op('add', b.op('sub', b.op('mul', b.op('sub', row, rows.from), pitch), columns.from), column);
  }

  /** Returns the header of the inner of its two loops. */
  #fillTables(b: Builder, rectangle: Rectangle): Block {
    const { rows, columns, column, slice } = this.#nest;
    const { height, width } = this.#extent;
    const tables = [...this.#tables];
    const appendLevel = ({ from, to }: Span, size: SymExpr, { header }: Loop, body: (k: Value) => void): Block => {
      const mark: LoopMark = { kind: 'independent', loc: (header.mark ?? header.end).loc };
      const apart = new Set(tables.map(([, { aliasClass }]) => aliasClass));
      return Object.assign(appendCountedLoop(b, from, to, body), { mark, apart, trips: size, blockSize: size });
    };
    for (const [phi, array] of tables)
      b.append({ op: 'fill', type: 'void', array, isBare: true, args: [b.like(phi, 0)] });
    let inner: Block | undefined;
    appendLevel(rectangle.rows, this.#c.env.assumptions.exprs.constant(height), rows.loop, (row) => {
      inner = appendLevel(rectangle.columns, width, columns.loop, (own) => {
        const copy = new Copy([
          [rows.counter, row],
          [column, own],
        ]);
        copy.append(b, slice);
        const results = this.#appendCore(b, copy, rectangle.depth);
        for (const [phi, table] of tables) b.store(table, this.#placeOf(b, rectangle, row, own), results.get(phi)!);
      });
    });
    return inner!;
  }

  /** Appends the core without its checks, and returns what its values have become. */
  #appendCore(b: Builder, operands: Copy, limit: Value): ReadonlyMap<Value, Value> {
    const { fn } = this.#c;
    const { loop, exit } = this.#nest.core;
    const { blocks, values } = copyBlocks(fn, loop.blocks);
    const header = blocks.get(loop.header)!;
    replaceUses(blocks.values(), operands);
    for (const block of blocks.values()) {
      block.instrs = block.instrs.filter(({ op }) => op !== 'assert');
      block.mark = undefined;
    }
    if (limit !== this.#nest.core.limit) header.blockSize = header.trips;
    header.end.args[0]!.args[1] = limit;
    enterCopy(b, header, loop.header.preds.indexOf(loop.preheader));
    b.block = header.end.targets[header.end.targets.indexOf(exit)] = fn.addBlock();
    b.block.preds.push(header);
    return values;
  }

  /** Takes the steps that the tables hold out of the core. */
  #readTables(rectangle: Rectangle): void {
    const { fn, env } = this.#c;
    const { rows, column, core, checks } = this.#nest;
    const { loop, counter, init, limit } = core;
    const { header } = loop;
    const entry = splitEdge(fn, loop.preheader, header);
    const b = new Builder(fn, entry, header.end.loc);
    const place = this.#placeOf(b, rectangle, rows.counter, column);
    const results = new Map<Phi, Value>([...this.#tables].map(([phi, table]) => [phi, b.load(table, place)]));
    results.set(counter, b.op('max', init, rectangle.depth));
    if (rectangle.depth === limit) {
      this.#bypass(b, checks.length > 0 ? holdThroughout(b, core, checks) : b.bool(true), results);
      return;
    }
    // A tile stores nothing if it makes no step.
    const hasSteps = b.op('lt', init, rectangle.depth);
    for (const [phi, result] of results)
      setIncoming(phi, entry, b.op('select', hasSteps, result, incoming(phi, entry)));
    header.trips = env.assumptions.exprs.constant(MAX_SLOPE * this.#extent.height);
  }

  /** The core only runs where one of its checks will fail. */
  #bypass(b: Builder, holds: Value, results: ReadonlyMap<Phi, Value>): void {
    const { fn } = this.#c;
    const { loop, exit } = this.#nest.core;
    const { header } = loop;
    const [checked, skipped, join] = [splitEdge(fn, b.block, header), fn.addBlock(), splitEdge(fn, header, exit)];
    checked.preds = [];
    b.branch(holds, skipped, checked);
    b.block = skipped;
    b.jump(join);
    Object.assign(header, { rare: true, mark: undefined, trips: undefined });
    for (const [phi, result] of results) mergeDefinitions(fn, phi, skipped, result);
  }
}
