import { kernel, parallel } from 'lanewise';

const remainder = (x, y) => x % y;

export function kernelEvaluator(precision, target) {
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
