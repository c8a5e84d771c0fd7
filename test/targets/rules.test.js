// Each printer's rules, one operation at a time. rules.long.js has the other targets, and Clang.
import { expect, test } from 'vitest';
import { C_TARGETS } from '#dist/compiler/targets/c/targets';
import { WASM_FACTS } from '#dist/compiler/targets/wasm/facts';
import { nativeTargets } from '#dist/native/cpu';
import { temporaryFolder } from '../support/programs.js';
import { failuresOn } from './all-checks.js';
import { buildWasm } from './build-wasm.js';
import { toolchain } from './foreign.js';

const folder = temporaryFolder();

test.for(nativeTargets().slice(0, 1))('the rules of %s give the right values with GCC', (target, context) => {
  expect(failuresOn(C_TARGETS[target].facts, toolchain(context, folder, 'gcc', target))).toEqual([]);
});

test('the rules of wasm give the right values', () => {
  expect(failuresOn(WASM_FACTS, buildWasm)).toEqual([]);
});
