import { asCounted, Cfg, type CountedLoop, exitEdges, isInvariant, type Loop, nextValue } from '../analysis/cfg.ts';
import { type EdgeTest, EdgeTests, mayHaveEdgeTests } from '../analysis/edge-tests.ts';
import { INT32 } from '../analysis/intervals.ts';
import { analyseRanges, type Compilation } from '../compilation.ts';
import { Builder } from '../ir/builder.ts';
import { copyBlocks } from '../ir/copy.ts';
import { instrsIn, replaceUses, setIncoming, splitEdge } from '../ir/edit.ts';
import type { Block, Value } from '../ir/ir.ts';
import { simplify } from './simplify.ts';
import { simplifyCfg } from './simplify-cfg.ts';

/** The tests in a longer body cost little beside its work. */
const MAX_COPIED_INSTRUCTIONS = 600;

/**
 * Index-set splitting, for a loop on lanes. Its interior gets a body without the tests that only matter at its edges.
 *
 *     for (i …) out[i] = (i > 0 ? a[i - 1] : 0) + a[Math.min(i + 1, n - 1)];
 *     =>  for (i …) if (1 <= i && i < n - 1) out[i] = a[i - 1] + a[i + 1]; else the body as it was
 *
 * It stays one loop, so its reductions keep their order. In gang code the new test costs nothing: full gangs keep to
 * the interior, and the masked remainder, which takes the edges, has the body as it was.
 */
export function peelEdges(c: Compilation): void {
  const isCandidate = (loop: Loop): boolean =>
    c.widenings.has(loop.header) &&
    !loop.header.mark?.refills &&
    !!asCounted(loop) &&
    exitEdges(loop).length === 1 &&
    instrsIn(loop.blocks).length <= MAX_COPIED_INSTRUCTIONS &&
    mayHaveEdgeTests(loop);
  if (!new Cfg(c.fn).loops.some(isCandidate)) return;
  const { cfg, ranges } = analyseRanges(c);
  const found = cfg.loops
    .filter(isCandidate)
    .map((loop) => ({ loop, tests: new EdgeTests(cfg, loop, ranges, c.env.assumptions).find() }))
    .filter(({ tests }) => tests.some(({ stride }) => stride !== 0));
  if (found.length === 0) return;
  for (const { loop, tests } of found) peel(c, loop, tests);
  simplify(c.fn);
  simplifyCfg(c.fn);
}

function peel({ fn }: Compilation, loop: Loop, tests: readonly EdgeTest[]): void {
  const { header, preheader } = loop;
  const { counter, body } = asCounted(loop)!;
  const b = new Builder(fn, preheader, header.end.loc);
  const [low, high] = interiorBounds(b, tests);

  const fork = splitEdge(fn, header, body);
  const interior = splitEdge(fn, fork, body);
  const latch = splitEdge(fn, loop.latch, header);
  const originals = [interior, ...[...loop.blocks].slice(1)];
  const { blocks, values } = copyBlocks(fn, originals);
  const edge = blocks.get(interior)!;
  edge.rare = true;
  edge.isEdge = true;
  interior.preds = [];
  b.block = fork;
  b.branch(b.op('and', b.op('le', low, counter), b.op('lt', counter, high)), interior, edge);

  latch.preds.push(blocks.get(loop.latch)!);
  b.block = latch;
  for (const phi of header.phis) {
    const next = nextValue(phi, { ...loop, latch });
    const merged = (): Value => fn.addPhi(latch, phi.type, [next, values.get(next) ?? next], phi.loc);
    setIncoming(phi, latch, phi === counter ? b.op('add', counter, b.i32(1)) : merged());
  }
  replaceUses([...originals, latch], new Map(tests.map(({ instr, usual }) => [instr, usual])));
}

/** The counter's values, from the first to below the second, at which every test has its usual result. */
function interiorBounds(b: Builder, tests: readonly EdgeTest[]): [low: Value, high: Value] {
  let [low, high]: [Value, Value] = [b.f64(INT32[0]), b.f64(INT32[1])];
  for (const { stride, slack } of tests) {
    const rest = slack(b);
    if (stride === 0) {
      high = b.op('select', b.op('le', b.f64(0), rest), high, b.f64(INT32[0]));
      continue;
    }
    const steps = wholeQuotient(b, rest, Math.abs(stride));
    if (stride > 0) low = b.op('greater', b.op('neg', steps), low);
    else high = b.op('lesser', b.op('add', steps, b.f64(1)), high);
  }
  return [
    b.op('truncate', b.op('lesser', low, b.f64(INT32[1]))),
    b.op('truncate', b.op('greater', high, b.f64(INT32[0]))),
  ];
}

/** `Math.floor(x / divisor)` as far as 32 bits go, without an instruction that some targets lack. */
function wholeQuotient(b: Builder, x: Value, divisor: number): Value {
  if (divisor === 1) return x;
  const exact = b.op('div', x, b.f64(divisor));
  const clamped = b.op('lesser', b.op('greater', exact, b.f64(INT32[0])), b.f64(INT32[1]));
  const whole = b.convert('f64', b.op('truncate', clamped));
  return b.op('select', b.op('lt', exact, whole), b.op('sub', whole, b.f64(1)), whole);
}

/** What `peelEdges` has left in a loop: the block that tells the interior from the edges, and the interior's bounds. */
export interface Interior {
  readonly fork: Block;
  readonly low: Value;
  readonly high: Value;
}

export function interiorOf(loop: Loop, { counter, body: fork }: CountedLoop): Interior | undefined {
  const [test] = fork.end.args;
  if (!fork.end.targets[1]?.isEdge || test?.op !== 'and') return undefined;
  const [from, to] = test.args as [Value, Value];
  const [low, high] = [from.args[0]!, to.args[1]!];
  const matches = from.op === 'le' && from.args[1] === counter && to.op === 'lt' && to.args[0] === counter;
  return matches && isInvariant(low, loop) && isInvariant(high, loop) ? { fork, low, high } : undefined;
}
