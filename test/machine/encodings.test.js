// LLVM assembles what we print. Its disassembler must then see the same in those bytes as in ours.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { generate } from '#dist/backends/native/machine/generate';
import { encode, encodingOf } from '#dist/backends/native/x64/encode';
import { formOf, isVectorType, ROWS } from '#dist/backends/native/x64/forms';
import { print } from '#dist/backends/native/x64/print';
import { x64Target } from '#dist/backends/native/x64/targets';
import { requireComponent } from '../support/components.js';
import { temporaryFolder } from '../support/programs.js';
import { Checks } from '../targets/checks.js';
import * as laneChecks from '../targets/lane-checks.js';
import { randomIntegers } from './more-checks.js';

const folder = temporaryFolder();

const SAMPLES = 12;
const LENGTHS = { legacy: [16], sse: [16], vex: [16, 32], evex: [16, 32, 64] };
/** These have no form for 16 bytes, or only one for 64. */
const LEAST_LENGTHS = {
  broadcastsd: 32,
  extractf128: 32,
  insertf128: 32,
  perm2f128: 32,
  shuff32x4: 32,
  permq: 32,
  permd: 32,
  extractf64x4: 64,
  insertf64x4: 64,
};
const DISPLACEMENTS = [0, 1, -4, 64, 127, 128, -128, -129, 8128, 8192, -8192, 2 ** 30];
const RSP = 4;

function disassemble(context, source) {
  const object = join(folder, 'code.o');
  execFileSync(requireComponent(context, 'llvm-mc-19'), ['-triple=x86_64', '-filetype=obj', '-o', object], {
    input: source,
  });
  const flags = ['-dz', '--no-leading-addr', '--no-show-raw-insn', '--x86-asm-syntax=intel', object];
  const text = execFileSync(requireComponent(context, 'llvm-objdump-19'), flags, {
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  return text.match(/^\s+\t.*/gm).map((line) => line.replace(/#.*|<.*/, '').trim());
}

function sample(form, encoding, length, random) {
  const limitOf = ({ type }) => (type === 'k' ? 8 : isVectorType(type) && encoding === 'evex' ? 32 : 16);
  const isScattered = form.operands.some(({ role }) => role === 'V');
  const takesMask = encoding === 'evex' && !!form.lane;
  const operands = form.operands.map((shape, k) => {
    const { role, type, bytes } = shape;
    // A gather's registers have to differ.
    const register = isScattered ? 4 * random(limitOf(shape) / 4) + k : random(limitOf(shape));
    if (role === 'i') return 2 + random(6);
    if (role === 'I') return DISPLACEMENTS[random(DISPLACEMENTS.length)];
    if (role !== 'M' && role !== 'V' && (role !== 'm' || random(2))) return register;
    const index = role === 'V' ? register : random(16);
    const broadcast =
      takesMask &&
      role === 'm' &&
      type === 'x' &&
      !bytes &&
      form.lane >= 4 &&
      !form.name.startsWith('mov') &&
      !random(3);
    const displacement = DISPLACEMENTS[random(DISPLACEMENTS.length)];
    const hasIndex = role === 'V' || (index !== RSP && random(3));
    return {
      base: random(16),
      index: hasIndex ? index : undefined,
      scale: hasIndex ? 2 ** random(4) : 1,
      displacement,
      broadcast,
    };
  });
  const [first, second] = form.operands;
  if (second?.role === 't' || (encoding === 'sse' && (first.role === 'v' || second?.role === 'v')))
    operands[1] = operands[0];
  const mask = takesMask ? (isScattered ? 1 + random(7) : random(8)) : 0;
  const zeroing = mask > 0 && form.hasResult && first.type !== 'k' && !isScattered && !random(2);
  return { form, length, avx: encoding !== 'sse', operands, mask, zeroing };
}

/** Given the choice, LLVM swaps operands to get a shorter prefix. */
function textOf(operation) {
  return `${operation.form.map === 1 && encodingOf(operation) === 'vex' ? '{vex3} ' : ''}${print(operation)}`;
}

test('every form is encoded as LLVM encodes it', (context) => {
  const random = randomIntegers(1);
  const forms = [...ROWS.keys()].filter((name) => name !== 'call poll').map(formOf);
  const operations = forms.flatMap((form) =>
    form.encodings.flatMap((encoding) =>
      LENGTHS[encoding]
        .filter((length) => length >= (LEAST_LENGTHS[form.name] ?? 16))
        .flatMap((length) => Array.from({ length: SAMPLES }, () => sample(form, encoding, length, random))),
    ),
  );
  const bytes = operations.map((operation) => {
    const out = [];
    encode(operation, out);
    return `.byte ${out}`;
  });
  const ours = disassemble(context, bytes.join('\n'));
  const theirs = disassemble(context, ['.intel_syntax noprefix', ...operations.map(textOf)].join('\n'));
  expect(theirs).toHaveLength(operations.length);
  expect(
    theirs.flatMap((line, k) => (line === ours[k] ? [] : `${line} is encoded as ${ours[k]}`)).slice(0, 20),
  ).toEqual([]);
});

test.for(['ice-lake', 'avx512', 'sse2'])('the listing of %s has the instructions of its code', (name, context) => {
  const target = x64Target(name, 'win32');
  const checks = new Checks(target.facts);
  const { bytes, listing } = generate(...checks.finish(() => laneChecks.checkAccesses(checks)), target, true);
  // LLVM has shorter encodings of a few, so distances and padding differ.
  const code = (source) => {
    const lines = disassemble(context, source);
    const instructions = lines.slice(0, lines.indexOf('ret') + 1).filter((line) => !line.startsWith('nop'));
    return instructions.map((line) => line.replace(/(^j\w+|rip)\s[^\]]*/, '$1'));
  };
  const ours = code(`.byte ${bytes}`);
  expect(ours.length).toBeGreaterThan(100);
  expect(code(listing())).toEqual(ours);
});
