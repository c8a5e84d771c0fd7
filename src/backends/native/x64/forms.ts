/**
 * The instruction forms, with the opcodes of Intel's manual. A name is a mnemonic, and words that tell its forms apart.
 *
 * Operands stand in Intel's order. Each is a role, a type, and the bytes that it reads if those are fewer:
 *
 *     r  ModRM.reg          m  ModRM.rm        n  the same, a register     M  the same, in memory
 *     v  VEX.vvvv           s  a register in the immediate's top bits      V  in memory, with a vector index
 *     t  the old value of the result's register, which is not encoded      i, I  an immediate of 8 or 32 bits
 *
 *     b w d g  a general register of 8 to 64 bits     x h q  a whole vector, a half, a quarter
 *     k  a mask                                       X Y    a vector of 16 or 32 bytes
 *
 * Vector forms are written as AVX has them. SSE leaves out `v`, and overwrites the first input. The flags are:
 *
 *     sse vex evex   the encodings that exist; a form that names none is an integer instruction without a VEX prefix
 *     W  E           the W bit is set; it is set in EVEX alone            L  VEX.L is set
 *     C              the two inputs commute                               S  there is no result
 *     2 4 8          the bytes in a lane, for forms that take a mask      =name  the mnemonic in EVEX
 */
export type Role = 'r' | 'm' | 'n' | 'M' | 'V' | 'v' | 's' | 't' | 'i' | 'I';
export type OperandType = 'b' | 'w' | 'd' | 'g' | 'k' | 'x' | 'h' | 'q' | 'X' | 'Y';
export type Encoding = 'legacy' | 'sse' | 'vex' | 'evex';
export type Length = 16 | 32 | 64;

export interface OperandForm {
  readonly role: Role;
  readonly type: OperandType;
  readonly bytes: number | undefined;
}

export interface Form {
  readonly name: string;
  readonly mnemonic: string;
  readonly evexMnemonic: string;
  readonly operands: readonly OperandForm[];
  /** Which of them may be a register or in memory, or -1. */
  readonly rm: number;
  /** 0, 0x66, 0xF3 or 0xF2. */
  readonly prefix: number;
  /** 1 for 0F, 2 for 0F38, 3 for 0F3A. */
  readonly map: number;
  readonly opcode: number;
  /** What stands in ModRM.reg where no operand does. */
  readonly digit: number;
  readonly encodings: readonly Encoding[];
  readonly wide: boolean;
  readonly wideInEvex: boolean;
  readonly long: boolean;
  readonly commutes: boolean;
  readonly divides: boolean;
  readonly hasResult: boolean;
  readonly lane: number | undefined;
}

type Row = readonly [name: string, operands: string, opcode: string, flags?: string];

const ALL = 'sse vex evex';
const BINARY = 'rx vx mx';

/** The condition codes, by their number in an opcode. Flipping the lowest bit gives the opposite. */
export const CONDITIONS = [
  'o',
  'no',
  'b',
  'ae',
  'e',
  'ne',
  'be',
  'a',
  's',
  'ns',
  'p',
  'np',
  'l',
  'ge',
  'le',
  'g',
] as const;

function hex(byte: number): string {
  return byte.toString(16).padStart(2, '0');
}

function arithmetic(name: string, digit: number, flags = ''): Row[] {
  return [
    [name, 'rd t md', hex(8 * digit + 3), flags],
    [`${name} imm`, 'nd t I', `81 /${digit}`],
    [`${name} update`, 'Md rd', hex(8 * digit + 1), 'S'],
    [`${name} update imm`, 'Md I', `81 /${digit}`, 'S'],
  ];
}

function shift(name: string, digit: number, prefix: string): Row[] {
  return [
    [`${name} imm`, 'nd t i', `C1 /${digit}`],
    [`${name} imm 64`, 'ng t i', `C1 /${digit}`, 'W'],
    [`${name} cl`, 'nd t', `D3 /${digit}`],
    [`${name}x`, 'rd md vd', `${prefix} 0F38 F7`, 'vex'],
  ];
}

function packed(name: string, operands: string, opcode: string, flags = ALL): Row[] {
  return [
    [`${name}ps`, operands, `0F ${opcode}`, `${flags} 4`],
    [`${name}pd`, operands, `66 0F ${opcode}`, `${flags} E 8`],
  ];
}

