/**
 * The instructions that Lanewise uses, from the A64 chapters of Arm's manual. A row has a name, the bits that are fixed,
 * and the text as LLVM's assembler reads it. Each `%field` takes one operand (see fields.ts), and `%place4` the place of
 * an access of 4 bytes.
 */
import { FIELDS, type Field, type Place, placeBits, placeText } from './fields.ts';

type Row = readonly [name: string, opcode: number, text: string];
type Opcodes = Readonly<Record<string, number>>;

export interface Form {
  readonly name: string;
  readonly opcode: number;
  readonly text: string;
  /** Of the operands, in order. A form that reads its result's register has a `tied` one, which has no bits. */
  readonly fields: readonly string[];
  /** Where its result goes. */
  readonly bank: 'general' | 'vector' | undefined;
  /** How many it loads or stores. */
  readonly bytes: number;
}

/** An instruction on real registers. */
export interface Operation {
  readonly form: Form;
  readonly operands: readonly (number | Place<number>)[];
}

/** Mnemonics with the same operands. Each is named by its mnemonic and `suffix`. */
function family(suffix: string, bits: number, operands: string, opcodes: Opcodes): Row[] {
  return Object.entries(opcodes).map(([op, opcode]) => [`${op} ${suffix}`, opcode | bits, `${op} ${operands}`]);
}

const SHIFTABLE = { add: 0x0b000000, sub: 0x4b000000, and: 0x0a000000, orr: 0x2a000000, eor: 0x4a000000 };
const WIDE = 1 << 31;

// biome-ignore format: one family a line
const INTEGERS: Row[] = [
  ...family('w', 0, 'w%d, w%n, w%m', { ...SHIFTABLE, bic: 0x0a200000, mul: 0x1b007c00, lsl: 0x1ac02000, lsr: 0x1ac02400, asr: 0x1ac02800 }),
  ...['lsl', 'lsr', 'asr'].flatMap((shift, k) => family(shift, k << 22, `w%d, w%n, w%m, ${shift} #%amount`, SHIFTABLE)),
  ...family('w', 0, 'w%d, w%m', { mov: 0x2a0003e0, mvn: 0x2a2003e0, neg: 0x4b0003e0 }),
  ...family('w', 0, 'w%d, w%n', { clz: 0x5ac01000, rbit: 0x5ac00000 }),
  ...family('w', 0, 'w%n, w%m', { cmp: 0x6b00001f, tst: 0x6a00001f }),
  ...family('w', 0, 'w%d, w%n, w%m, w%a', { madd: 0x1b000000, msub: 0x1b008000 }),
  ...family('w', 0, 'w%d, w%n, w%m, %if', { csel: 0x1a800000, csneg: 0x5a800400 }),
  ...family('w', 0, 'w%d, %unless', { cset: 0x1a9f07e0 }),
  ...family('w', 0, 'w%d, w%n, w%m, #%amount', { extr: 0x13800000 }),
  ...family('imm', 0, 'w%d, w%n, #%arithmetic', { add: 0x11000000, sub: 0x51000000 }),
  ...family('imm', 0, 'w%n, #%arithmetic', { cmp: 0x7100001f, cmn: 0x3100001f }),
  ...family('imm', 0, 'w%d, w%n, #%logical', { and: 0x12000000, orr: 0x32000000, eor: 0x52000000 }),
  ...family('imm', 0, 'w%n, #%logical', { tst: 0x7200001f }),
  ...family('imm', 0, 'w%d, w%n, #%left', { lsl: 0x53000000 }),
  ...family('imm', 0, 'w%d, w%n, #%right', { lsr: 0x53007c00, asr: 0x13007c00 }),
  ...family('low', 0, 'w%d, #%half', { movz: 0x52800000, movn: 0x12800000 }),
  ...family('high', 1 << 21, 'w%d, #%half, lsl #16', { movz: 0x52800000, movk: 0x72800000 }),
  ...family('x', WIDE, 'x%d, x%m', { mov: 0x2a0003e0 }),
  ...family('x', WIDE, 'x%d, w%n', { sxtw: 0x13407c00 }),
  ...family('x', WIDE, 'x%d, w%n, w%m', { smull: 0x1b207c00, umull: 0x1ba07c00 }),
  ...family('x', WIDE, 'x%d, x%n, x%m, lsl #%amountx', { orr: SHIFTABLE.orr }),
  ...family('imm x', WIDE, 'x%d, x%n, #%arithmetic', { add: 0x11000000, sub: 0x51000000 }),
  ...family('imm x', WIDE, 'x%n, #%arithmetic', { cmp: 0x7100001f, cmn: 0x3100001f }),
  ...family('imm x', WIDE, 'x%d, x%n, #%rightx', { lsr: 0x5340fc00 }),
  ...family('index 32', WIDE, 'x%d, x%n, w%m, sxtw #%scale', { add: 0x0b20c000 }),
  ...family('index 64', WIDE, 'x%d, x%n, x%m, uxtx #%scale', { add: 0x0b206000 }),
];

