/** Loads and stores of scalars and of whole registers. */
import type { Node } from '../../machine/graph.ts';
import { exactLog2 } from '../../machine/graph.ts';
import type { X64Selector } from '../selector.ts';
import type { Rule, Rules } from './common.ts';

/** Each vector's own elements, by its `load` key and its `store` key. */
export const WHOLE = [
  ['i32 i32x', '4 i32x', 'ps'],
  ['u32 i32x', '4 i32x', 'ps'],
  ['f32 f32x', '4 f32x', 'ps'],
  ['f64 f64x', '8 f64x', 'pd'],
] as const;

/** The instructions of SSE4.1 that load narrow elements into lanes of 32 bits. */
export const EXTENDING = { i8: 'pmovsxbd', u8: 'pmovzxbd', i16: 'pmovsxwd', u16: 'pmovzxwd' };

const UPDATES = ['add', 'sub', 'and', 'or', 'xor'];

export function load(name: string): Rule {
  return (s, _, node) => s.op(name, s.addressOf(node));
}

export function store(name: string): Rule {
  return (s, [, , value, mask], node) => s.write(name, [s.addressOf(node), value], mask && s.valueFor(mask));
}

function isSamePlace(a: Node, b: Node): boolean {
  return a.args[0] === b.args[0] && a.args[1] === b.args[1] && a.offset === b.offset;
}

/** `a[i] += x` is one instruction. */
const storeWord: Rule = (s: X64Selector, args, node) => {
  const value = args[2];
  const [old, operand] = (UPDATES.includes(value.op) && s.from(value, value.op)) || [];
  if (old?.uses !== 1 || !s.isPlainLoad(old) || !isSamePlace(old, node)) return store('mov store 4')(s, args, node);
  const { constant } = operand!;
  return s.write(`${value.op} update${constant === undefined ? '' : ' imm'}`, [
    s.addressOf(node),
    constant ?? operand!,
  ]);
};

const misalignment: Rule = (s, _, node) =>
  s.op('shr imm', s.op('and imm', s.op('neg', s.op('lea', s.addressOf(node))), s.bytes - 1), exactLog2(node.scale)!);

// biome-ignore format: one rule a line
export const ACCESS_RULES: Rules = {
  'load i8 i32': load('movsx 1'),
  'load u8 i32': load('movzx 1'),
  'load i16 i32': load('movsx 2'),
  'load u16 i32': load('movzx 2'),
  'load i32 i32': load('mov'),
  'load u32 i32': load('mov'),
  'load f32 f32': load('movss'),
  'load f64 f64': load('movsd'),
  'store 1 i32': store('mov store 1'),
  'store 2 i32': store('mov store 2'),
  'store 4 i32': storeWord,
  'store 4 f32': store('movss store'),
  'store 8 f64': store('movsd store'),
  ...Object.fromEntries(WHOLE.flatMap(([from, to]) => [[`load ${from}`, load('movups')], [`store ${to}`, store('movups store')]])),
  'load i16 i16x': load('movups'),
  'load u16 i16x': load('movups'),
  'store 2 i16x': store('movups store'),
  'prefetch address': (s, _, node) => s.write('prefetcht0', [s.addressOf(node)]),
  'misalignment address': misalignment,
};