function scalar(name: string, opcode: string, flags = ALL, more = ''): Row[] {
  return [
    [`${name}ss`, `rX vX mX4${more}`, `F3 0F ${opcode}`, flags],
    [`${name}sd`, `rX vX mX8${more}`, `F2 0F ${opcode}`, `${flags} E`],
  ];
}

function floats(name: string, opcode: string, flags = ''): Row[] {
  return [...packed(name, BINARY, opcode, `${ALL} ${flags}`), ...scalar(name, opcode, `${ALL} ${flags}`)];
}

function fused(name: string, opcode: number): Row[] {
  return Object.entries({ 132: 0, 213: 0x10, 231: 0x20 }).flatMap(([order, step]): Row[] => [
    [`${name}${order}ps`, 'rx t vx mx', `66 0F38 ${hex(opcode + step)}`, 'vex evex 4'],
    [`${name}${order}pd`, 'rx t vx mx', `66 0F38 ${hex(opcode + step)}`, 'vex evex W 8'],
    [`${name}${order}ss`, 'rX t vX mX4', `66 0F38 ${hex(opcode + step + 1)}`, 'vex evex'],
    [`${name}${order}sd`, 'rX t vX mX8', `66 0F38 ${hex(opcode + step + 1)}`, 'vex evex W'],
  ]);
}

function vectorShift(name: string, digit: number, opcode: number, eachLane: [word: string, dword: string]): Row[] {
  return [
    [`${name}w imm`, 'vx nx i', `66 0F 71 /${digit}`, `${ALL} 2`],
    [`${name}d imm`, 'vx nx i', `66 0F 72 /${digit}`, `${ALL} 4`],
    [`${name}w`, 'rx vx mX', `66 0F ${hex(opcode)}`, ALL],
    [`${name}d`, 'rx vx mX', `66 0F ${hex(opcode + 1)}`, ALL],
    [`${name}vw`, BINARY, `66 0F38 ${eachLane[0]}`, 'evex W 2'],
    [`${name}vd`, BINARY, `66 0F38 ${eachLane[1]}`, 'vex evex 4'],
  ];
}

function maskOp(name: string, operands: string, opcode: string, flags = ''): Row[] {
  return [
    [`${name}b`, operands, `66 0F ${opcode}`, `vex ${flags}`],
    [`${name}w`, operands, `0F ${opcode}`, `vex ${flags}`],
    [`${name}d`, operands, `66 0F ${opcode}`, `vex W ${flags}`],
  ];
}

