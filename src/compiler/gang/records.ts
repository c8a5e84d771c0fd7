import { splitIndex } from '../analysis/access-patterns.ts';
import { type Block, type Instr, isMemory, type Load, type Store, type Value } from '../ir/ir.ts';

/** Accesses to the fields of one record, such as the channels of a pixel, that can be made all at once. */
export interface RecordAccess<T extends Load | Store> {
  /** The index of the record's first field is `root + offset`. */
  readonly root: Value;
  readonly offset: number;
  /** By their distance from that field, in program order. */
  readonly fields: ReadonlyMap<number, T>;
}

/**
 * The access `first`, and those of its kind that follow in its block, up to the first instruction that they may not
 * pass. Loads then run at the place of the first, and stores at the place of the last. `taken` holds the
 * accesses that belong to earlier records.
 */
export function recordAt<T extends Load | Store>(first: T, stride: number, taken: ReadonlySet<Instr>): RecordAccess<T> {
  const [root, start] = splitIndex(first.args[0]!);
  const found = new Map([[start, first]]);
  /** The offsets that accesses of the other kind have touched on the way. */
  const touched = new Set<number>();
  let [low, high] = [start, start];
  for (const instr of after(first, first.block)) {
    // A record that is still open may end there, with stores that came before `first`.
    if (instr.op === 'assert' || (first.op === 'load' && instr.op === 'store' && taken.has(instr))) break;
    if (!isMemory(instr) || instr.array.aliasClass !== first.array.aliasClass) continue;
    if (instr.op === first.op && taken.has(instr)) continue;
    const [otherRoot, offset] =
      instr.op === 'load' || instr.op === 'store' ? splitIndex(instr.args[0]!) : [undefined, 0];
    const sameRecord =
      instr.array === first.array && otherRoot === root && Math.max(high, offset) - Math.min(low, offset) < stride;
    if (!sameRecord && instr.op === 'load' && first.op === 'load') continue;
    if (!sameRecord || (found.has(offset) && (instr.op === first.op || first.op === 'store'))) break;
    [low, high] = [Math.min(low, offset), Math.max(high, offset)];
    if (instr.op !== first.op) touched.add(offset);
    else if (first.op === 'store' || !touched.has(offset)) found.set(offset, instr as T);
  }
  const offset = Math.min(...found.keys());
  return { root, offset, fields: new Map([...found].map(([each, access]) => [each - offset, access])) };
}

function after(instr: Instr, { instrs }: Block): Instr[] {
  return instrs.slice(instrs.indexOf(instr) + 1);
}