// biome-ignore format: one family a line
const CONTROL: Row[] = [
  ['b', 0x14000000, 'b %far'],
  ['bl', 0x94000000, 'bl %far'],
  ['b.cond', 0x54000000, 'b.%when %within'],
  ...family('w', 0, 'w%t, %within', { cbz: 0x34000000, cbnz: 0x35000000 }),
  ...family('x', WIDE, 'x%t, %within', { cbz: 0x34000000, cbnz: 0x35000000 }),
  ...family('w', 0, 'w%t, #%bit, %near', { tbz: 0x36000000, tbnz: 0x37000000 }),
  ['adr here', 0x10000000, 'adr x%d, #0'],
  ['blr', 0xd63f0000, 'blr x%n'],
  ['ret', 0xd65f03c0, 'ret'],
  ['nop', 0xd503201f, 'nop'],
  ['push frame', 0xa9bf7bfd, 'stp x29, x30, [sp, #-16]!'],
  ['pop frame', 0xa8c17bfd, 'ldp x29, x30, [sp], #16'],
];

// biome-ignore format: one family a line
const ACCESSES: Row[] = [
  ...family('w', 0, 'w%d, %place1', { ldrb: 0x38400000, ldrsb: 0x38c00000 }),
  ...family('w', 0, 'w%d, %place2', { ldrh: 0x78400000, ldrsh: 0x78c00000 }),
  ...family('w', 0, 'w%t, %place1', { strb: 0x38000000 }),
  ...family('w', 0, 'w%t, %place2', { strh: 0x78000000 }),
  ...([['w', 4, 0xb8000000], ['x', 8, 0xf8000000], ['s', 4, 0xbc000000], ['d', 8, 0xfc000000], ['q', 16, 0x3c800000]] as const).flatMap(([r, bytes, str]) => [
    ...family(r, 0, `${r}%t, %place${bytes}`, { str }),
    ...family(r, 1 << 22, `${r}%d, %place${bytes}`, { ldr: str }),
  ]),
  ['ldr literal', 0x9c000000, 'ldr q%d, %within'],
];

