import { expect, test } from 'vitest';
import { x86Targets } from '#dist/native/cpu';
import { requireComponent } from '../support/components.js';
import { distUrl, moduleArgs, runForJson } from './sandbox.js';

const PRINT_TARGETS = moduleArgs(`
  import { nativeTargets } from ${distUrl('native/cpu')};
  console.log(JSON.stringify(nativeTargets()));`);

// test/launch/older-cpus.long.js runs a kernel on an emulated Haswell and Nehalem.
test.for([
  ['Haswell,-xsave', ['sse4.2', 'sse2']],
  ['qemu64', ['sse2']],
])('an emulated %s with an empty PATH', ([cpu, targets], context) => {
  if (process.arch !== 'x64') context.skip('this Node is not an x86-64 program');
  const qemu = requireComponent(context, 'qemu-x86_64');
  expect(runForJson(qemu, ['-cpu', cpu, process.execPath, ...PRINT_TARGETS], { env: { PATH: '' } })).toEqual(targets);
});

test('there are no native targets where addons are forbidden', () => {
  expect(runForJson(process.execPath, ['--no-addons', ...PRINT_TARGETS])).toEqual([]);
});

const ALL = 0xffffffff;

test.for([
  ['everything', {}, 'avx512'],
  ['a system that does not save ZMM registers', { xcr0: 0b111 }, 'avx2'],
  ['a system that does not save YMM registers', { xcr0: 0b11 }, 'sse4.2'],
  ['AVX-512 without VL', { leaf7: ALL >>> 1 }, 'avx2'],
  ['AVX2 without FMA', { leaf1: ~(1 << 12) }, 'sse4.2'],
  ['AVX2 without BMI2', { leaf7: ~(1 << 8) }, 'sse4.2'],
  ['no leaf 7', { highestLeaf: 5 }, 'sse4.2'],
])('the best target with %s', ([, { highestLeaf = 13, leaf1 = ALL, leaf7 = ALL, xcr0 = ALL }, best]) => {
  const probe = { cpuid: () => ({ eax: highestLeaf, ebx: leaf7, ecx: leaf1, edx: 0 }), savedState: () => xcr0 };
  expect(x86Targets(probe)[0]).toBe(best);
});
