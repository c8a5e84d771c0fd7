// Random expressions, as source text. `g` is the kernel being generated and `scope` what stands in reach; see kernels.js.

export const SMALL = [1, 0, 2, 3, 4, 5, 7, 8, 10, 16, 31, 100, 255, -1, -2, -7];
const INT32_EDGES = [256, 32767, 32768, 65535, 65536, 16777217, 1103515245, 2147483647, -128, -32768, -2147483648];
const WIDE_EDGES = [2 ** 31, 2 ** 32 - 1, 2 ** 32, 2654435761, -(2 ** 31) - 1, 2 ** 53 - 1, 2 ** 53, -(2 ** 53)];
// biome-ignore format: a short list
const REALS = [0.5, 0.25, -0.5, 1.5, 2.5, -2.5, 0.1, 3.75, 254.5, 0.49999999999999994, 2147483647.5, 1e-3, 1e10, 1e39, 1e300, 5e-324];
const SPECIALS = ['(-0)', 'NaN', 'Infinity', '(-Infinity)'];
const DIVISORS = [3, 2, 4, 7, 10, 16, 255, 1000, 65521, 2147483647];
export const COMPARISONS = ['<', '>', '<=', '>=', '===', '!=='];

// biome-ignore format: a short list
export const TRANSCENDENTALS = [
  'exp', 'expm1', 'log', 'log1p', 'log2', 'log10', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'sinh', 'cosh', 'tanh', 'asinh', 'acosh', 'atanh', 'cbrt',
];

export const literal = (value) => (value < 0 ? `(${value})` : `${value}`);

export const isFloatArray = ({ type }) => type.startsWith('Float') || type === 'Array';

/** A variable of the given kind, the nearest ones more often. */
export function variable(g, scope, kind, accepts = () => true) {
  const fitting = scope.variables.filter((each) => each.kind === kind && accepts(each)).reverse();
  const [near, index] = [g.chance(0.6), g.below(16)];
  return fitting[index % (near ? Math.min(fitting.length, 3) : fitting.length)]?.name;
}

/** A whole number, except that `%` by zero gives NaN and wide products overflow. */
export function integer(g, scope, depth = g.size.depth) {
  const { wide } = g;
  const inner = () => integer(g, scope, depth - 1);
  const bits = () => (g.numbers === 'any' && g.chance(0.2) ? real(g, scope, depth - 1) : inner());
  const wrapped = (text) => (wide && g.chance(0.7) ? text : `(${text} | 0)`);
  const divisor = () => (wide && g.chance(0.3) ? g.pick([inner, () => `((${inner()} & 15) + 1)`])() : g.pick(DIVISORS));
  const deep = depth > 0;
  return g.part('integer', () =>
    g.oneOf([
      [2, () => literal(g.pick(SMALL))],
      [0.6, () => literal(g.pick(wide ? [...INT32_EDGES, ...WIDE_EDGES] : INT32_EDGES))],
      [6, () => variable(g, scope, 'integer') ?? '1'],
      [4, () => load(g, scope, depth, (array) => !isFloatArray(array)) ?? scope.index],
      [deep && 7, () => wrapped(`(${inner()} ${g.pick(['+', '-'])} ${inner()})`)],
      [deep && wide && 3, () => wrapped(`(${inner()} * ${inner()})`)],
      [deep && 1, () => `Math.imul(${bits()}, ${bits()})`],
      [deep && 4, () => `(${bits()} ${g.pick(['&', '|', '^', '<<', '>>'])} ${bits()})`],
      [deep && 2, () => `(${bits()} & ${g.pick([255, 1, 7, 65535])})`],
      [deep && 1.5, () => wrapped(`(${bits()} >>> ${g.pick([() => '0', inner])()})`)],
      [deep && 1.5, () => wrapped(`(${inner()} % ${divisor()})`)],
      [deep && 1, () => `((${inner()} / ${divisor()}) | 0)`],
      [deep && wide && 1, () => `Math.${g.pick(['floor', 'trunc'])}(${inner()} / ${divisor()})`],
      [deep && 2, () => `Math.${g.pick(['min', 'max'])}(${inner()}, ${inner()})`],
      [deep && 1.5, () => wrapped(`(${g.pick(['Math.abs', '-', '~', 'Math.clz32', 'Math.sign'])}(${inner()}))`)],
      [deep && 2, () => `(${condition(g, scope, depth - 1)} ? ${inner()} : ${inner()})`],
      [deep && 0.5, () => `(+${condition(g, scope, depth - 1)})`],
      [deep && 0.5, () => `(${inner()} ${g.pick(['||', '&&'])} ${inner()})`],
      [deep && g.hasReals && 2, () => wrapped(`Math.${rounding(g)}(${real(g, scope, depth - 1)})`)],
      [deep && 1.5, () => call(g, scope, depth, 'integer') ?? inner()],
    ]),
  );
}

function rounding(g) {
  return g.pick(['floor', 'ceil', 'trunc', 'round']);
}

export function real(g, scope, depth = g.size.depth) {
  return g.part('real', () => (g.numbers === 'float32' ? quarter(g, scope, depth) : anyReal(g, scope, depth)));
}

