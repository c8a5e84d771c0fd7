import { formatOf } from './domains.js';
import * as precise from './precise.js';

const { binade, real, scale, subtract, toNumber } = precise;
const references = new Map(Object.entries(precise));

export const trueValue = (name, input) => references.get(name)(...input.map(real));

/** The distance from `result` to `truth`, in units of the last place that `format` has at `truth`. */
export function ulpError(result, truth, format) {
  if (result === format.round(toNumber(truth)) && !Number.isFinite(result)) return 0;
  if (!Number.isFinite(result) || result !== format.round(result)) return Infinity;
  const lastPlace = Math.max(binade(truth), format.minExponent) - format.bits + 1;
  return Math.abs(toNumber(scale(subtract(real(result), truth), -lastPlace)));
}

/** The largest error of an evaluator on `inputs`, whose true values are `truths`, and where it occurs. */
export function worstError(evaluator, name, inputs, truths) {
  let worst = { ulps: 0 };
  evaluator.evaluate(name, inputs).forEach((result, i) => {
    const ulps = ulpError(result, truths[i], formatOf(evaluator.precision));
    if (ulps > worst.ulps) worst = { ulps, input: inputs[i], result };
  });
  return worst;
}
