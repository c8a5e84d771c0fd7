import { AVX2 } from './avx2.ts';
import { AVX512 } from './avx512.ts';
import { NEON } from './neon.ts';
import { SSE2 } from './sse2.ts';
import { SSE4 } from './sse4.ts';

export const C_TARGETS = { avx512: AVX512, avx2: AVX2, 'sse4.2': SSE4, sse2: SSE2, neon: NEON } as const;