/** Rows that keep any set of reals closed. */
function closedForms(g, scope, depth) {
  const inner = () => real(g, scope, depth - 1);
  const deep = depth > 0;
  return [
    [4, () => variable(g, scope, 'real') ?? '0.75'],
    [5, () => load(g, scope, depth, isFloatArray) ?? `(((${integer(g, scope, 0)} + ${scope.index}) & 63) * 0.25)`],
    [deep && 2, () => `Math.${g.pick(['min', 'max'])}(${inner()}, ${inner()})`],
    [deep && 1.5, () => `(${g.pick(['Math.abs', '-'])}(${inner()}))`],
    [deep && 2, () => `(${condition(g, scope, depth - 1)} ? ${inner()} : ${inner()})`],
    [deep && 1.5, () => call(g, scope, depth, 'real') ?? inner()],
  ];
}

function anyReal(g, scope, depth) {
  const inner = () => real(g, scope, depth - 1);
  const operator = () => g.pick(['+', '-', '*', '/', '+', '*']);
  const single = () => `Math.fround(${inner()})`;
  const deep = depth > 0;
  return g.oneOf([
    [2, () => literal(g.pick(REALS))],
    [0.4, () => g.pick(SPECIALS)],
    [3, () => integer(g, scope, depth - 1)],
    ...closedForms(g, scope, depth),
    [deep && 9, () => `(${inner()} ${operator()} ${inner()})`],
    [deep && 0.3, () => `(${inner()} % ${inner()})`],
    [deep && 0.5, () => `(${inner()} ** 2)`],
    [deep && g.transcendentals && 8, () => `Math.${g.pick(TRANSCENDENTALS)}(${inner()})`],
    [deep && g.transcendentals && 1, () => `Math.atan2(${inner()}, ${inner()})`],
    [deep && 2, () => `Math.${g.pick(['sqrt', 'fround', 'sign', rounding(g)])}(${inner()})`],
    [deep && 1, () => `Math.fround(${single()} ${operator()} ${single()})`],
  ]);
}

/** A multiple of 1/4 up to 256 in size. No step towards it rounds in float32, whether it is fused or not. */
function quarter(g, scope, depth) {
  const inner = () => real(g, scope, depth - 1);
  const deep = depth > 0;
  return g.oneOf([
    [2, () => literal(g.pick([0.5, 0.25, -0.5, 1.5, 2.5, -2.75, 254.5]))],
    [2, () => `(((${integer(g, scope, depth - 1)} & 1023) - 512) * 0.25)`],
    ...closedForms(g, scope, depth),
    [deep && 4, () => `(Math.${rounding(g)}((${inner()} ${g.pick(['+', '-'])} ${inner()}) * 1.75) * 0.25)`],
    [deep && 4, () => `(Math.${rounding(g)}((${inner()} * ${inner()} + ${inner()}) * 0.0078125) * 0.25)`],
  ]);
}

/** An integer or, where the kernel has them, a real. */
export function number(g, scope, depth = g.size.depth) {
  return g.hasReals && g.chance(0.5) ? real(g, scope, depth) : integer(g, scope, depth);
}

export function condition(g, scope, depth = 1) {
  const inner = () => condition(g, scope, depth - 1);
  const compare = (left, right) => `(${left} ${g.pick(COMPARISONS)} ${right})`;
  const deep = depth > 0;
  return g.part('condition', () =>
    g.oneOf([
      [4, () => `((${integer(g, scope, depth)} & ${g.pick([1, 2, 3, 4])}) !== 0)`],
      [5, () => compare(integer(g, scope, depth), integer(g, scope, depth - 1))],
      [g.hasReals && 4, () => compare(real(g, scope, depth), real(g, scope, depth - 1))],
      [3, () => variable(g, scope, 'boolean') ?? `(${scope.index} % 3 === 0)`],
      [1, () => compare(variable(g, scope, 'integer', ({ uniform }) => uniform) ?? '3', literal(g.pick(SMALL)))],
      [deep && 3, () => `(${inner()} ${g.pick(['&&', '||', '&&', '||', '===', '!=='])} ${inner()})`],
      [deep && 1, () => `(!${inner()})`],
      [1, () => `(!${number(g, scope, depth)})`],
      [
        g.numbers === 'any' && 0.7,
        () => `Number.${g.pick(['isNaN', 'isFinite', 'isInteger'])}(${real(g, scope, depth)})`,
      ],
    ]),
  );
}

/** Holds in few iterations, and seldom in the first. */
export function rarely(g, scope) {
  return `(${condition(g, scope, 0)} && ${scope.index} % ${g.pick([3, 13, 37, 101])} === ${g.pick([2, 11, 36])})`;
}

function call(g, scope, depth, kind) {
  const helpers = scope.helpers.filter((helper) => helper.kind === kind);
  if (helpers.length === 0) return undefined;
  const { name, takes } = g.pick(helpers);
  const args = takes.map((each) => (each === 'real' ? real : integer)(g, scope, depth - 1));
  return `${name}(${[scope.index, ...args].join(', ')})`;
}

