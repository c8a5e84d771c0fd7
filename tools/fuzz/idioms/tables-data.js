// Builds the arguments that tables.js describes.

const BUFFERS = 8;
/** Above the numbers that a call's flat arrays take. */
const FIRST_BUFFER = 24;

/** `allocate(bytes, number)` may give a buffer that lies against a page which cannot be read. */
export function buildTables({ count, longest, rowType, isRagged, sharing, lone, isScattered, isWide, seed }, allocate) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const list = (make, length = count) => Array.from({ length }, (_, k) => make(k));
  const Type = globalThis[rowType];

  // The rows take turns among a few buffers, which they fill from end to end.
  const lengths = list(() => (isRagged ? below(longest + 1) : longest), 2 * count + 1);
  const all = [];
  const wholes = list((number) => {
    const own = [...lengths.keys()].filter((k) => k % BUFFERS === number);
    const bytes = Type.BYTES_PER_ELEMENT * own.reduce((sum, k) => sum + lengths[k], 0);
    const isOnHeap = bytes === 0 || (isScattered && number === 1);
    const whole = new Type(isOnHeap ? new ArrayBuffer(bytes) : allocate(bytes, FIRST_BUFFER + number));
    for (let k = 0; k < whole.length; k++) whole[k] = (below(1200) - 400) / 4;
    let at = 0;
    for (const k of own) {
      all[k] = whole.subarray(at, at + lengths[k]);
      at += lengths[k];
    }
    return whole;
  }, BUFFERS);
  const window = (length) => {
    const whole = wholes[below(BUFFERS)];
    const at = below(Math.max(whole.length - length, 0) + 1);
    return whole.subarray(at, at + length);
  };

  const [rowsA, rowsB] = [all.slice(0, count), all.slice(count, -1)];
  if (sharing === 'twice') rowsA[below(count)] = rowsA[below(count)];
  if (sharing === 'overlapping') rowsA[below(count)] = window(longest);
  if (sharing === 'both tables') rowsB[below(count)] = rowsA[below(count)];
  const loneRow = { apart: all.at(-1), 'a row': rowsA[below(count)], 'over rows': window(longest) }[lone];

  const letters = isWide ? 'ab\u20ac\ud83d\xff' : 'abc\0\xff';
  const text = (length) => list(() => letters[below(letters.length)], length).join('');
  const linked = [];
  const earlier = () => linked[linked.length - 1 - below(9)];
  for (let k = 0; k < count + 5; k++)
    linked.push({ value: below(99), hits: 0, up: earlier() ?? null, side: earlier() });
  return {
    rowsA,
    rowsB,
    holders: rowsB.map((row) => ({ row })),
    lone: { row: loneRow },
    longText: text(65 + below(200)),
    words: list(() => text(below(longest + 1))),
    linked: linked.slice(5),
    lastLink: linked.at(-1),
    mixed: list(() => [true, false, null, 3, undefined, 'a'][below(3 + (seed % 4))]),
  };
}
