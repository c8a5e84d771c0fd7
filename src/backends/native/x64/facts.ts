import type { TargetFacts } from '../gang.ts';

export const SSE2_FACTS: TargetFacts = {
  registerBytes: 16,
  registers: 16,
  cacheBytes: 2 ** 18,
  branchesDiverge: true,
  maskRegisters: false,
  maskedBytes: Infinity,
  gathers: false,
  scatters: false,
  rounds: false,
  fma: false,
  rsqrtBits: 0,
  gatherCost: 3,
  calls: true,
};

export const SSE4_FACTS: TargetFacts = { ...SSE2_FACTS, rounds: true, shufflesBytes: true };

export const AVX2_FACTS: TargetFacts = {
  ...SSE4_FACTS,
  registerBytes: 32,
  cacheBytes: 2 ** 19,
  maskedBytes: 4,
  int16Lanes: true,
  permutes: true,
  gathers: true,
  fma: true,
};

export const AVX512_FACTS: TargetFacts = {
  ...AVX2_FACTS,
  registerBytes: 64,
  registers: 32,
  cacheBytes: 2 ** 20,
  prefetchBytes: 192,
  maskRegisters: true,
  maskedBytes: 1,
  shiftsLanes: true,
  scatters: true,
  rsqrtBits: 14,
};

export const ICE_LAKE_FACTS: TargetFacts = { ...AVX512_FACTS, multipliesBytes: true };