// biome-ignore format: one form a line
const INTEGER_ROWS: readonly Row[] = [
  ['mov', 'rd md', '8B'],
  ['mov 64', 'rg mg', '8B', 'W'],
  ['mov imm', 'nd I', 'C7 /0'],
  ['mov store 1', 'Mb rb', '88', 'S'],
  ['mov store 2', 'Mw rw', '66 89', 'S'],
  ['mov store 4', 'Md rd', '89', 'S'],
  ['mov store 8', 'Mg rg', '89', 'S W'],
  ['movzx 1', 'rd mb', '0F B6'],
  ['movzx 2', 'rd mw', '0F B7'],
  ['movsx 1', 'rd mb', '0F BE'],
  ['movsx 2', 'rd mw', '0F BF'],
  ['movsxd', 'rg md', '63', 'W'],
  ['prefetcht0', 'Mb', '0F 18 /1', 'S'],
  ['lea', 'rd Md', '8D'],
  ['lea 64', 'rg Md', '8D', 'W'],
  ...arithmetic('add', 0, 'C'),
  ...arithmetic('or', 1, 'C'),
  ...arithmetic('and', 4, 'C'),
  ...arithmetic('sub', 5),
  ...arithmetic('xor', 6, 'C'),
  ['add imm 64', 'ng t I', '81 /0', 'W'],
  ['and imm 64', 'ng t I', '81 /4', 'W'],
  ['add 64', 'rg t mg', '03', 'W C'],
  ['or 64', 'rg t mg', '0B', 'W C'],
  ['cmp', 'rd md', '3B', 'S'],
  ['cmp imm', 'md I', '81 /7', 'S'],
  ['cmp 64', 'rg mg', '3B', 'S W'],
  ['cmp imm 64', 'mg I', '81 /7', 'S W'],
  ['test', 'md rd', '85', 'S'],
  ['test imm', 'md I', 'F7 /0', 'S'],
  ['imul', 'rd t md', '0F AF', 'C'],
  ['imul imm', 'rd md I', '69'],
  ['imul 64', 'rg t mg', '0F AF', 'W C'],
  ['imul imm 64', 'rg mg I', '69', 'W'],
  ['neg', 'nd t', 'F7 /3'],
  ...shift('shl', 4, '66'),
  ...shift('shr', 5, 'F2'),
  ...shift('sar', 7, 'F3'),
  ['rol imm', 'nd t i', 'C1 /0'],
  ['bsr', 'rd md', '0F BD'],
  // A CPU without BMI takes this as `bsf`, which gives the same unless the operand is 0.
  ['tzcnt', 'rd md', 'F3 0F BC'],
  ['popcnt', 'rd md', 'F3 0F B8'],
  ...CONDITIONS.flatMap((code, k): Row[] => [[`cmov${code}`, 'rd t md', `0F ${hex(0x40 + k)}`], [`set${code}`, 'nb', `0F ${hex(0x90 + k)} /0`]]),
  ['push', 'ng', 'FF /6', 'S'],
  ['pop', 'ng', '8F /0'],
  ['call', 'mg', 'FF /2', 'S'],
  // The emitter writes this one, with the distance to its subroutine.
  ['call poll', '', 'E8', 'S'],
  ['ret', '', 'C3', 'S'],
];

