import type { Loop } from '../analysis/cfg.ts';
import type { Shorts } from '../analysis/shorts.ts';
import type { Uniformity } from '../analysis/uniformity.ts';
import type { Block, Value } from '../ir/ir.ts';
import type { Operand } from './code.ts';
import { isWide, type Lanes, type Wide, type WideCell } from './lanes.ts';
import type { Scalars } from './scalars.ts';

/** Where one gang keeps the IR's values: uniform and strided ones in scalars, the others in registers of lanes. */
export class GangValues {
  readonly shorts: Shorts;
  readonly #lanes: Lanes;
  readonly #scalars: Scalars;
  readonly #shapes: Uniformity;
  readonly #wides = new Map<Value, Wide>();
  readonly #outliving: ReadonlySet<Value>;
  /** For a value that outlives a divergent loop: what each lane last saw of it. */
  readonly #held = new Map<Value, WideCell>();

  constructor(lanes: Lanes, scalars: Scalars, shapes: Uniformity, shorts: Shorts = new Map()) {
    this.shorts = shorts;
    this.#lanes = lanes;
    this.#scalars = scalars;
    this.#shapes = shapes;
    this.#outliving = shapes.heldValues();
  }

  /** A scalar if the value is uniform where `user` stands. */
  of(value: Value, user: Block): Wide | Operand {
    if (this.#shapes.outlivesDivergentLoop(value, user)) return this.#lanes.read(this.#held.get(value)!);
    const shape = this.#shapes.shape(value, user);
    if (shape === 'varying') return this.#whole(value);
    const base = this.#scalars.of(value);
    return shape === 0 ? base : this.#lanes.spread(base, shape);
  }

  wide(value: Value, user: Block): Wide {
    return this.#lanes.splat(this.of(value, user));
  }

  /** On lanes of 16 bits. */
  short(value: Value, user: Block): Wide {
    const own = this.#shapes.outlivesDivergentLoop(value, user) ? undefined : this.#wides.get(value);
    return this.#lanes.shortened(own ?? this.of(value, user));
  }

  /** A strided value is given by its lane 0. */
  define(value: Value, result: Wide | Operand): void {
    if (isWide(result)) this.#wides.set(value, result);
    else this.#scalars.define(value, result);
  }

  /** Stands before a divergent loop. */
  startHolding(loop: Loop): void {
    for (const value of this.#outliving) {
      if (!loop.blocks.has(value.block) || this.#held.has(value)) continue;
      this.#held.set(value, this.#lanes.cell(value.type, this.#lanes.constant(value.type, 0)));
    }
  }

  /** Stands where the lanes of `mask` have computed `value`. */
  hold(value: Value, mask: Wide | undefined): void {
    const cell = this.#held.get(value);
    if (cell) this.#lanes.assign(cell, this.wide(value, value.block), mask);
  }

  #whole(value: Value): Wide {
    const wide = this.#wides.get(value)!;
    if (wide.type !== 'i16') return wide;
    const signed = value.op === 'load' ? value.array.element[0] === 'i' : this.shorts.get(value) === 'signed';
    return this.#lanes.lengthened(wide, signed);
  }
}
