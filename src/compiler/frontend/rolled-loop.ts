import type { AnyNode } from 'acorn';
import type { Block } from '../ir/ir.ts';
import type { Edge } from './flow.ts';
import { Join } from './join.ts';
import { type Cell, outlineOf } from './scope.ts';
import { State } from './state.ts';
import type { Target, Translator } from './translator.ts';
import { LOST, optionsOf, type Val } from './values.ts';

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
  const { b, flow } = t;
  const undo = flow.checkpoint();
  const changing = new Set(
    [parts.counter, ...[...outlineOf(parts.node).assigned].map((name) => t.scope.lookUp(name))].filter(
      (cell) => cell !== undefined,
    ),
  );
  const { localElements } = t;
  let guess: { join: Join; roundTrip: State } | undefined;

  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const entry = flow.here;
    const start = { size: t.size, arrayId: t.env.inputs.nextArrayId };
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
    const [latch] = flow.through(passing(ends, parts.testAfter), () => parts.update?.());
    if (!latch) {
      for (const phi of header.phis) phi.args.length = 1;
      return exits;
    }
    if (join.bind(1, latch.block, latch.state)) {
      b.block = latch.block;
      b.jump(header);
      parts.onHeader?.(header);
      return exits;
    }
    forgetTemporaries(t, join.state, latch.state, start);
    guess = { join, roundTrip: latch.state };
    t.localElements = localElements;
    undo();
  }
  return t.refuse(
    'What this loop hands from one trip to the next keeps changing its shape',
    'Carry numbers and objects of a fixed shape. For a list that grows, use a typed array of the largest size and a count.',
  );
}

/**
 * A function, a message or an array in memory exists once, so the next trip would overwrite the one that this trip
 * made. A variable that holds one, as a `var` often does, is marked so that the next trip cannot read it.
 */
function forgetTemporaries(t: Translator, header: State, latch: State, start: { size: number; arrayId: number }): void {
  const isTemporary = (value: Val): boolean =>
    value.kind === 'view'
      ? value.array.local && value.array.id >= start.arrayId
      : 'born' in value && value.born > start.size;
  const holdsTemporary = (root: Val): boolean => {
    const seen = new Set([root]);
    for (const value of seen) {
      for (const option of optionsOf(value)) seen.add(option);
      const fields = value.kind === 'object' ? latch.objects.get(value) : undefined;
      if (fields && fields !== 'stale') for (const field of fields.values()) seen.add(field);
    }
    return [...seen].some(isTemporary);
  };
  if ([...header.objects.keys()].some((object) => holdsTemporary(object))) {
    t.refuse(
      'This loop stores an array or a function that one trip made into an object that outlives the trip',
      'Make it once, before the loop, and store into its elements.',
    );
  }
  for (const cell of header.variables.keys()) {
    const value = latch.variables.get(cell);
    if (value && holdsTemporary(value)) latch.variables.set(cell, LOST);
  }
}