// biome-ignore format: one form a line
const FLOAT_ROWS: readonly Row[] = [
  ['movaps', 'rx mx', '0F 28', `${ALL} 4`],
  ['movaps store', 'Mx rx', '0F 29', `${ALL} S`],
  ...packed('movu', 'rx mx', '10'),
  ['movups store', 'Mx rx', '0F 11', `${ALL} S 4`],
  ['movupd store', 'Mx rx', '66 0F 11', `${ALL} S E 8`],
  ['movss', 'rX MX4', 'F3 0F 10', ALL],
  ['movsd', 'rX MX8', 'F2 0F 10', `${ALL} E`],
  ['movss store', 'MX4 rX', 'F3 0F 11', `${ALL} S`],
  ['movsd store', 'MX8 rX', 'F2 0F 11', `${ALL} S E`],
  ...floats('add', '58', 'C'),
  ...floats('mul', '59', 'C'),
  ...floats('sub', '5C'),
  ...floats('min', '5D'),
  ...floats('div', '5E'),
  ...floats('max', '5F'),
  ...packed('sqrt', 'rx mx', '51'),
  ...scalar('sqrt', '51'),
  ...packed('and', BINARY, '54', `${ALL} C`),
  ...packed('andn', BINARY, '55'),
  ...packed('or', BINARY, '56', `${ALL} C`),
  ...packed('xor', BINARY, '57', `${ALL} C`),
  ...packed('unpckl', BINARY, '14'),
  ...packed('unpckh', BINARY, '15'),
  ['shufps', 'rx vx mx i', '0F C6', `${ALL} 4`],
  ...packed('cmp', 'rx vx mx i', 'C2', 'sse vex'),
  ...scalar('cmp', 'C2', 'sse vex', ' i'),
  ['cmpps k', 'rk vx mx i', '0F C2', 'evex 4'],
  ['cmppd k', 'rk vx mx i', '66 0F C2', 'evex W 8'],
  ['cmpss k', 'rk vX mX4 i', 'F3 0F C2', 'evex'],
  ['cmpsd k', 'rk vX mX8 i', 'F2 0F C2', 'evex W'],
  ['ucomiss', 'rX mX4', '0F 2E', `${ALL} S`],
  ['ucomisd', 'rX mX8', '66 0F 2E', `${ALL} S E`],
  ...packed('movmsk', 'rd nx', '50', 'sse vex'),
  ['roundps', 'rx mx i', '66 0F3A 08', `${ALL} 4 =rndscaleps`],
  ['roundpd', 'rx mx i', '66 0F3A 09', `${ALL} E 8 =rndscalepd`],
  ['roundss', 'rX vX mX4 i', '66 0F3A 0A', `${ALL} =rndscaless`],
  ['roundsd', 'rX vX mX8 i', '66 0F3A 0B', `${ALL} E =rndscalesd`],
  ['rsqrt14ps', 'rx mx', '66 0F38 4E', 'evex 4'],
  ['rsqrt14pd', 'rx mx', '66 0F38 4E', 'evex W 8'],
  ['rsqrt14ss', 'rX vX mX4', '66 0F38 4F', 'evex'],
  ['rsqrt14sd', 'rX vX mX8', '66 0F38 4F', 'evex W'],
  ...fused('fmadd', 0x98),
  ...fused('fmsub', 0x9a),
  ...fused('fnmadd', 0x9c),
  ...fused('fnmsub', 0x9e),
  ['blendvps xmm0', 'rX t mX', '66 0F38 14', 'sse'],
  ['blendvpd xmm0', 'rX t mX', '66 0F38 15', 'sse'],
  ['blendvps', 'rx vx mx sx', '66 0F3A 4A', 'vex'],
  ['blendvpd', 'rx vx mx sx', '66 0F3A 4B', 'vex'],
  ['blendmps', BINARY, '66 0F38 65', 'evex 4'],
  ['blendmpd', BINARY, '66 0F38 65', 'evex W 8'],
  ['cvtss2sd', 'rX vX mX4', 'F3 0F 5A', ALL],
  ['cvtsd2ss', 'rX vX mX8', 'F2 0F 5A', `${ALL} E`],
  ['cvtsi2ss', 'rX vX md', 'F3 0F 2A', ALL],
  ['cvtsi2sd', 'rX vX md', 'F2 0F 2A', ALL],
  ['cvtsi2ss 64', 'rX vX mg', 'F3 0F 2A', `${ALL} W`],
  ['cvtsi2sd 64', 'rX vX mg', 'F2 0F 2A', `${ALL} W`],
  ['cvttss2si', 'rd mX4', 'F3 0F 2C', ALL],
  ['cvttsd2si', 'rd mX8', 'F2 0F 2C', ALL],
  ['cvttsd2si 64', 'rg mX8', 'F2 0F 2C', `${ALL} W`],
  ['cvtdq2ps', 'rx mx', '0F 5B', `${ALL} 4`],
  ['cvtps2dq', 'rx mx', '66 0F 5B', `${ALL} 4`],
  ['cvttps2dq', 'rx mx', 'F3 0F 5B', `${ALL} 4`],
  ['cvtps2pd', 'rx mh', '0F 5A', `${ALL} 8`],
  ['cvtdq2pd', 'rx mh', 'F3 0F E6', `${ALL} 8`],
  ['cvtpd2ps', 'rh mx', '66 0F 5A', `${ALL} E`],
  ['cvtpd2dq', 'rh mx', 'F2 0F E6', `${ALL} E`],
  ['cvttpd2dq', 'rh mx', '66 0F E6', `${ALL} E`],
  ['cvtudq2ps', 'rx mx', 'F2 0F 7A', 'evex 4'],
  ['cvtudq2pd', 'rx mh', 'F3 0F 7A', 'evex 8'],
];

