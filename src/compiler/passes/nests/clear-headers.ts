import { asCounted, Cfg, exitEdges } from '../../analysis/cfg.ts';
import { Builder } from '../../ir/builder.ts';
import { atStart, replaceUses } from '../../ir/edit.ts';
import { type Block, type IrFunction, isPure, type Value } from '../../ir/ir.ts';
import { removeDeadCode } from '../dead-code.ts';
import { Copy } from './restructure.ts';

/**
 * Leaves only the test in the header of each counted loop. The rest, such as a shifted counter or the conversion of a
 * sum, is worked out where it is needed: in the trip, or after the loop. A trip that repeats the test knows its result.
 */
export function clearHeaders(fn: IrFunction): void {
  for (const loop of new Cfg(fn).loops) {
    const { header, blocks } = loop;
    const { body, exit } = asCounted(loop) ?? {};
    const test = header.end.args[0]!;
    const others = header.instrs.filter((instr) => instr !== test);
    const isPlain = (block?: Block): block is Block => block?.preds.length === 1 && block.phis.length === 0;
    if (isPlain(body))
      replaceUses(
        [...blocks].filter((block) => block !== header),
        new Map([[test, fn.constant('bool', 1)]]),
      );
    if (others.length === 0 || !others.every(isPure) || !isPlain(body) || !isPlain(exit) || exitEdges(loop).length > 1)
      continue;
    header.instrs = header.instrs.filter((instr) => !others.includes(instr as never));
    for (const start of [body, exit]) {
      const [b, copy] = [new Builder(fn), new Copy()];
      atStart(b, start, () => copy.append(b, others));
      replaceUses(
        fn.blocks.filter((block) => blocks.has(block) === (start === body)),
        new Map<Value, Value>(copy),
      );
    }
  }
  removeDeadCode(fn);
}
