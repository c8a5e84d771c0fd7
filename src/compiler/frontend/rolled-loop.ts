import type { AnyNode } from 'acorn';
import type { Block } from '../ir/ir.ts';
import { toNumber } from './conversions.ts';
import type { Edge } from './flow.ts';
import { Handover } from './handover.ts';
import { Join } from './join.ts';
import { type Cell, outlineOf } from './scope.ts';
import { State } from './state.ts';
import type { Target, Translator } from './translator.ts';
import { number, type Val } from './values.ts';

export interface LoopParts {
  readonly node: AnyNode;
  /** A variable of the translator's own that changes on every trip. */
  readonly counter?: Cell;
  readonly test?: () => [Edge[], Edge[]];
  readonly body: () => void;
  readonly update?: () => void;
  readonly testAfter?: () => [Edge[], Edge[]];
  readonly onHeader?: (header: Block) => void;
}

/** Each attempt widens the header's state. One that is still growing by now never stops. */
const MAX_ATTEMPTS = 12;

/**
 * Translates a loop as a loop, and returns the edges on which its test fails. The first guess at the header gives a phi
 * to each variable that the text assigns; where the body changes more than that, it is translated again.
 */
export function rollLoop(t: Translator, parts: LoopParts, target: Target): Edge[] {
  const outer = t.loopStart;
  t.loopStart = t.size;
  try {
    return translateUntilStable(t, t.decisions.recordsBirths ? countingTrips(t, parts) : parts, target);
  } finally {
    t.loopStart = outer;
  }
}

/** The same loop, with the number of its trip in `t.trips` wherever it may make an object. */
function countingTrips(t: Translator, parts: LoopParts): LoopParts {
  const { b, flow, trips } = t;
  const counter = parts.counter ?? { name: 'the trip' };
  if (!parts.counter) flow.set(counter, t.number(0));
  const current = (): Val => flow.state.variables.get(counter)!;
  const counted =
    <T>(translate: () => T) =>
    (): T => {
      trips.push(current());
      try {
        return translate();
      } finally {
        trips.pop();
      }
    };
  const { test, body, update, testAfter } = parts;
  return {
    ...parts,
    ...(test && { test: counted(test) }),
    ...(testAfter && { testAfter: counted(testAfter) }),
    counter,
    body: counted(body),
    update: counted(() => {
      update?.();
      if (!parts.counter) flow.set(counter, number(b.op('add', toNumber(t, current()), b.f64(1))));
    }),
  };
}

function translateUntilStable(t: Translator, parts: LoopParts, target: Target): Edge[] {
  const { b, flow } = t;
  const undo = flow.checkpoint();
  const changing = new Set(
    [parts.counter, ...[...outlineOf(parts.node).assigned].map((name) => t.scope.lookUp(name))].filter(
      (cell) => cell !== undefined,
    ),
  );
  const { localElements } = t;
  const handover = new Handover(t, !parts.onHeader);
  let guess: { join: Join; roundTrip: State } | undefined;

  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    handover.begin();
    const entry = flow.here;
    const header = b.fn.addBlock();
    b.jump(header);
    const join: Join = guess
      ? new Join(b, header, [guess.join.state, guess.roundTrip], { outdated: guess.join.phis })
      : new Join(b, header, [entry.state], { changing });
    if (!join.bind(0, entry.block, entry.state)) break;
    flow.resume({ block: header, state: new State(join.state) });

    const exits: Edge[] = [];
    const passing = (edges: Edge[], test: LoopParts['test']): Edge[] => {
      let inside = test ? [] : edges;
      if (test) {
        flow.through(edges, () => {
          const [yes, no] = test();
          inside = yes;
          exits.push(...no);
        });
      }
      return inside;
    };
    const ends = [...flow.through(passing([flow.here], parts.test), parts.body), ...flow.arrivals(target.onContinue)];
    const [latch] = flow.through(passing(ends, parts.testAfter), () => {
      parts.update?.();
      handover.prepare(join.state);
    });
    if (!latch) {
      for (const phi of header.phis) phi.args.length = 1;
      return exits;
    }
    if (join.bind(1, latch.block, latch.state)) {
      b.block = latch.block;
      b.jump(header);
      handover.checkAliases(join);
      parts.onHeader?.(header);
      return exits;
    }
    handover.forgetTemporaries(join.state, latch.state);
    guess = { join, roundTrip: latch.state };
    t.localElements = localElements;
    undo();
  }
  return t.refuse(
    'What this loop hands from one trip to the next keeps changing its shape',
    'Carry numbers and objects of a fixed shape. For a list that grows, use a typed array of the largest size and a count.',
  );
}