// biome-ignore format: one family a line
function scalarFloats(r: 's' | 'd', bits: number): Row[] {
  return [
    ...family(r, bits, `${r}%d, ${r}%n, ${r}%m`, { fmul: 0x1e200800, fdiv: 0x1e201800, fadd: 0x1e202800, fsub: 0x1e203800, fmax: 0x1e204800, fmin: 0x1e205800, fabd: 0x7ea0d400 }),
    ...family(r, bits, `${r}%d, ${r}%n`, { fabs: 0x1e20c000, fneg: 0x1e214000, fsqrt: 0x1e21c000, frintn: 0x1e244000, frintp: 0x1e24c000, frintm: 0x1e254000, frintz: 0x1e25c000 }),
    ...family(r, bits, `${r}%d, ${r}%n, ${r}%m, ${r}%a`, { fmadd: 0x1f000000, fmsub: 0x1f008000, fnmadd: 0x1f200000, fnmsub: 0x1f208000 }),
    ...family(r, bits, `${r}%d, ${r}%n, ${r}%m, %if`, { fcsel: 0x1e200c00 }),
    ...family(r, bits, `${r}%n, ${r}%m`, { fcmp: 0x1e202000 }),
    ...family(`zero ${r}`, bits, `${r}%n, #0.0`, { fcmp: 0x1e202008 }),
    ...family(r, bits, `${r}%d, w%n`, { scvtf: 0x1e220000, ucvtf: 0x1e230000 }),
    ...family(r, bits, `w%d, ${r}%n`, { fcvtns: 0x1e200000, fcvtps: 0x1e280000, fcvtms: 0x1e300000, fcvtzs: 0x1e380000 }),
  ];
}

// biome-ignore format: one family a line
function vectorFloats(t: '4s' | '2d', bits: number): Row[] {
  return [
    ...family(t, bits, `v%d.${t}, v%n.${t}, v%m.${t}`, { fadd: 0x4e20d400, fsub: 0x4ea0d400, fmul: 0x6e20dc00, fdiv: 0x6e20fc00, fmin: 0x4ea0f400, fmax: 0x4e20f400, fabd: 0x6ea0d400 }),
    ...family(t, bits, `v%d.${t}, v%n.${t}, v%m.${t}`, { fcmeq: 0x4e20e400, fcmge: 0x6e20e400, fcmgt: 0x6ea0e400 }),
    ...family(t, bits, `v%D.${t}, v%n.${t}, v%m.${t}`, { fmla: 0x4e20cc00, fmls: 0x4ea0cc00 }),
    ...family(t, bits, `v%d.${t}, v%n.${t}`, { fabs: 0x4ea0f800, fneg: 0x6ea0f800, fsqrt: 0x6ea1f800, frintn: 0x4e218800, frintm: 0x4e219800, frintp: 0x4ea18800, frintz: 0x4ea19800 }),
    ...family(t, bits, `v%d.${t}, v%n.${t}`, { fcvtns: 0x4e21a800, fcvtms: 0x4e21b800, fcvtps: 0x4ea1a800, fcvtzs: 0x4ea1b800, scvtf: 0x4e21d800, ucvtf: 0x6e21d800 }),
  ];
}

/** `half` and `whole` are the arrangements that fill 8 and 16 bytes with lanes of half the `size`. */
// biome-ignore format: one family a line
function anyLanes(t: '8h' | '4s' | '2d', size: number, half: string, whole: string): Row[] {
  const [bits, lane] = [Math.log2(size / 8) << 22, t[1]];
  return [
    ...family(t, bits, `v%d.${t}, v%n.${t}, v%m.${t}`, { zip1: 0x4e003800, zip2: 0x4e007800, uzp1: 0x4e001800, uzp2: 0x4e005800, trn1: 0x4e002800, trn2: 0x4e006800 }),
    ...family(t, size << 15, `v%d.${t}, v%n.${half}`, { sxtl: 0x0f00a400, uxtl: 0x2f00a400 }),
    ...family(t, size << 15, `v%d.${t}, v%n.${whole}`, { sxtl2: 0x4f00a400, uxtl2: 0x6f00a400 }),
    ...family(t, bits - (1 << 22), `v%d.${half}, v%n.${t}`, { xtn: 0x0e212800 }),
    ...family(`lane ${t}`, 0, `v%d.${t}, v%n.${lane}[%lane${size}]`, { dup: 0x4e000400 }),
    ...family(`lane ${t}`, 0, `v%D.${lane}[%lane${size}], v%n.${lane}[%source${size}]`, { ins: 0x6e000400 }),
  ];
}

