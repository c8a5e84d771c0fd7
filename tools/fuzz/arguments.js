// Builds the arguments of a random kernel's call. Each array is a view with margins, where a stray store would show.

const MARGIN_BYTES = 64;
const MARGIN_FILL = 0x15;
// biome-ignore format: a short list
const INTEGER_EDGES = [0, 1, -1, 2, 127, 128, 255, 256, 32767, 32768, 65535, 2 ** 24 + 1, 2 ** 31 - 1, 2 ** 31, 2 ** 31 + 1];
// biome-ignore format: a short list
const REAL_EDGES = [
  ...INTEGER_EDGES, -0, NaN, Infinity, -Infinity, 0.5, -0.5, 1.5, 2.5, -2.5, 254.5, 255.5, 0.49999999999999994, 1e-40, 5e-324,
  -(2 ** 31) - 0.5, 2 ** 32 + 0.5, 2 ** 52 + 1, 2 ** 53, 2 ** 63, -(2 ** 63), 1e20, 3e38, 1e300,
];

/** Each takes a source of numbers from 0 to below a count, and whether the array holds floats. */
const FILLS = {
  small: (below) => below(12) - 2,
  quarters: (below) => (below(2049) - 1024) / 4,
  edges: (below, floats) =>
    floats ? REAL_EDGES[below(REAL_EDGES.length)] : INTEGER_EDGES[below(INTEGER_EDGES.length)],
  wide: (below, floats) => (floats ? (below(2 ** 30) / 2 ** 29 - 1) * 3 ** (below(30) - 6) : below(2 ** 32)),
};

/** Rises in mostly short steps, and starts again after `count - 1`. A stray one may lie outside. */
function offsetAfter(previous, count, below, strays) {
  if (strays && below(count) === 0) return [-1, -3, count + 8, count + 20][below(8)] ?? count;
  if (previous < 0 || previous >= count - 1) return below(count);
  return Math.min(previous + below(below(8) === 0 ? 70 : 7), count - 1);
}

function fillArray(array, { fill, seed }) {
  let state = seed;
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  const floats = array.constructor.name.startsWith('Float');
  const draw = FILLS[fill];
  for (let k = 0; k < array.length; k++) {
    if (draw) array[k] = draw(below, floats);
    else if (fill !== 'permutation') array[k] = offsetAfter(array[k - 1] ?? 0, array.length, below, fill !== 'offsets');
    else {
      const other = below(k + 1);
      array[k] = array[other];
      array[other] = k;
    }
  }
}

/**
 * Fresh arguments, the same for the same `specs`. An array that `overlaps` another lies in that one's buffer.
 * The buffers have no margin on the side named `flush`, 'start' or 'end', and come from `allocate`.
 */
export function buildArguments(specs, { flush, allocate = (bytes) => new ArrayBuffer(bytes) } = {}) {
  const sizeOf = ({ type }) => globalThis[type].BYTES_PER_ELEMENT;
  const sharers = (owner) => specs.filter(({ name, overlaps }) => (overlaps ?? name) === owner);
  const startOf = (spec) => {
    if (flush !== 'start') return MARGIN_BYTES + spec.offset * sizeOf(spec);
    return sharers(spec.overlaps ?? spec.name).length > 1 ? spec.offset * sizeOf(spec) : 0;
  };
  const buffers = new Map();
  for (const { name } of specs.filter(({ type, overlaps }) => type && !overlaps)) {
    const end = Math.max(...sharers(name).map((spec) => startOf(spec) + spec.length * sizeOf(spec)));
    const unit = Math.max(...sharers(name).map(sizeOf));
    const bytes = unit * Math.ceil(end / unit) + (flush === 'end' ? 0 : MARGIN_BYTES);
    buffers.set(name, new Uint8Array(allocate(bytes, buffers.size, flush)).fill(MARGIN_FILL).buffer);
  }
  return specs.map((spec) => {
    if (!spec.type) return spec.value;
    const array = new globalThis[spec.type](buffers.get(spec.overlaps ?? spec.name), startOf(spec), spec.length);
    fillArray(array, spec);
    return array;
  });
}
