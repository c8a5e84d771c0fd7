import { expect, test } from 'vitest';
import { x86Levels } from '#dist/backends/native/cpu';
import { PRINT_TARGETS, runForJson } from './sandbox.js';

test('there are no native targets where addons are forbidden', () => {
  expect(runForJson(process.execPath, ['--no-addons', ...PRINT_TARGETS])).toEqual([]);
});

const ALL = 0xffffffff;

test.for([
  ['everything', {}, 'ice-lake'],
  ['VNNI alone, as in Cascade Lake', { leaf7ecx: 1 << 11 }, 'avx512'],
  ['a system that does not save ZMM registers', { xcr0: 0b111 }, 'avx2'],
  ['a system that does not save YMM registers', { xcr0: 0b11 }, 'sse4.2'],
  ['AVX-512 without VL', { leaf7: ALL >>> 1 }, 'avx2'],
  ['AVX2 without FMA', { leaf1: ~(1 << 12) }, 'sse4.2'],
  ['AVX2 without BMI2', { leaf7: ~(1 << 8) }, 'sse4.2'],
  ['no leaf 7', { highestLeaf: 5 }, 'sse4.2'],
])(
  'the best instruction set with %s',
  ([, { highestLeaf = 13, leaf1 = ALL, leaf7 = ALL, leaf7ecx = ALL, xcr0 = ALL }, best]) => {
    const cpuid = (leaf) => ({ eax: highestLeaf, ebx: leaf7, ecx: leaf === 7 ? leaf7ecx : leaf1, edx: 0 });
    const probe = { cpuid, savedState: () => xcr0 };
    expect(x86Levels(probe)[0]).toBe(best);
  },
);
