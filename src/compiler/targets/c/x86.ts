/** The instructions that every x86-64 extension has, each in its own encoding and width. */
import { isPowerOfTwo } from '../../ir/rules.ts';
import { within } from './bounds.ts';
import { macro } from './hints.ts';
import { bitwise, or, SCALAR_FLOATS, VECTOR_FLOATS, xor } from './portable.ts';
import { asm, type Code, forHalves, forKinds, operand, type Rule, type Rules, withLocals } from './rules.ts';
import type { Value } from './values.ts';

export const X86_PRELUDE = [
  // Given the choice, Clang always takes memory, even if it has to store a register first.
  macro('OR_MEMORY', { gcc: '"m"', clang: '""' }),
  // Clang 19 misnames the parts of the registers from 16 on.
  macro('DIVISIBLE', { gcc: '"v"', clang: '"x"' }),
];

export const SUFFIX = { f32: 'ss', f64: 'sd', f32x: 'ps', f64x: 'pd', i32x: 'ps', m32: 'ps', m64: 'pd' } as const;

/** The immediates of `roundps` and `vrndscaleps`. */
export const ROUNDINGS = { nearest: 8, floor: 9, ceil: 10, trunc: 11 };

type Float = (typeof SCALAR_FLOATS | typeof VECTOR_FLOATS)[number];

export function register(value: Code): string {
  return operand('v', value);
}

/** A register that the instruction may name a part of. */
export function divisible(value: Code): string {
  return `DIVISIBLE(${value})`;
}

/** Instructions that write the lower half of their result's register. */
function intoHalf(type: string, text: string, input: string): string {
  return `({ ${type} r; __asm__("${text}" : "=" ${divisible('r')} : ${input}); r; })`;
}

/** The memory operand of an instruction that touches `bytes` bytes. */
export function memory(constraint: 'm' | '=m' | '+m', bytes: number, address: Code): string {
  return operand(constraint, `*(u8 (*)[${bytes}])${address}`);
}

/** Writes instructions for registers of one size: with two operands for SSE, and three from AVX on. */
export class Encoding {
  readonly bytes: 16 | 32 | 64;
  readonly prefix: '' | 'v';
  /** The operand modifier that names the register of half the size. */
  readonly half: '' | 'x' | 't';

  constructor(bytes: 16 | 32 | 64) {
    this.bytes = bytes;
    this.prefix = bytes === 16 ? '' : 'v';
    this.half = ({ 16: '', 32: 'x', 64: 't' } as const)[bytes];
  }

  /** An operand that may stay in memory. SSE would need it aligned. */
  source(value: Code): string {
    return this.prefix ? `"v" OR_MEMORY(${value})` : register(value);
  }

  /** `mnemonic` may end in an immediate and a comma. */
  unary(type: string, mnemonic: string, a: Code): string {
    return asm(type, `${this.prefix}${mnemonic} %1, %0`, '=v', this.source(a));
  }

  binary(type: string, mnemonic: string, a: Code, b: Code): string {
    if (this.prefix) return asm(type, `v${mnemonic} %2, %1, %0`, '=v', register(a), this.source(b));
    return asm(type, `${mnemonic} %2, %0`, '=v', operand('0', a), register(b));
  }

  /** An instruction that reads `bytes` bytes, at any alignment. */
  load(type: string, mnemonic: string, bytes: number, address: Code): string {
    return asm(type, `${this.prefix}${mnemonic} %1, %0`, '=v', memory('m', bytes, address));
  }

  /** From one half of a register to a whole one with lanes of twice the size. */
  widen(type: string, mnemonic: string, half: 0 | 1, a: Code): string {
    return asm(type, `${this.prefix}${mnemonic} %${this.half}1, %0`, '=v', divisible(half ? this.upper(a) : a));
  }

  /** From two registers to one with lanes of half the size. */
  narrow(type: string, mnemonic: string, low: Code, high: Code): string {
    const [a, b] = [low, high].map((whole) =>
      intoHalf(type, `${this.prefix}${mnemonic} %1, %${this.half}0`, register(whole)),
    );
    const text = { 16: 'movlhps %2, %0', 32: 'vinsertf128 $1, %x2, %1, %0', 64: 'vinsertf64x4 $1, %t2, %1, %0' }[
      this.bytes
    ];
    return asm(type, text, '=v', operand(this.prefix ? 'v' : '0', a!), divisible(b!));
  }

  /** The upper half of `a`, in the lower half of a register. */
  upper(a: Code): string {
    const text = { 16: 'pshufd $0xee, %1, %0', 32: 'vextractf128 $1, %1, %x0', 64: 'vextractf64x4 $1, %1, %t0' }[
      this.bytes
    ];
    return intoHalf('i32x', text, register(a));
  }
}