// biome-ignore format: one family a line
function integerLanes(t: '8h' | '4s', size: number): Row[] {
  const [bits, lane] = [Math.log2(size / 8) << 22, `${t[1]}[%lane${size}]`];
  return [
    ...family(t, bits, `v%d.${t}, v%n.${t}, v%m.${t}`, { add: 0x4e208400, sub: 0x6e208400, mul: 0x4e209c00, smin: 0x4e206c00, smax: 0x4e206400, sshl: 0x4e204400, ushl: 0x6e204400 }),
    ...family(t, bits, `v%d.${t}, v%n.${t}, v%m.${t}`, { cmeq: 0x6e208c00, cmgt: 0x4e203400, cmge: 0x4e203c00, cmhi: 0x6e203400, umaxp: 0x6e20a400, uminp: 0x6e20ac00 }),
    ...family(t, bits, `v%D.${t}, v%n.${t}, v%m.${t}`, { mla: 0x4e209400, mls: 0x6e209400 }),
    ...family(t, bits, `v%d.${t}, v%n.${t}`, { abs: 0x4e20b800, neg: 0x6e20b800, clz: 0x6e204800 }),
    ...family(t, 0, `v%d.${t}, v%n.${t}, #%left${size}`, { shl: 0x4f005400 }),
    ...family(t, 0, `v%d.${t}, v%n.${t}, #%right${size}`, { ushr: 0x6f000400, sshr: 0x4f000400 }),
    ...family(t, 0, `v%D.${t}, v%n.${t}, #%right${size}`, { usra: 0x6f001400, ssra: 0x4f001400 }),
    ...family(t, size << 13, `v%d.${t}, w%n`, { dup: 0x4e000c00 }),
    ...family(t, 0, `w%d, v%n.${lane}`, { umov: 0x0e003c00 }),
    ...family(t, 0, `v%D.${lane}, w%n`, { ins: 0x4e001c00 }),
  ];
}

// biome-ignore format: one family a line
const OTHERS: Row[] = [
  ...family('16b', 0, 'v%d.16b, v%n.16b, v%m.16b', { and: 0x4e201c00, bic: 0x4e601c00, orr: 0x4ea01c00, eor: 0x6e201c00 }),
  ...family('16b', 0, 'v%D.16b, v%n.16b, v%m.16b', { bsl: 0x6e601c00, bit: 0x6ea01c00, bif: 0x6ee01c00 }),
  ...family('2d', 0, 'v%d.2d, v%n.2s, v%m.2s', { smull: 0x0ea0c000, umull: 0x2ea0c000 }),
  ...family('2d', 0, 'v%d.2d, v%n.4s, v%m.4s', { smull2: 0x4ea0c000, umull2: 0x6ea0c000 }),
  ...family('16b', 0, 'v%d.16b, v%n.16b, v%m.16b', { add: 0x4e208400, sub: 0x6e208400, uqadd: 0x6e200c00, uqsub: 0x6e202c00, urhadd: 0x6e201400 }),
  ...family('16b', 0, 'v%d.16b, v%n.16b, v%m.16b', { umin: 0x6e206c00, umax: 0x6e206400, uabd: 0x6e207400, cmeq: 0x6e208c00 }),
  ['uaddlp 8h', 0x6e202800, 'uaddlp v%d.8h, v%n.16b'],
  ['uaddlp 4s', 0x6e602800, 'uaddlp v%d.4s, v%n.8h'],
  ['smull 4s', 0x0e60c000, 'smull v%d.4s, v%n.4h, v%m.4h'],
  ['smlal2 4s', 0x4e608000, 'smlal2 v%D.4s, v%n.8h, v%m.8h'],
  ['cnt 16b', 0x4e205800, 'cnt v%d.16b, v%n.16b'],
  ['mvn 16b', 0x6e205800, 'mvn v%d.16b, v%n.16b'],
  ['ext', 0x6e000000, 'ext v%d.16b, v%n.16b, v%m.16b, #%byte'],
  ['tbl', 0x4e000000, 'tbl v%d.16b, { v%n.16b }, v%m.16b'],
  ['tbx', 0x4e001000, 'tbx v%D.16b, { v%n.16b }, v%m.16b'],
  ['addv', 0x4eb1b800, 'addv s%d, v%n.4s'],
  ['zeros', 0x6f00e400, 'movi v%d.2d, #0'],
  ['ones', 0x4f07e7e0, 'movi v%d.16b, #255'],
  ['fcvtl', 0x0e617800, 'fcvtl v%d.2d, v%n.2s'],
  ['fcvtl2', 0x4e617800, 'fcvtl2 v%d.2d, v%n.4s'],
  ['fcvtn', 0x0e616800, 'fcvtn v%d.2s, v%n.2d'],
  ['fcvtn2', 0x4e616800, 'fcvtn2 v%D.4s, v%n.2d'],
  ['fcvt d s', 0x1e22c000, 'fcvt d%d, s%n'],
  ['fcvt s d', 0x1e624000, 'fcvt s%d, d%n'],
  ['fcvtzs x d', 0x9e780000, 'fcvtzs x%d, d%n'],
  ['fmov s w', 0x1e270000, 'fmov s%d, w%n'],
  ['fmov w s', 0x1e260000, 'fmov w%d, s%n'],
  ['fmov d x', 0x9e670000, 'fmov d%d, x%n'],
  ['fmov x d', 0x9e660000, 'fmov x%d, d%n'],
];

