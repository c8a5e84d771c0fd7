// Draws the loops' speed-ups as an SVG bar chart: node bench/chart.js results.json > docs/performance.svg
import { readFileSync } from 'node:fs';

const SERIES = [
  { label: 'Lanewise', ratio: 'lanewise / js', colour: '#d9480f' },
  { label: 'ISPC', ratio: 'ispc / js', colour: '#4c78a8' },
  { label: 'GCC', ratio: 'gcc / js', colour: '#adb5bd' },
];
const WIDTH = 880;
const PLOT = { left: 130, right: WIDTH - 60, top: 104 };
const BAR = 11;
const ROW = BAR * SERIES.length + 12;

function text(x, y, content, attributes = '') {
  const escaped = content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x.toFixed(1)}" y="${y}" ${attributes}>${escaped}</text>`;
}

function rectangle(x, y, width, height, colour) {
  return `<rect x="${x.toFixed(1)}" y="${y}" width="${width.toFixed(1)}" height="${height}" fill="${colour}"/>`;
}

function heading({ machine, target }) {
  return [
    text(20, 30, 'Speed-up over a plain JavaScript for loop', 'font-size="18" font-weight="600"'),
    text(20, 50, `One thread, ${target}. ${machine}. Longer is faster.`, 'fill="#666"'),
    ...SERIES.flatMap(({ label, colour }, k) => [
      rectangle(PLOT.left + 100 * k, 64, 12, 12, colour),
      text(PLOT.left + 100 * k + 17, 75, label),
    ]),
  ];
}

/** Grid lines at round numbers, no more than ten of them. */
function grid(longest, lengthOf, bottom) {
  const step = [1, 2, 5, 10, 20, 50].find((candidate) => longest / candidate <= 10) ?? 100;
  return Array.from({ length: Math.floor(longest / step) + 1 }, (_, k) => {
    const x = PLOT.left + lengthOf(k * step);
    return [
      rectangle(x, PLOT.top, 1, bottom - PLOT.top, '#e9ecef'),
      text(x, PLOT.top - 6, `${k * step}×`, 'text-anchor="middle" font-size="11" fill="#666"'),
    ];
  }).flat();
}

function bars({ name, ratios, isSummary }, top, lengthOf) {
  const weight = `font-weight="${isSummary ? 700 : 400}"`;
  const drawn = SERIES.flatMap(({ ratio, colour }, k) => {
    const value = ratios[ratio];
    if (value === undefined) return [];
    const y = top + 6 + k * BAR;
    return [
      rectangle(PLOT.left, y, lengthOf(value), BAR - 1, colour),
      text(PLOT.left + lengthOf(value) + 4, y + BAR - 2, `${value.toFixed(1)}×`, `font-size="10" ${weight}`),
    ];
  });
  return [
    ...(isSummary ? [rectangle(0, top, WIDTH, ROW, '#0000000d')] : []),
    text(PLOT.left - 8, top + 27, name, `text-anchor="end" ${weight}`),
    ...drawn,
  ];
}

function chart(results) {
  const rows = Object.values(results.loops.sets).flatMap(({ loops, geomean }) => [
    ...loops,
    { name: `geomean of ${loops.length}`, ratios: geomean, isSummary: true },
  ]);
  const longest = Math.max(...rows.flatMap(({ ratios }) => SERIES.map(({ ratio }) => ratios[ratio] ?? 0)));
  const lengthOf = (value) => ((PLOT.right - PLOT.left) * value) / longest;
  const bottom = PLOT.top + ROW * rows.length;
  const height = bottom + 12;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="13">`,
    '<title>Speed-up of Lanewise, ISPC and GCC over plain JavaScript</title>',
    rectangle(0, 0, WIDTH, height, '#fff'),
    ...heading(results),
    ...grid(longest, lengthOf, bottom),
    ...rows.flatMap((row, k) => bars(row, PLOT.top + ROW * k, lengthOf)),
    '</svg>',
  ].join('\n');
}

const [file] = process.argv.slice(2);
const results = file && JSON.parse(readFileSync(file, 'utf8'));
if (results?.loops) {
  console.log(chart(results));
} else {
  console.error('Usage: node bench/chart.js FILE, where FILE holds the output of `npm run -s bench -- loops --json`');
  process.exitCode = 2;
}
