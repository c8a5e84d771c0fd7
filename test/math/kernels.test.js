import { kernel, parallel, targets } from 'lanewise';
import { checkMathFunctions } from './checks.js';

const remainder = (x, y) => x % y;

function kernelEvaluator(precision, target) {
  const apply = kernel(
    (fn, xs, ys, out) => {
      for (const i of parallel(out.length)) out[i] = fn(xs[i], ys[i]);
    },
    { precision, target },
  );
  return {
    title: `${precision} on ${target}`,
    precision,
    evaluate(name, inputs) {
      const [xs, ys] = [0, 1].map((k) => Float64Array.from(inputs, (input) => input[k]));
      const out = new Float64Array(inputs.length);
      apply(name === 'fmod' ? remainder : Math[name], xs, ys, out);
      return [...out];
    },
  };
}

for (const target of new Set([targets()[0], 'wasm'])) {
  for (const precision of ['exact', 'fast64', 'fast32']) checkMathFunctions(kernelEvaluator(precision, target));
}
