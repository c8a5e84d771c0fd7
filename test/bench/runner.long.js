import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requireComponent } from '../support/components.js';
import { outputOf, run, temporaryFolder } from '../support/programs.js';

const folder = temporaryFolder();

test('the runner reports checked loops as JSON, and the chart draws them', async (context) => {
  requireComponent(context, 'gcc');
  const json = await outputOf(process.execPath, ['bench/main.js', '--only', 'matmul,fir', '--json']);
  const { sets, missingPeers } = JSON.parse(json).loops;
  expect(Object.values(sets).map(({ loops }) => loops.map(({ name }) => name))).toEqual([['fir', 'matmul']]);
  const [{ ms, ratios }] = sets.applied.loops;
  expect(ratios['lanewise / js'] / (ms.js / ms.lanewise)).toBeCloseTo(1, 1);
  expect('ispc' in ms).toBe(!missingPeers.includes('ispc'));

  const file = join(folder, 'results.json');
  writeFileSync(file, json);
  const svg = await outputOf(process.execPath, ['bench/chart.js', file]);
  expect(svg).toContain('>fir</text>');
  expect(svg).toContain(`>${ratios['gcc / js'].toFixed(1)}×</text>`);
});

test('an unknown loop is refused with the choices', async () => {
  const { status, stderr } = await run(process.execPath, ['bench/main.js', '--only', 'fft']);
  expect(status).toBe(2);
  expect(stderr).toContain('There is no loop "fft" here. Choose from mandelbrot,');
});
