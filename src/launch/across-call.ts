/** A call that every rank makes on its own shard. across.ts explains how errors reach them all. */

import type { HostFunction, Launch } from '../compiler/frontend/host-function.ts';
import type { TypedArray } from '../compiler/typed-arrays.ts';
import { traced } from '../trace/hooks.ts';
import { KERNEL_RETURN, type RankExchange } from './across.ts';
import type { Policy } from './backend.ts';
import { asElements, clearCells, mergeCells } from './cells.ts';
import { errorFor } from './errors.ts';
import type { Frame } from './frame.ts';
import type { Plan } from './plan.ts';
import type { Variant } from './variant.ts';
import type { VariantChain } from './variant-chain.ts';

/** A rank's message: these two, each result's start, and each result over its shard. */
const Header = { signature: 0, ranLoop: 1, length: 2 } as const;

/** `call`, with whatever it throws thrown on every rank. */
export function onEveryRank(exchange: RankExchange, call: HostFunction): HostFunction {
  return function (this: unknown, ...args) {
    try {
      const result = call.apply(this, args);
      exchange.agree(undefined, KERNEL_RETURN);
      return result;
    } catch (error) {
      if (!exchange.isAgreed(error)) exchange.agree(error ?? new Error(`The kernel threw ${error}`));
      throw error;
    }
  };
}

export function hostAcrossRanks({ program, chains, policy }: Plan, exchange: RankExchange): HostFunction {
  return program.host(chains.map((chain, step) => launchAcrossRanks(chain, policy, exchange, step)));
}

function launchAcrossRanks(chain: VariantChain, policy: Policy, exchange: RankExchange, step: number): Launch {
  return (...args) => {
    const isEmpty = chain.loop.measure(args) === 0;
    // An empty shard runs nothing, but needs a variant to learn what there is to combine.
    if (isEmpty) args[0] = 1;
    const frame = chain.bind(args, policy);
    const cells = rankCellsOf(frame);
    // The cells' contents from before the loop count once, on rank 0. A minimum or maximum may count them again.
    const cleared = exchange.rank === 0 ? [] : cells.filter(({ combine }) => combine !== 'min' && combine !== 'max');
    const setAside = cleared.map(({ elements }) => elements.slice());
    try {
      for (const { elements, element, combine } of cleared) clearCells(elements, element, combine);
      const fault = isEmpty ? undefined : frame.runner.run(frame, policy);
      if (fault) throw errorFor(fault, frame, args);
      traced('mpi', chain.loop, () => {
        exchange.agree(undefined, step);
        combineResults(frame, isEmpty, exchange);
        for (const { elements, combine } of cells)
          exchange.combineCells(elements, combine === 'mul' ? 'multiply' : combine);
      });
      return frame.outputs();
    } catch (error) {
      for (const [k, before] of setAside.entries()) mergeCells(cleared[k]!.elements, before, cleared[k]!.combine);
      throw error;
    } finally {
      frame.unpack();
      frame.release();
    }
  };
}

function rankCellsOf({ variant, arrays }: Frame) {
  return variant.arrays.flatMap(({ array: { element }, combineAcrossRanks: combine }, index) =>
    combine ? [{ element, combine, elements: asElements(element, arrays[index]!) as TypedArray }] : [],
  );
}

/** Every rank folds the same numbers in the same order, and so gets the same bits. */
function combineResults({ variant, totals, partials, rows }: Frame, isEmpty: boolean, exchange: RankExchange): void {
  const width = totals.length;
  const own = new Float64Array(Header.length + 2 * width);
  own[Header.signature] = signatureOf(variant);
  own.set(totals, Header.length);
  if (!isEmpty) {
    const shard = own.subarray(Header.length + width);
    own[Header.ranLoop] = 1;
    shard.set(partials.subarray(0, width));
    variant.fold(shard, partials, 1, rows);
  }

  const messages = exchange.gather(own);
  if (messages.some((message) => message[Header.signature] !== own[Header.signature])) {
    throw variant.loop.error(
      'The ranks disagree about what this parallel loop reduces',
      'Give every rank the same types of arguments, the same flags and the same start values.',
    );
  }
  for (const [k, reduction] of variant.reductions.entries())
    if (reduction) totals[k] = messages[0]![Header.length + k]!;
  for (const message of messages) {
    if (message[Header.ranLoop]) variant.fold(totals, message.subarray(Header.length + width), 0, 1);
  }
}

const signatures = new WeakMap<Variant, number>();

/** A hash of how the results and cells are combined, without what only the lanes care about. */
function signatureOf(variant: Variant): number {
  if (!signatures.has(variant)) {
    const { reductions, arrays } = variant;
    const groups = reductions.map((reduction) => reduction?.group);
    const results = reductions.map((each) => ({ ...each, rounds: undefined, group: groups.indexOf(each?.group) }));
    const text = JSON.stringify([results, arrays.flatMap(({ combineAcrossRanks }) => combineAcrossRanks ?? [])]);
    const hash = [...text].reduce((sum, character) => (Math.imul(sum, 31) + character.charCodeAt(0)) | 0, 0);
    signatures.set(variant, hash);
  }
  return signatures.get(variant)!;
}