// biome-ignore format: one form a line
const LANE_ROWS: readonly Row[] = [
  ['movd', 'rX md', '66 0F 6E', ALL],
  ['movq', 'rX ng', '66 0F 6E', `${ALL} W`],
  ['movd out', 'nd rX', '66 0F 7E', ALL],
  ['movq out', 'ng rX', '66 0F 7E', `${ALL} W`],
  ['pextrd', 'nd rX i', '66 0F3A 16', ALL],
  ['pinsrd', 'rX vX md i', '66 0F3A 22', ALL],
  ['paddb', BINARY, '66 0F FC', `${ALL} C`],
  ['psubb', BINARY, '66 0F F8', ALL],
  ['paddusb', BINARY, '66 0F DC', `${ALL} C`],
  ['psubusb', BINARY, '66 0F D8', ALL],
  ['pminub', BINARY, '66 0F DA', `${ALL} C`],
  ['pmaxub', BINARY, '66 0F DE', `${ALL} C`],
  ['pavgb', BINARY, '66 0F E0', `${ALL} C`],
  ['psadbw', BINARY, '66 0F F6', `${ALL} C`],
  ['pcmpeqb', BINARY, '66 0F 74', 'sse vex C'],
  ['paddw', BINARY, '66 0F FD', `${ALL} C 2`],
  ['paddd', BINARY, '66 0F FE', `${ALL} C 4`],
  ['psubw', BINARY, '66 0F F9', `${ALL} 2`],
  ['psubd', BINARY, '66 0F FA', `${ALL} 4`],
  ['psubusw', BINARY, '66 0F D9', `${ALL} 2`],
  ['pmullw', BINARY, '66 0F D5', `${ALL} C 2`],
  ['pmulld', BINARY, '66 0F38 40', `${ALL} C 4`],
  ['pmuludq', BINARY, '66 0F F4', `${ALL} C E 8`],
  ['pmuldq', BINARY, '66 0F38 28', `${ALL} C E 8`],
  ['pmaddwd', BINARY, '66 0F F5', `${ALL} C`],
  ['pmaddubsw', BINARY, '66 0F38 04', ALL],
  ['pdpbusd', 'rx t vx mx', '66 0F38 50', 'evex 4'],
  ['pdpwssd', 'rx t vx mx', '66 0F38 52', 'evex 4'],
  ['popcntb', 'rx mx', '66 0F38 54', 'evex'],
  ['popcntd', 'rx mx', '66 0F38 55', 'evex 4'],
  ['pminsw', BINARY, '66 0F EA', `${ALL} C 2`],
  ['pmaxsw', BINARY, '66 0F EE', `${ALL} C 2`],
  ['pminsd', BINARY, '66 0F38 39', `${ALL} C 4`],
  ['pmaxsd', BINARY, '66 0F38 3D', `${ALL} C 4`],
  ['pabsw', 'rx mx', '66 0F38 1D', `${ALL} 2`],
  ['pabsd', 'rx mx', '66 0F38 1E', `${ALL} 4`],
  ['plzcntd', 'rx mx', '66 0F38 44', 'evex 4'],
  ['pand', BINARY, '66 0F DB', `${ALL} C 4 =pandd`],
  ['pandn', BINARY, '66 0F DF', `${ALL} 4 =pandnd`],
  ['por', BINARY, '66 0F EB', `${ALL} C 4 =pord`],
  ['pxor', BINARY, '66 0F EF', `${ALL} C 4 =pxord`],
  ['pternlogd', 'rx t vx mx i', '66 0F3A 25', 'evex 4'],
  ...vectorShift('psll', 6, 0xf1, ['12', '47']),
  ...vectorShift('psrl', 2, 0xd1, ['10', '45']),
  ...vectorShift('psra', 4, 0xe1, ['11', '46']),
  ['prold', 'vx nx i', '66 0F 72 /1', 'evex 4'],
  ['psrlq imm', 'vx nx i', '66 0F 73 /2', `${ALL} E 8`],
  ['pcmpeqw', BINARY, '66 0F 75', 'sse vex C'],
  ['pcmpeqd', BINARY, '66 0F 76', 'sse vex C'],
  ['pcmpgtw', BINARY, '66 0F 65', 'sse vex'],
  ['pcmpgtd', BINARY, '66 0F 66', 'sse vex'],
  ['pcmpw', 'rk vx mx i', '66 0F3A 3F', 'evex W 2'],
  ['pcmpd', 'rk vx mx i', '66 0F3A 1F', 'evex 4'],
  ['pcmpud', 'rk vx mx i', '66 0F3A 1E', 'evex 4'],
  ['ptestmd', 'rk vx mx', '66 0F38 27', 'evex C 4'],
  ['ptestnmd', 'rk vx mx', 'F3 0F38 27', 'evex C 4'],
  ['pblendvb', 'rx vx mx sx', '66 0F3A 4C', 'vex'],
  ['pblendd', 'rx vx mx i', '66 0F3A 02', 'vex'],
  ['pblendmw', BINARY, '66 0F38 66', 'evex W 2'],
  ['pblendmd', BINARY, '66 0F38 64', 'evex 4'],
  ['pshufb', BINARY, '66 0F38 00', ALL],
  ['pshufd', 'rx mx i', '66 0F 70', `${ALL} 4`],
  ['punpcklbw', BINARY, '66 0F 60', ALL],
  ['punpcklwd', BINARY, '66 0F 61', `${ALL} 2`],
  ['punpckhwd', BINARY, '66 0F 69', `${ALL} 2`],
  ['packssdw', BINARY, '66 0F 6B', ALL],
  ['packuswb', BINARY, '66 0F 67', ALL],
  ['pmovsxbw', 'rx mh', '66 0F38 20', `${ALL} 2`],
  ['pmovsxbd', 'rx mq', '66 0F38 21', `${ALL} 4`],
  ['pmovsxwd', 'rx mh', '66 0F38 23', `${ALL} 4`],
  ['pmovsxdq', 'rx mh', '66 0F38 25', `${ALL} 8`],
  ['pmovzxbw', 'rx mh', '66 0F38 30', `${ALL} 2`],
  ['pmovzxbd', 'rx mq', '66 0F38 31', `${ALL} 4`],
  ['pmovzxwd', 'rx mh', '66 0F38 33', `${ALL} 4`],
  ['pmovwb', 'Mh rx', 'F3 0F38 30', 'evex S 2'],
  ['pmovdb', 'Mq rx', 'F3 0F38 31', 'evex S 4'],
  ['pmovdw', 'Mh rx', 'F3 0F38 33', 'evex S 4'],
];

