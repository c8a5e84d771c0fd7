import { ffi } from './ffi.ts';

export interface CpuidRegisters {
  readonly eax: number;
  readonly ebx: number;
  readonly ecx: number;
  readonly edx: number;
}

/** The two x86-64 instructions that tell what code may run. */
export interface CpuProbe {
  /** Subleaf 0 of a CPUID leaf. */
  cpuid(leaf: number): CpuidRegisters;
  /** The register files that the operating system saves (XCR0). It faults unless CPUID reports OSXSAVE. */
  savedState(): number;
}

// Machine code for the System V ABI, so that choosing among prebuilt variants needs no compiler.

/** `void cpuid(uint32_t leaf, uint32_t out[4])` */
const CPUID = [
  [0x53], //             push %rbx
  [0x89, 0xf8], //       mov  %edi, %eax
  [0x31, 0xc9], //       xor  %ecx, %ecx
  [0x0f, 0xa2], //       cpuid
  [0x89, 0x06], //       mov  %eax, (%rsi)
  [0x89, 0x5e, 0x04], // mov  %ebx, 4(%rsi)
  [0x89, 0x4e, 0x08], // mov  %ecx, 8(%rsi)
  [0x89, 0x56, 0x0c], // mov  %edx, 12(%rsi)
  [0x5b], //             pop  %rbx
  [0xc3], //             ret
].flat();

/** `uint32_t xgetbv(void)` */
const XGETBV = [
  [0x31, 0xc9], //       xor  %ecx, %ecx
  [0x0f, 0x01, 0xd0], // xgetbv
  [0xc3], //             ret
].flat();

const PROT_READ = 1;
const PROT_WRITE = 2;
const PROT_EXEC = 4;
const MAP_PRIVATE = 2;
const MAP_ANONYMOUS = process.platform === 'linux' || process.platform === 'android' ? 0x20 : 0x1000;
const MAP_FAILED = -1;

/** Lends `use` a probe of this x86-64 CPU. Undefined where the system refuses executable memory. */
export function withCpuProbe<T>(use: (probe: CpuProbe) => T): T | undefined {
  const koffi = ffi();
  const libc = koffi.load(null);
  const mmap = libc.func('intptr_t mmap(void *, size_t, int, int, int, int64_t)');
  const mprotect = libc.func('int mprotect(void *, size_t, int)');
  const munmap = libc.func('int munmap(void *, size_t)');

  const code = [...CPUID, ...XGETBV];
  const mapped: number | bigint = mmap(null, code.length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped === MAP_FAILED) return undefined;
  const page = BigInt(mapped);
  try {
    koffi.encode(page, 'uint8_t', code, code.length);
    if (mprotect(page, code.length, PROT_READ | PROT_EXEC) !== 0) return undefined;
    const cpuidType = koffi.proto('void', ['uint32_t', 'uint32_t *']);
    return use({
      cpuid(leaf) {
        const out = new Uint32Array(4);
        koffi.call(page, cpuidType, leaf, out);
        return { eax: out[0]!, ebx: out[1]!, ecx: out[2]!, edx: out[3]! };
      },
      savedState: () => koffi.call(page + BigInt(CPUID.length), koffi.proto('uint32_t', [])),
    });
  } finally {
    munmap(page, code.length);
  }
}
