import { once } from '../../base/remembered.ts';
import { ffi } from '../../platform/node/ffi.ts';
import { type CpuProbe, withCpuProbe } from './cpuid.ts';

/** Bit numbers, from the CPUID and XSAVE chapters of Intel's manual. AMD uses the same ones. */
const FEATURES = {
  sse3: ['leaf1', 0],
  ssse3: ['leaf1', 9],
  fma: ['leaf1', 12],
  sse41: ['leaf1', 19],
  sse42: ['leaf1', 20],
  popcnt: ['leaf1', 23],
  osxsave: ['leaf1', 27],
  avx: ['leaf1', 28],
  bmi1: ['leaf7', 3],
  avx2: ['leaf7', 5],
  bmi2: ['leaf7', 8],
  avx512f: ['leaf7', 16],
  avx512dq: ['leaf7', 17],
  avx512cd: ['leaf7', 28],
  avx512bw: ['leaf7', 30],
  avx512vl: ['leaf7', 31],
  avx512vnni: ['leaf7ecx', 11],
  avx512bitalg: ['leaf7ecx', 12],
  avx512vpopcntdq: ['leaf7ecx', 14],
  xmmSaved: ['xcr0', 1],
  ymmSaved: ['xcr0', 2],
  masksSaved: ['xcr0', 5],
  zmmUpperHalvesSaved: ['xcr0', 6],
  zmm16To31Saved: ['xcr0', 7],
} as const;

type Feature = keyof typeof FEATURES;

/** Each needs its own features and those before it. The last is no target of its own, but a better `avx512`. */
const X86_LEVELS: readonly (readonly [name: string, needs: readonly Feature[]])[] = [
  ['sse2', []],
  ['sse4.2', ['sse3', 'ssse3', 'sse41', 'sse42', 'popcnt']],
  ['avx2', ['avx', 'avx2', 'fma', 'bmi1', 'bmi2', 'xmmSaved', 'ymmSaved']],
  [
    'avx512',
    ['avx512f', 'avx512vl', 'avx512bw', 'avx512dq', 'avx512cd', 'masksSaved', 'zmmUpperHalvesSaved', 'zmm16To31Saved'],
  ],
  ['ice-lake', ['avx512vnni', 'avx512bitalg', 'avx512vpopcntdq']],
];

/** The native targets that this CPU and operating system can run, best first. */
export function nativeTargets(): readonly string[] {
  return instructionSets().filter((name) => name !== 'ice-lake');
}

export const instructionSets = once((): readonly string[] => {
  if (nativeObstacle()) return [];
  // NEON is part of every AArch64 CPU, as SSE2 is of every x86-64 one.
  if (process.arch === 'arm64') return ['neon'];
  return withCpuProbe(x86Levels) ?? ['sse2'];
});

/** Why no native code can run in this process. Undefined when it can. */
export function nativeObstacle(): string | undefined {
  if (process.arch !== 'x64' && process.arch !== 'arm64') return `there are no native targets for ${process.arch}`;
  try {
    ffi();
    return undefined;
  } catch (error) {
    return `the koffi addon does not load: ${(error as Error).message.split('\n')[0]}`;
  }
}

export function x86Levels(probe: CpuProbe): string[] {
  const { ebx, ecx } = probe.cpuid(0).eax >= 7 ? probe.cpuid(7) : { ebx: 0, ecx: 0 };
  const words = { leaf1: probe.cpuid(1).ecx, leaf7: ebx, leaf7ecx: ecx, xcr0: 0 };
  const has = (feature: Feature): boolean => {
    const [word, bit] = FEATURES[feature];
    return ((words[word] >>> bit) & 1) === 1;
  };
  if (has('osxsave')) words.xcr0 = probe.savedState();

  const levels: string[] = [];
  for (const [name, needs] of X86_LEVELS) {
    if (!needs.every(has)) break;
    levels.unshift(name);
  }
  return levels;
}
