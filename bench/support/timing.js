const ROUNDS = 9;
const ROUND_MILLISECONDS = 8;

function secondsPerCall(call, args) {
  const start = performance.now();
  let calls = 0;
  do {
    call(...args);
    calls++;
  } while (performance.now() - start < ROUND_MILLISECONDS);
  return (performance.now() - start) / calls / 1e3;
}

/**
 * The best time for one call of each `[name, call]` pair. Pairs may share a name, and then the fastest counts.
 * They take turns, so that a busy spell on the machine falls on all alike.
 */
export function fastestSeconds(contenders, args) {
  const best = {};
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, call] of contenders) {
      best[name] = Math.min(best[name] ?? Number.POSITIVE_INFINITY, secondsPerCall(call, args));
    }
  }
  return best;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export function geomean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

export function rounded(value) {
  return Number(value.toPrecision(3));
}
