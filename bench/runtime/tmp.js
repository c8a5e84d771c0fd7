import { alloc, configure, task } from 'lanewise';
import { sort } from 'lanewise/algorithms';

const time = (n, f, r = 4) => {
  const ts = [];
  for (let i = 0; i < r; i++) {
    const a = performance.now();
    f();
    ts.push((performance.now() - a).toFixed(0));
  }
  console.log(n, ts.join(' '));
};
const fib = task((n) => {
  if (n < 2) return n;
  const a = fib.spawn(n - 1);
  const b = fib(n - 2);
  return a.join() + b;
});
if (process.argv[2] == 'fib') time('fib', () => fib(30), 8);
else {
  const src = Float64Array.from({ length: 2e6 }, Math.random);
  const a = new Float64Array(2e6);
  time(
    'builtin',
    () => {
      a.set(src);
      a.sort();
    },
    2,
  );
  time(
    'sort',
    () => {
      a.set(src);
      sort(a);
    },
    12,
  );
}
