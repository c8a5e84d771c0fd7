/** All that is said to the C compiler about how to compile, and the macros that even out GCC and Clang. */

export const INLINE = 'static inline __attribute__((always_inline))';
export const COLD = 'static __attribute__((cold, noinline))';
export const NO_ALIAS = '__restrict';

export function aligned(bytes: number): string {
  return `__attribute__((aligned(${bytes})))`;
}

/** Keeps the code behind `test`, and the spills that it needs, off the usual path. */
export function rarely(test: string): string {
  return `__builtin_expect_with_probability(${test}, 1, 0.0001)`;
}

/** Defines a macro that each compiler spells in its own way. */
export function macro(head: string, { gcc, clang }: { gcc: string; clang: string }): string {
  return ['#ifdef __clang__', `#define ${head} ${clang}`, '#else', `#define ${head} ${gcc}`, '#endif'].join('\n');
}
