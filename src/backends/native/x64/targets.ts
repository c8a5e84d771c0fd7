import type { MachineTarget } from '../machine/generate.ts';
import type { Code } from './code.ts';
import { emit } from './emit.ts';
import { banksOf, type Convention, SYSTEM_V, WINDOWS } from './registers.ts';
import { AVX2 } from './rules/avx2.ts';
import { AVX512, ICE_LAKE } from './rules/avx512.ts';
import { SSE2 } from './rules/sse2.ts';
import { SSE4 } from './rules/sse4.ts';
import { X64Selector } from './selector.ts';

export const X64_EXTENSIONS = { 'ice-lake': ICE_LAKE, avx512: AVX512, avx2: AVX2, 'sse4.2': SSE4, sse2: SSE2 } as const;

export type X64Name = keyof typeof X64_EXTENSIONS;

export function x64Target(name: X64Name, platform: string): MachineTarget<Code> {
  const extension = X64_EXTENSIONS[name];
  const { facts } = extension;
  const convention: Convention = platform === 'win32' ? WINDOWS : SYSTEM_V;
  const banks = banksOf(facts.registerBytes, facts.registers);
  return {
    facts,
    select: (graph) => new X64Selector(extension, banks).select(graph),
    emit: (program) => emit(program, { convention, banks }),
  };
}
