import { roundToType, type Value } from '../ir/ir.ts';
import { factsOf, isPureOp } from '../ir/ops.ts';
import type { Path } from '../symbolic/paths.ts';
import type { Translator } from './translator.ts';

/** One operation of a formula, which a launch works out from the values at some paths. Equal ones have equal texts. */
interface Step {
  readonly text: string;
  readonly evaluate: (earlier: readonly number[], inputs: readonly unknown[]) => number;
}

const MAX_VALUES = 100;

/** The path of a number that is the same throughout a launch. */
export function launchValue(t: Translator, value: Value): Path | undefined {
  return pathOf(t, value, false);
}

/** The path of what a number would be in the first trip of each loop, if no element has a say in it. */
export function firstValue(t: Translator, value: Value): Path | undefined {
  return pathOf(t, value, true);
}

function pathOf(t: Translator, root: Value, inFirstTrip: boolean): Path | undefined {
  const paths: Path[] = [];
  const steps: Step[] = [];
  const places = new Map<Value, number | undefined>();

  function placeOf(value: Value): number | undefined {
    if (places.has(value) || places.size > MAX_VALUES) return places.get(value);
    places.set(value, undefined);
    const step = stepFor(value);
    return step && places.set(value, steps.push(step) - 1).get(value);
  }

  function stepFor(value: Value): Step | undefined {
    if (value.op === 'const') return constant(value.value);
    if (value.op === 'phi') return inFirstTrip ? stepFor(value.args[0]!) : undefined;
    if (value.op === 'param') {
      const { source } = value;
      if (typeof source === 'string') return inFirstTrip && source === 'first' ? constant(0) : undefined;
      if (source.op !== 'input') return undefined;
      const place = paths.push(source.path) - 1;
      const isLength = source.aspect === 'length';
      return {
        text: source.aspect,
        evaluate: (_, inputs) => (isLength ? (inputs[place] as unknown[]).length : (inputs[place] as number)),
      };
    }
    const { op, type } = value;
    const fold = isPureOp(op) && factsOf(op).fold;
    const operands = fold ? value.args.map(placeOf) : [];
    if (!fold || operands.includes(undefined)) return undefined;
    const [x = 0, y = 0, z = 0] = operands;
    return {
      text: `${op}.${type} ${operands}`,
      evaluate: (earlier) => roundToType(type, fold(earlier[x]!, earlier[y]!, earlier[z]!, type)),
    };
  }

  if (placeOf(root) === undefined) return undefined;
  return t.env.inputs.computed(paths, steps.map(({ text }) => text).join(';'), 'a number', (...inputs) => {
    const results: number[] = [];
    for (const step of steps) results.push(step.evaluate(results, inputs));
    return results.at(-1);
  });
}

function constant(value: number): Step {
  return { text: Object.is(value, -0) ? '-0' : String(value), evaluate: () => value };
}
