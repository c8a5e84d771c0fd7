import { Cfg, initialValue, type Loop, nextValue } from '../analysis/cfg.ts';
import { INT32, UINT32 } from '../analysis/intervals.ts';
import { analyseRanges, type Compilation } from '../compilation.ts';
import { Builder } from '../ir/builder.ts';
import { setIncoming, usesIn } from '../ir/edit.ts';
import { constantOf, type IrFunction, isPure, type Phi, type Value } from '../ir/ir.ts';
import { removeDeadCode } from './dead-code.ts';

/** A loop that takes bits off a word until none is left, and only counts meanwhile. */
interface BitLoop {
  readonly loop: Loop;
  readonly word: Phi;
  /** It goes on while the word is above 0, rather than while it is not 0. */
  readonly wantsPositive: boolean;
  /** The bits that a trip shifts out. Missing where it clears the lowest one that is set. */
  readonly shift: number | undefined;
  /** The one other variable, if each trip adds the word's lowest bit to it. */
  readonly tally: Phi | undefined;
}

/**
 * Counts the trips of the loops that wear a word down. What they add up then has a closed form, which `cursors` finds.
 *
 *     while (x) { x &= x - 1; n++ }        popcount(x) trips
 *     while (x) { n += x & 1; x >>>= 1 }   popcount(x) trips that add 1
 *     while (x > 0) { x >>= 7; n++ }       ceil((32 - clz(x)) / 7) trips
 */
export function countBitLoops(c: Compilation): void {
  const candidates = new Cfg(c.fn).loops.flatMap((loop) => asBitLoop(c.fn, loop) ?? []);
  if (candidates.length === 0) return;
  const { ranges } = analyseRanges(c);
  const endAtZero = candidates.filter((each) =>
    ranges.fits(ranges.at(initialValue(each.word, each.loop), each.loop.preheader), startsAllowed(each)),
  );
  for (const each of endAtZero) addCounter(c, each);
  removeDeadCode(c.fn);
}

function asBitLoop(fn: IrFunction, loop: Loop): BitLoop | undefined {
  const { header, latch, blocks } = loop;
  const test = header.end.args[0];
  if (blocks.size !== 2 || header.mark || header.end.targets[0] !== latch || latch.end.op !== 'jump') return undefined;
  const [left, right] = (test?.op === 'ne' ? test.args.toReversed() : test?.op === 'lt' ? test.args : []) as Value[];
  const word = right?.op === 'abs' ? right.args[0] : right;
  if (constantOf(left) !== 0 || word?.op !== 'phi' || word.block !== header || word.type !== 'f64') return undefined;
  if (![...header.instrs, ...latch.instrs].every(isPure)) return undefined;

  const isBits = (value: Value, of: (operand: Value) => boolean): boolean =>
    value.op === 'toint32' && of(value.args[0]!);
  const isWord = (value: Value): boolean => isBits(value, (operand) => operand === word);
  const isOneLess = (value: Value): boolean =>
    isBits(value, ({ op, args }) => op === 'sub' && args[0] === word && constantOf(args[1]) === 1);
  const integerOf = (value: Value): Value | undefined =>
    value.op === 'convert' || value.op === 'convertu' ? value.args[0] : undefined;
  const step = integerOf(nextValue(word, loop));
  const shift =
    (step?.op === 'shr' || step?.op === 'sar') && isWord(step.args[0]!) ? constantOf(step.args[1]) : undefined;
  const clearsLowest = step?.op === 'and' && step.args.some(isWord) && step.args.some(isOneLess);
  if (!shift && !clearsLowest) return undefined;

  const others = header.phis.filter((phi) => phi !== word);
  const termOf = (phi: Phi): Value | undefined => {
    const { op, args } = nextValue(phi, loop);
    return op === 'add' && args[0] === phi ? args[1] : undefined;
  };
  const bit = shift === 1 && others.length === 1 && termOf(others[0]!) && integerOf(termOf(others[0]!)!);
  const tally =
    bit && bit.op === 'and' && isWord(bit.args[0]!) && constantOf(bit.args[1]) === 1 ? others[0] : undefined;
  if (!tally && !others.every((phi) => termOf(phi)?.op === 'const')) return undefined;
  const later = usesIn(fn.blocks.filter((block) => !blocks.has(block)));
  if ([word, ...header.instrs].some((value) => later.has(value as Value))) return undefined;
  return { loop, word, wantsPositive: test!.op === 'lt' && right === word, shift, tally };
}

/** From other starts, the word would change its sign or never reach 0. */
function startsAllowed({ loop, word, wantsPositive }: BitLoop): readonly [number, number] {
  const next = nextValue(word, loop);
  const keepsSign = next.args[0]!.op === 'sar';
  return [
    keepsSign && !wantsPositive ? 0 : INT32[0],
    keepsSign || (wantsPositive && next.op === 'convert') ? INT32[1] : UINT32[1],
  ];
}

function addCounter({ fn }: Compilation, { loop, word, wantsPositive, shift, tally }: BitLoop): void {
  const { header, preheader, latch } = loop;
  const b = new Builder(fn, preheader, header.end.loc);
  const start = initialValue(word, loop);
  const bits = b.op('toint32', wantsPositive ? b.op('max', start, b.f64(0)) : start);
  const byShifts = (count: number): Value =>
    b.op('quotu', b.op('sub', b.i32(31 + count), b.op('clz', bits)), b.i32(count));
  const trips = b.convert('f64', shift && !tally ? byShifts(shift) : b.op('popcount', bits));

  const counter = fn.addPhi(header, 'f64', [b.f64(0), b.f64(0)], b.loc);
  b.block = latch;
  setIncoming(counter, latch, b.op('add', counter, b.f64(1)));
  if (tally) setIncoming(tally, latch, b.op('add', tally, b.f64(1)));
  b.block = header;
  header.end.args = [b.op('lt', counter, trips)];
}