// biome-ignore format: one form a line
const AVX_ROWS: readonly Row[] = [
  ['zeroupper', '', '0F 77', 'vex S'],
  ['broadcastss', 'rx mX4', '66 0F38 18', 'vex evex 4'],
  ['broadcastsd', 'rx mX8', '66 0F38 19', 'vex evex E 8'],
  ['pbroadcastw', 'rx mX2', '66 0F38 79', 'vex evex 2'],
  ['pbroadcastw general', 'rx nd', '66 0F38 7B', 'evex 2'],
  ['pbroadcastd general', 'rx nd', '66 0F38 7C', 'evex 4'],
  ['extractf128', 'nX rx i', '66 0F3A 19', 'vex evex =extractf32x4'],
  ['insertf128', 'rx vx mX i', '66 0F3A 18', 'vex evex =insertf32x4'],
  ['extractf64x4', 'nY rx i', '66 0F3A 1B', 'evex W'],
  ['insertf64x4', 'rx vx mY i', '66 0F3A 1A', 'evex W'],
  ['perm2f128', 'rx vx mx i', '66 0F3A 06', 'vex'],
  ['shuff32x4', 'rx vx mx i', '66 0F3A 23', 'evex 4'],
  ['permq', 'rx mx i', '66 0F3A 00', 'vex evex W 8'],
  ['permw', BINARY, '66 0F38 8D', 'evex W 2'],
  ['permd', BINARY, '66 0F38 36', 'vex evex 4'],
  ['permi2w', 'rx t vx mx', '66 0F38 75', 'evex W 2'],
  ['permi2d', 'rx t vx mx', '66 0F38 76', 'evex 4'],
  ['permt2w', 'rx t vx mx', '66 0F38 7D', 'evex W 2'],
  ['permt2d', 'rx t vx mx', '66 0F38 7E', 'evex 4'],
  ['maskmovps', 'rx vx Mx', '66 0F38 2C', 'vex'],
  ['maskmovpd', 'rx vx Mx', '66 0F38 2D', 'vex'],
  ['maskmovps store', 'Mx vx rx', '66 0F38 2E', 'vex S'],
  ['maskmovpd store', 'Mx vx rx', '66 0F38 2F', 'vex S'],
  ['gatherdps', 'rx Vx4 vx', '66 0F38 92', 'vex'],
  ['gatherdpd', 'rx Vh8 vx', '66 0F38 92', 'vex W'],
  ['gatherdps k', 'rx Vx4', '66 0F38 92', 'evex 4'],
  ['gatherdpd k', 'rx Vh8', '66 0F38 92', 'evex W 8'],
  ['scatterdps', 'Vx4 rx', '66 0F38 A2', 'evex S 4'],
  ['scatterdpd', 'Vh8 rx', '66 0F38 A2', 'evex S W 8'],
  ['kmovq', 'rk mk8', '0F 90', 'vex W'],
  ['kmovq store', 'Mk8 rk', '0F 91', 'vex S W'],
  ['kmovd in', 'rk nd', 'F2 0F 92', 'vex'],
  ['kmovb out', 'rd nk', '66 0F 93', 'vex'],
  ['kmovw out', 'rd nk', '0F 93', 'vex'],
  ...maskOp('kand', 'rk vk nk', '41', 'L'),
  ...maskOp('kandn', 'rk vk nk', '42', 'L'),
  ...maskOp('kor', 'rk vk nk', '45', 'L'),
  ...maskOp('kxnor', 'rk vk nk', '46', 'L'),
  ...maskOp('kxor', 'rk vk nk', '47', 'L'),
  ...maskOp('knot', 'rk nk', '44'),
  ...maskOp('kortest', 'rk nk', '98', 'S'),
  ['kunpckbw', 'rk vk nk', '66 0F 4B', 'vex L'],
  ['kunpckwd', 'rk vk nk', '0F 4B', 'vex L'],
  ['kshiftrw', 'rk nk i', '66 0F3A 30', 'vex W'],
  ['kshiftrd', 'rk nk i', '66 0F3A 31', 'vex'],
];

