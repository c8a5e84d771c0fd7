// What piscina's workers and Lanewise's run.

export function nothing() {}

export function meet(arrivals) {
  const pair = Atomics.add(arrivals, 0, 1) >> 1;
  while (Atomics.load(arrivals, 0) < 2 * pair + 2);
}
