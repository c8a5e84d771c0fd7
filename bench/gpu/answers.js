/** Under fast32, one element in a hundred may differ: an escape count flips at the set's edge. */
export function agrees(got, want, precision) {
  const [tolerance, allowed] = precision === 'fast32' ? [2e-3, want.length / 100] : [1e-12, 0];
  return want.filter((value, i) => !(Math.abs(got[i] - value) <= tolerance * (1 + Math.abs(value)))).length <= allowed;
}
