import type { Instr } from '../ir/ir.ts';

// biome-ignore format: a short table
const COSTS: { readonly [Op in Instr['op']]?: number } = {
  div: 8, sqrt: 10, mulhu: 4, quot: 6, quotu: 5, rem: 8, remu: 7, min: 2, max: 2, clz: 2, popcount: 4, round: 4, toint32: 9, math: 40, check: 2, assert: 2, total: 16,
};

/** The rough cost of one instruction on one register, where an addition costs 1. */
export function costOf(instr: Instr): number {
  if (instr.op === 'fill') return instr.isBare ? 0 : instr.array.length.sample / 4;
  return COSTS[instr.op] ?? 1;
}
