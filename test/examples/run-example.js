import { expect } from 'vitest';
import { outputOf, run } from '../support/programs.js';

const nodeArguments = (name, args) => ['--import', 'tsx', `examples/${name}.ts`, ...args];

export function runExample(name, ...args) {
  return outputOf(process.execPath, nodeArguments(name, args));
}

/** The message of an example that must stop over its input, without a stack trace. */
export async function complaintOf(name, ...args) {
  const { status, stderr } = await run(process.execPath, nodeArguments(name, args));
  expect(status).toBe(1);
  expect(stderr).not.toMatch(/^\s+at /m);
  return stderr;
}
