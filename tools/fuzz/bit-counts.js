// Random functions that count bits, in the ways that programs do. Now and then a mask or a shift is off, so that they count nothing.

function inFields(g) {
  const width = g.pick([32, 32, 32, 16, 8]);
  const mask = (bits) => (g.chance(0.04) ? g.pick([bits >>> 1, bits | 8, ~bits]) : bits >>> (32 - width));
  const shifted = (count) => `(x ${g.pick(['>>>', '>>'])} ${g.chance(0.03) ? count + 1 : count})`;
  const halves = (count, bits) => `x = (x & ${mask(bits)}) + (${shifted(count)} & ${mask(bits)});`;
  const pairs = g.chance(0.6) ? `x -= ${shifted(1)} & ${mask(0x55555555)};` : halves(1, 0x55555555);
  const bytes = g.chance(0.6) ? `x = (x + ${shifted(4)}) & ${mask(0x0f0f0f0f)};` : halves(4, 0x0f0f0f0f);
  const total = g.oneOf([
    [2, () => `return Math.imul(x, 0x01010101) ${g.pick(['>>>', '>>'])} 24;`],
    [1, () => 'return (x * 0x01010101) >> 24;'],
    [1, () => `x += ${shifted(8)}; x += ${shifted(16)}; return x & ${g.pick([63, 63, 127, 31, 15])};`],
    [1, () => `${halves(8, 0x00ff00ff)} ${halves(16, 0xffff)} return x;`],
    [1, () => 'return x;'],
  ]);
  return `${pairs} ${halves(2, 0x33333333)} ${bytes} ${total}`;
}

function inLoop(g) {
  const count = g.pick([1, 1, 1, 2, 7]);
  const step = g.pick(['x &= x - 1', 'x = ((x - 1) & x) >>> 0', `x >>>= ${count}`, `x >>= ${count}`]);
  // A negative word never gets to 0 by `>>`.
  const test = step.includes(' >>=') ? 'x > 0' : g.pick(['x', 'x !== 0', 'x > 0']);
  const tally = g.pick(['n++', 'n++', 'n += x & 1', 'n += x & 1', 'n += 0.1', 'n += x & 3']);
  const start = g.pick(['', '', 'x >>>= 0;', 'x |= 0;']);
  return `${start} let n = ${g.pick([0, 0, 0, 3, 0.3])}; while (${test}) { ${tally}; ${step}; } return ${g.pick(['n', 'n', 'n + x'])};`;
}

/** The text of a function of one number. */
export function bitCount(g) {
  const body = g.oneOf([
    [3, () => inFields(g)],
    [3, () => inLoop(g)],
    [
      1,
      () =>
        `let n = 0; for (let b = 0; b < ${g.pick([8, 12])}; b++) n += (x ${g.pick(['>>>', '>>'])} b) & 1; return n;`,
    ],
  ]);
  return `((x) => { ${body} })`;
}
