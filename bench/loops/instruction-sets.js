/** For each CPU target of Lanewise, the settings that hold the peers to the same instructions. */
export const INSTRUCTION_SETS = {
  avx512: {
    ispc: ['avx512skx-i32x16', 'avx2-i32x8', 'avx2-i32x16'],
    gcc: ['-march=native', '-mprefer-vector-width=512'],
    numba: {},
  },
  avx2: {
    ispc: ['avx2-i32x8', 'avx2-i32x16'],
    gcc: ['-march=x86-64-v3'],
    numba: { NUMBA_CPU_NAME: 'haswell', NUMBA_CPU_FEATURES: '' },
  },
  'sse4.2': {
    ispc: ['sse4-i32x4', 'sse4-i32x8'],
    gcc: ['-march=x86-64-v2'],
    numba: { NUMBA_CPU_NAME: 'nehalem', NUMBA_CPU_FEATURES: '' },
  },
  sse2: {
    ispc: ['sse2-i32x4', 'sse2-i32x8'],
    gcc: ['-march=x86-64'],
    numba: { NUMBA_CPU_NAME: 'x86-64', NUMBA_CPU_FEATURES: '' },
  },
  neon: { ispc: ['neon-i32x4', 'neon-i32x8'], gcc: ['-mcpu=native'], numba: {} },
};
