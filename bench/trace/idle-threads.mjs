// Work time over launch time in a trace of two threads: 1 if one iteration takes nearly all the time, 2 if all are even.
import { kernel, parallel, profile } from 'lanewise';
import { rounded } from '../support/timing.js';

const ITERATIONS = 1024;
const STEPS = 2 ** 22;

const iterate = kernel(
  (steps, out) => {
    for (const i of parallel(out.length)) {
      let x = i;
      for (let k = 0; k < steps[i]; k++) x = Math.sqrt(x + k);
      out[i] = x;
    }
  },
  { threads: 2 },
);

function busyThreads(stepsAt) {
  const steps = Int32Array.from({ length: ITERATIONS }, (_, i) => stepsAt(i));
  const repeat = () => {
    for (let call = 0; call < 5; call++) iterate(steps, new Float64Array(ITERATIONS));
  };
  repeat();
  const { traceEvents } = profile(repeat).toJSON();
  const total = (kind) => traceEvents.reduce((sum, { cat, dur }) => (cat === kind ? sum + dur : sum), 0);
  return rounded(total('work') / total('launch'));
}

console.log('Work time over launch time, on two threads');
console.table({
  'even iterations': busyThreads(() => STEPS / 64),
  'the first is long': busyThreads((i) => (i === 0 ? STEPS : 1)),
  'the last is long': busyThreads((i) => (i === ITERATIONS - 1 ? STEPS : 1)),
});