export const ROWS: ReadonlyMap<string, Row> = new Map(
  [...INTEGER_ROWS, ...FLOAT_ROWS, ...LANE_ROWS, ...AVX_ROWS].map((row) => [row[0], row]),
);

const MAPS = ['', '0F', '0F38', '0F3A'];
const parsed = new Map<string, Form>();

export function formOf(name: string): Form {
  let form = parsed.get(name);
  if (!form) {
    if (!ROWS.has(name)) throw new Error(`x86-64 has no instruction form '${name}'.`);
    form = parse(ROWS.get(name)!);
    parsed.set(name, form);
  }
  return form;
}

function parse([name, operands, opcode, flagText = '']: Row): Form {
  const [, prefix = '0', map = '', byte, digit = '0'] = /^(?:(66|F2|F3) )?(?:(0F\w*) )?(\w\w)(?: \/(\d))?$/.exec(
    opcode,
  )!;
  const flags = flagText.split(' ');
  const encodings = (['sse', 'vex', 'evex'] as const).filter((encoding) => flags.includes(encoding));
  const mnemonic = name.split(' ')[0]!;
  const shapes = operands.match(/\S+/g) ?? [];
  return {
    name,
    mnemonic,
    evexMnemonic: flags.find((flag) => flag.startsWith('='))?.slice(1) ?? mnemonic,
    rm: shapes.findIndex((text) => text[0] === 'm'),
    operands: shapes.map((text) => ({
      role: text[0] as Role,
      type: (text[1] ?? 'd') as OperandType,
      bytes: Number(text.slice(2)) || undefined,
    })),
    prefix: Number.parseInt(prefix, 16),
    map: MAPS.indexOf(map),
    opcode: Number.parseInt(byte!, 16),
    digit: Number(digit),
    encodings: encodings.length > 0 ? encodings : ['legacy'],
    wide: flags.includes('W'),
    wideInEvex: flags.includes('W') || flags.includes('E'),
    long: flags.includes('L'),
    commutes: flags.includes('C'),
    divides: /^(div|sqrt)/.test(name),
    hasResult: !flags.includes('S'),
    lane: [2, 4, 8].find((bytes) => flags.includes(`${bytes}`)),
  };
}

const TYPE_BYTES = { b: 1, w: 2, d: 4, g: 8, k: 8, X: 16, Y: 32 };

/** The bytes of its register that an operand uses. */
export function registerBytes({ type }: OperandForm, length: Length): number {
  return type === 'x' ? length : type === 'h' ? length / 2 : type === 'q' ? length / 4 : TYPE_BYTES[type];
}

export function memoryBytes(operand: OperandForm, length: Length): number {
  return operand.bytes ?? registerBytes(operand, length);
}

export function isVectorType(type: OperandType): boolean {
  return 'xhqXY'.includes(type);
}
