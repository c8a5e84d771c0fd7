import { asCounted, Cfg } from '../analysis/cfg.ts';
import { type Construct, structure } from '../analysis/structure.ts';
import type { Compilation } from '../compilation.ts';
import { incoming } from '../ir/edit.ts';
import type { Block, FaultId, Phi, Value } from '../ir/ir.ts';
import type { GangFunction, Label, Operand } from './code.ts';
import { Polls } from './polls.ts';
import { remarkOnScalarCode } from './remarks.ts';
import { Scalars } from './scalars.ts';
import { tidy } from './tidy.ts';
import { type Surroundings, writeWidenedLoop } from './widened-loop.ts';
import { type Cell, Writer } from './writer.ts';

/** Turns a function into gang code. The loops that the cost model chose run on lanes; the rest stays scalar. */
export function widen(c: Compilation): GangFunction {
  const cfg = new Cfg(c.fn);
  const w = new Writer(c.facts.registerBytes);
  const code = new ScalarCode({ c, cfg, w, scalars: new Scalars(w), polls: new Polls(w, c, cfg) });
  const body = w.nested(() => code.write(structure(cfg)));
  remarkOnScalarCode(c, cfg);
  return tidy({ variables: w.variables, params: w.params, memories: w.memories, body, results: c.results.length });
}

/** The code outside the loops on lanes. */
class ScalarCode {
  readonly #around: Surroundings;
  readonly #w: Writer;
  readonly #scalars: Scalars;
  readonly #labels = new Map<Block, Label>();
  readonly #cells = new Map<Phi, Cell>();

  constructor(around: Surroundings) {
    this.#around = around;
    this.#w = around.w;
    this.#scalars = around.scalars;
  }

  write(constructs: readonly Construct[]): void {
    for (const construct of constructs) this.#construct(construct);
  }

  #construct(construct: Construct): void {
    const w = this.#w;
    switch (construct.kind) {
      case 'code':
        for (const phi of construct.block.phis) this.#scalars.define(phi, w.read(this.#cell(phi)));
        this.#instructions(construct.block);
        return;
      case 'if':
        this.#branch(construct);
        return;
      case 'block':
        w.block((label) => {
          this.#labels.set(construct.follow, label);
          this.write(construct.body);
        });
        return;
      case 'loop':
        this.#loop(construct);
        return;
      case 'edge':
        this.#jump(construct.from, construct.to);
        return;
      case 'end': {
        const { end } = construct.block;
        if (end.op === 'fail') this.#fail(end.fault, end.args);
        else w.append({ op: 'return', args: this.#doubles(end.args) });
      }
    }
  }

  #branch({ block, yes, no }: Construct & { kind: 'if' }): void {
    const w = this.#w;
    const test = this.#scalars.of(block.end.args[0]!);
    const [rareIf, rareUnless] = block.end.targets.map((target) => this.#around.cfg.isRare(target));
    const [then, otherwise] = [() => this.write(yes), () => this.write(no)];
    if (rareIf === rareUnless) w.if(test, then, otherwise);
    else if (rareIf) w.rarely(test, then, otherwise);
    else w.rarely(w.test('not', test), otherwise, then);
  }

  #loop(construct: Construct & { kind: 'loop' }): void {
    const { loop, body } = construct;
    const { header } = loop;
    const widening = this.#around.c.widenings.get(header);
    // Passes after the cost model may have folded the loop's test away.
    const counted = widening && asCounted(loop);
    this.#around.polls.prepay(loop, this.#scalars);
    if (counted) {
      writeWidenedLoop(this.#around, construct, widening);
      this.#instructions(header);
      this.#jump(header, counted.exit);
      return;
    }
    this.#setPhis(loop.preheader, header);
    this.#w.loop((label) => {
      this.#labels.set(header, label);
      this.#around.polls.poll(loop);
      this.write(body);
    });
  }

  #instructions({ instrs }: Block): void {
    const w = this.#w;
    for (const instr of instrs) {
      if (instr.op !== 'assert') this.#scalars.run(instr);
      else
        w.rarely(w.test('not', this.#scalars.of(instr.args[0]!)), () => this.#fail(instr.fault, instr.args.slice(1)));
    }
  }

  #fail(fault: FaultId, values: readonly Value[]): void {
    this.#w.append({ op: 'report', fault, args: this.#doubles(values) });
    this.#w.append({ op: 'fail' });
  }

  #doubles(values: readonly Value[]): Operand[] {
    return values.map((value) => this.#w.toDouble(this.#scalars.of(value)));
  }

  #jump(from: Block, to: Block): void {
    this.#setPhis(from, to);
    this.#w.goto(this.#labels.get(to)!);
  }

  #setPhis(from: Block, to: Block): void {
    for (const phi of to.phis) this.#w.assign(this.#cell(phi), this.#scalars.of(incoming(phi, from)));
  }

  #cell(phi: Phi): Cell {
    if (!this.#cells.has(phi)) this.#cells.set(phi, this.#w.cell(phi.type));
    return this.#cells.get(phi)!;
  }
}
