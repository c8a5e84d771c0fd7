import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { printC } from '#dist/compiler/targets/c/print';
import { C_TARGETS } from '#dist/compiler/targets/c/targets';
import { compileFlags } from '#dist/native/compiler';
import { requireComponent } from '../support/components.js';
import { temporaryFolder } from '../support/programs.js';
import { failuresOn, writeAll } from './all-checks.js';
import { Checks } from './checks.js';
import { toolchain } from './foreign.js';

const folder = temporaryFolder();

const MACH_O_MAGIC = 0xfeedfacf;

const PAIRS = Object.keys(C_TARGETS).flatMap((target) => ['gcc', 'clang'].map((compiler) => [target, compiler]));

test.for(PAIRS)('the rules of %s give the right values with %s', ([target, compiler], context) => {
  expect(failuresOn(C_TARGETS[target].facts, toolchain(context, folder, compiler, target))).toEqual([]);
});

// Apple's assembler has a dialect of its own. Nothing here can link or run the result.
test("the assembly in neon's rules suits macOS", (context) => {
  const checks = new Checks(C_TARGETS.neon.facts);
  const input = printC(...checks.finish(() => writeAll(checks)), C_TARGETS.neon, 'loop');
  const flags = ['--target=arm64-apple-macos11', ...compileFlags({ family: 'clang' }), '-O0', '-c'];
  const clang = requireComponent(context, 'clang');
  const object = execFileSync(clang, [...flags, '-x', 'c', '-', '-o', '-'], { input, maxBuffer: Infinity });
  expect(object.readUInt32LE(0)).toBe(MACH_O_MAGIC);
});
