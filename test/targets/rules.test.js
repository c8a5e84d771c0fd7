import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { C_TARGETS } from '#dist/compiler/targets/c/targets';
import { compileFlags } from '#dist/native/compiler';
import { nativeTargets } from '#dist/native/cpu';
import { requireComponent } from '../support/components.js';
import { temporaryFolder } from '../support/programs.js';
import { Checks } from './checks.js';
import { toolchain } from './foreign.js';
import * as laneChecks from './lane-checks.js';
import { checkOperations } from './operation-checks.js';

const folder = temporaryFolder();

const MACH_O_MAGIC = 0xfeedfacf;

function writeAll(checks) {
  for (const check of [checkOperations, ...Object.values(laneChecks)]) check(checks);
}

describe.for(Object.keys(C_TARGETS))('the rules of %s', (target) => {
  test.for(['gcc', 'clang'])('give the right values with %s', (compiler, context) => {
    context.skip(target !== 'neon' && !nativeTargets().includes(target), `this CPU has no ${target}`);
    const checks = new Checks(C_TARGETS[target]);
    const failures = checks.failures(toolchain(context, folder, compiler, target), () => writeAll(checks));
    expect(failures).toEqual([]);
  });
});

// Apple's assembler has a dialect of its own. Nothing here can link or run the result.
test("the assembly in neon's rules suits macOS", (context) => {
  const clang = [
    requireComponent(context, 'clang'),
    '--target=arm64-apple-macos11',
    ...compileFlags({ family: 'clang' }),
  ];
  const checks = new Checks(C_TARGETS.neon);
  const { source } = checks.print(() => writeAll(checks));
  const object = execFileSync(clang[0], [...clang.slice(1), '-O0', '-c', '-x', 'c', '-', '-o', '-'], {
    input: source,
    maxBuffer: Infinity,
  });
  expect(object.readUInt32LE(0)).toBe(MACH_O_MAGIC);
});
