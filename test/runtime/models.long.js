import { execFile } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { requireComponent } from '../support/components.js';

const run = promisify(execFile);

/** What Spin's verifier prints after searching every interleaving of a model. */
async function verify(context, model, flags) {
  const [spin, gcc] = ['spin', 'gcc'].map((name) => requireComponent(context, name));
  const cwd = mkdtempSync(join(tmpdir(), 'lanewise-spin-'));
  context.onTestFinished(() => rmSync(cwd, { recursive: true }));
  copyFileSync(new URL(`../../model/${model}`, import.meta.url), join(cwd, model));
  await run(spin, [...flags, '-a', model], { cwd });
  await run(gcc, ['-w', '-DSAFETY', '-o', 'pan', 'pan.c'], { cwd });
  return (await run(join(cwd, 'pan'), ['-m100000', '-w22'], { cwd })).stdout;
}

const MODELS = [
  ['deque.pml', 'assertion violated'],
  ['ranges.pml', 'assertion violated'],
  ['sleep.pml', 'invalid end state'],
];

test.concurrent.for(MODELS)('%s has no error', async ([model], context) => {
  const report = await verify(context, model, []);
  expect(report).toContain('errors: 0');
  expect(report).not.toMatch(/too small|not completed/);
});

test.concurrent.for(MODELS)('%s finds the flaw that is planted in it', async ([model, finding], context) => {
  expect(await verify(context, model, ['-DFLAW'])).toContain(`pan:1: ${finding}`);
});
