import { expect, test } from 'vitest';
import { instructionSets } from '#dist/backends/native/cpu';
import { X64_EXTENSIONS } from '#dist/backends/native/x64/targets';
import { failuresOn } from '../targets/all-checks.js';
import { machineCodeFor } from '../targets/build-machine-code.js';
import { Checks } from '../targets/checks.js';
import { checkDivisions, checkShuffles } from './more-checks.js';

const TARGETS = Object.keys(X64_EXTENSIONS).filter((name) => instructionSets().includes(name));

test.for(TARGETS)('the rules of %s give the right values', (name) => {
  expect(failuresOn(X64_EXTENSIONS[name].facts, machineCodeFor(name))).toEqual([]);
});

test.for(TARGETS)('%s divides by any constant, and does any shuffle', (name) => {
  const checks = new Checks(X64_EXTENSIONS[name].facts);
  const write = () => [checkDivisions, checkShuffles].map((check) => check(checks));
  expect(checks.failures(machineCodeFor(name), write)).toEqual([]);
});