function load(g, scope, depth, accepts) {
  const inReach = ({ role }) => role !== 'matrix' || scope.column;
  const readable = scope.arrays.filter((array) => array.readable && accepts(array) && inReach(array));
  if (readable.length === 0) return undefined;
  const array = g.pick([...readable.filter(({ role }) => role === 'input' || role === 'matrix'), ...readable]);
  const text = ({ input: inputElement, matrix: matrixElement }[array.role] ?? element)(g, scope, depth, array);
  return array.type === 'Uint32Array' && !g.wide ? `(${text} | 0)` : text;
}

/** An element of a local array or a table, or one of those in an output that belong to this iteration. */
export function element(g, scope, depth, array) {
  const { name, role, width } = array;
  const computed = () => `(${integer(g, scope, depth - 1)} & ${(1 << Math.log2(width)) - 1})`;
  const place = g.oneOf([
    [3, () => g.below(width)],
    [depth > 0 && width > 1 && (role === 'output' ? 1 : 6), computed],
    [4, () => variable(g, scope, 'integer', ({ below }) => below <= width) ?? 0],
    [
      depth > 0 && role !== 'output' && array.type !== 'Array' && g.misses && 0.5,
      () => `${computed()} + +${rarely(g, scope)}`,
    ],
  ]);
  if (role !== 'output') return `${name}[${place}]`;
  return width === 1 ? `${name}[${array.row}]` : `${name}[${array.row} * ${width} + ${place}]`;
}

/** A read under the kernel's own test of its index. Where misses are wanted, the test may let one through. */
function guardedElement(g, scope, depth, name) {
  const index = g.oneOf([
    [2, () => `(${scope.index} ${g.pick(['+', '-'])} ${g.pick([1, 2, 'k', 'm'])})`],
    [1, () => `(${scope.index} * ${g.pick([2, 3, 'k'])})`],
    [2, () => (g.numbers === 'any' && !g.misses ? `(${integer(g, scope, depth - 1)} | 0)` : integer(g, scope, 0))],
    [g.misses && g.numbers === 'any' && 1, () => real(g, scope, 0)],
  ]);
  const [low, high] =
    g.misses && g.chance(0.3)
      ? g.pick([
          [-1, '<'],
          [0, '<='],
        ])
      : [0, '<'];
  const [read, length] = [`${name}[${index}]`, `${name}.length`];
  return g.pick([
    `(${index} >= ${low} && ${index} ${high} ${length} ? ${read} : 0)`,
    `(${index} < ${low} || ${index} ${high === '<' ? '>=' : '>'} ${length} ? 1 : ${read})`,
  ]);
}

/** A matrix has `n` rows of `m` elements, and `scope.column` counts to below `m`. */
function matrixElement(g, { index: i, column: j }, _, { name }) {
  return `${name}[${g.pick([`${i} * m + ${j}`, `${i} * m + ${j}`, `${j} * n + ${i}`, j])}]`;
}

/** An input has `width` elements for each iteration, and `spare` more. */
function inputElement(g, scope, depth, { name, width, spare }) {
  const { index: i } = scope;
  const inner = () => integer(g, scope, depth - 1);
  const counter = () => variable(g, scope, 'integer', ({ below }) => below <= width + spare) ?? 0;
  const at = (index) => `${name}[${index}]`;
  const deep = depth > 0;
  return g.oneOf([
    [4, () => at(i)],
    [width > 1 && 8, () => at(`${i} * ${width} + ${g.below(width)}`)],
    [spare > 0 && 2, () => at(`${i} + ${g.below(spare) + 1}`)],
    [3, () => at(`${i} * ${width} + ${counter()}`)],
    [2, () => at(counter())],
    [1, () => at(`n - 1 - ${i}`)],
    [width > 1 && 1, () => at(`(n - 1 - ${i}) * ${width} + ${g.below(width)}`)],
    [0.7, () => at(`${i} >> 1`)],
    [1, () => at(`order[${i}]`)],
    [1, () => `(${i} > 0 ? ${at(`${i} - 1`)} : 0)`],
    [1, () => `(${i} + 3 < ${name}.length ? ${at(`${i} + 3`)} : 1)`],
    [deep && 1.5, () => at(`Math.min(Math.max(${inner()} | 0, 0), ${name}.length - 1)`)],
    [deep && g.wide && 1, () => at(`(${inner()} >>> 0) % ${name}.length`)],
    [deep && spare >= 7 && 2, () => at(`${inner()} & 7`)],
    [deep && 2, () => guardedElement(g, scope, depth, name)],
    [g.misses && g.wide && 1.5, () => at(`${i} * ${g.pick([width, 1, 'k'])} ${g.pick(['+', '-'])} ${counter()}`)],
    [g.misses && 1, () => at(`${i} * ${width} + ${spare + width + g.below(3)}`)],
    [
      deep && g.misses && 1,
      () => at(`${rarely(g, scope)} ? ${g.numbers === 'any' ? number(g, scope, 1) : inner()} : ${i}`),
    ],
  ]);
}
