import { describe, expect, test } from 'vitest';
import { C_TARGETS } from '#dist/compiler/targets/c/targets';
import { nativeTargets } from '#dist/native/cpu';
import { temporaryFolder } from '../support/programs.js';
import { Checks } from './checks.js';
import { toolchain } from './foreign.js';
import * as laneChecks from './lane-checks.js';
import { checkOperations } from './operation-checks.js';

const folder = temporaryFolder();

describe.for(Object.keys(C_TARGETS))('the rules of %s', (target) => {
  test.for(['gcc', 'clang'])('give the right values with %s', (compiler, context) => {
    context.skip(target !== 'neon' && !nativeTargets().includes(target), `this CPU has no ${target}`);
    const checks = new Checks(C_TARGETS[target]);
    const failures = checks.failures(toolchain(context, folder, compiler, target), () => {
      for (const check of [checkOperations, ...Object.values(laneChecks)]) check(checks);
    });
    expect(failures).toEqual([]);
  });
});