const DOUBLE = 1 << 22;

export const ROWS: ReadonlyMap<string, Row> = new Map(
  [
    ...INTEGERS,
    ...CONTROL,
    ...ACCESSES,
    ...scalarFloats('s', 0),
    ...scalarFloats('d', DOUBLE),
    ...vectorFloats('4s', 0),
    ...vectorFloats('2d', DOUBLE),
    ...anyLanes('8h', 16, '8b', '16b'),
    ...anyLanes('4s', 32, '4h', '8h'),
    ...anyLanes('2d', 64, '2s', '4s'),
    ...integerLanes('8h', 16),
    ...integerLanes('4s', 32),
    ...OTHERS,
  ].map((row) => [row[0], row]),
);

const PLACEHOLDER = /%(\w+)/g;
const forms = new Map<string, Form>();

function parse([name, opcode, text]: Row): Form {
  const fields = [...text.matchAll(PLACEHOLDER)].flatMap(([, field]) => (field === 'D' ? [field, 'tied'] : field!));
  const bank = /[wx]%d/.test(text) ? 'general' : /%d/i.test(text) ? 'vector' : undefined;
  return { name, opcode, text, fields, bank, bytes: Number(/%place(\d+)/.exec(text)?.[1] ?? 0) };
}

export function formOf(name: string): Form {
  if (!ROWS.has(name)) throw new Error(`AArch64 has no form '${name}'.`);
  if (!forms.has(name)) forms.set(name, parse(ROWS.get(name)!));
  return forms.get(name)!;
}

export function encode(operation: Operation): number {
  const { form, operands } = operation;
  let word = form.opcode;
  for (const [k, field] of form.fields.entries()) {
    if (field === 'tied') continue;
    const operand = operands[k]!;
    const bits = typeof operand === 'object' ? placeBits(operand, form.bytes) : FIELDS[field]!.bits(operand);
    if (bits === undefined) throw new Error(`'${print(operation)}' cannot be encoded.`);
    word |= bits;
  }
  return word >>> 0;
}

/** A `label` stands for the last operand, which is a distance. */
export function print({ form, operands }: Operation, label?: string): string {
  const texts = operands.flatMap((operand, k) => {
    if (typeof operand === 'object') return placeText(operand);
    const field: Field | undefined = FIELDS[form.fields[k]!];
    return field?.text(operand) ?? [];
  });
  if (label) texts[texts.length - 1] = label;
  return form.text.replace(PLACEHOLDER, () => texts.shift()!).replaceAll('xsp', 'sp');
}