/**
 * `Math.min` and `Math.max`. The instructions give their second operand when either is NaN or both are zeros, so they
 * run both ways round, and `merge` makes one answer of two that differ. Against most constants one way is enough.
 */
export function extreme(x: Encoding, kind: Float, op: 'min' | 'max', merge: (p: Code, q: Code) => string): Rule {
  const pick = (a: Code, b: Code): string => x.binary(kind, `${op}${SUFFIX[kind]}`, a, b);
  const isPlain = ({ constant }: Value): boolean =>
    constant !== undefined && !Number.isNaN(constant) && !Object.is(constant, -0);
  return (a, b) => {
    if (!isPlain(a) && !isPlain(b)) return withLocals(kind, { p: pick(a, b), q: pick(b, a) }, merge('p', 'q'));
    const [bound, other] = isPlain(b) ? [b, a] : [a, b];
    // Adding 0 turns -0 into 0.
    return op === 'max' && bound.constant === 0 ? `(${pick(bound, other)} + ${bound})` : pick(bound, other);
  };
}

function floatRules(x: Encoding, kind: Float): Rules {
  // A scalar in memory is too short for an instruction on bits.
  const onScalar = (mnemonic: string, a: Code, b: Code): string =>
    asm(
      kind,
      x.prefix ? `v${mnemonic} %2, %1, %0` : `${mnemonic} %2, %0`,
      '=v',
      operand(x.prefix ? 'v' : '0', a),
      register(b),
    );
  const either = (p: Code, q: Code): string => (kind.endsWith('x') ? bitwise(kind, or, p, q) : onScalar('orps', p, q));
  const differing = (p: Code, q: Code): string =>
    kind.endsWith('x') ? bitwise(kind, xor, p, q) : onScalar('xorps', p, q);
  return {
    lesser: (a, b) => x.binary(kind, `min${SUFFIX[kind]}`, a, b),
    greater: (a, b) => x.binary(kind, `max${SUFFIX[kind]}`, a, b),
    min: extreme(x, kind, 'min', either),
    // Of 0 and -0 this makes -0 - -0, which is 0.
    max: extreme(x, kind, 'max', (p, q) => `${either(p, q)} - ${differing(p, q)}`),
  };
}

/** `pmaddwd` adds the products of each lane's two signed halves, so an upper half of 0 leaves that of the lower ones. */
export function multiplyNarrow(x: Encoding, a: Value, b: Value): string | undefined {
  const suits = (p: Value, q: Value): boolean => within(p.bounds, [0, 32767]) && within(q.bounds, [-32768, 32767]);
  return (suits(a, b) || suits(b, a)) && !isPowerOfTwo(b.constant) ? x.binary('i32x', 'pmaddwd', a, b) : undefined;
}

/** Without its second `t`, a conversion rounds to the nearest. */
function toIntegers(args: readonly Value[]): [truncating: '' | 't', operands: readonly Value[]] {
  const rounded = args.flatMap((arg) => arg.from('nearest') ?? []);
  return rounded.length === args.length ? ['', rounded] : ['t', args];
}

// biome-ignore format: one rule a line
export function x86Rules(x: Encoding): Rules {
  return {
    ...forKinds([...SCALAR_FLOATS, ...VECTOR_FLOATS], (kind) => floatRules(x, kind)),
    ...forKinds(VECTOR_FLOATS, (kind) => ({ sqrt: (a) => x.unary(kind, `sqrt${SUFFIX[kind]}`, a) })),
    ...forHalves('convert f32x f64x', (half) => (a) => x.widen('f64x', 'cvtps2pd', half, a)),
    ...forHalves('convert i32x f64x', (half) => (a) => x.widen('f64x', 'cvtdq2pd', half, a)),
    'load f32 f64x': (address) => x.load('f64x', 'cvtps2pd', x.bytes / 2, address),
    'load i32 f64x': (address) => x.load('f64x', 'cvtdq2pd', x.bytes / 2, address),
    'convert f64x f32x': (low, high) => x.narrow('f32x', 'cvtpd2ps', low, high),
    // A cast would be undefined for the numbers that do not fit.
    'truncate f64x i32x': (...args) => {
      const [truncating, [low, high]] = toIntegers(args);
      return x.narrow('i32x', `cvt${truncating}pd2dq`, low!, high!);
    },
    'truncate f32x i32x': (...args) => {
      const [truncating, [a]] = toIntegers(args);
      return x.unary('i32x', `cvt${truncating}ps2dq`, a!);
    },
    'truncate f32 i32': (a) => asm('i32', `${x.prefix}cvttss2si %1, %0`, '=r', register(a)),
    'truncate f64 i32': (a) => asm('i32', `${x.prefix}cvttsd2si %1, %0`, '=r', register(a)),
  };
}
