import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

/** Ends the program over a mistake in its arguments or files, where a stack trace would not help. */
export function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

/** Runs `action`, and turns what it throws into a message that starts with `context`. */
export function attempt<Result>(context: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    return fail(`${context}: ${(error as Error).message}`);
  }
}

export function readInput(path: string): Buffer {
  return attempt(`Cannot read ${path}`, () => readFileSync(path));
}

export interface NumberOption {
  default: number;
  min: number;
  max: number;
  integer?: boolean;
}

/** Reads a command line of the named operands and of numeric options. */
export function readCommandLine<Name extends string>(operandNames: string[], options: Record<Name, NumberOption>) {
  const entries = Object.entries<NumberOption>(options);
  const usage = ['Arguments:', ...operandNames, ...entries.map(([name, option]) => `[--${name} ${option.default}]`)];
  const { positionals, values } = attempt(usage.join(' '), () =>
    parseArgs({
      allowPositionals: true,
      options: Object.fromEntries(entries.map(([name]) => [name, { type: 'string' as const }])),
    }),
  );
  if (positionals.length !== operandNames.length) fail(usage.join(' '));

  const numbers = entries.map(([name, { min, max, integer, default: usual }]) => {
    const value = Number(values[name] ?? usual);
    if (!(value >= min && value <= max) || (integer && !Number.isInteger(value))) {
      fail(`--${name} must be a ${integer ? 'whole ' : ''}number from ${min} to ${max}, not "${values[name]}"`);
    }
    return [name, value];
  });
  return { operands: positionals, options: Object.fromEntries(numbers) as Record<Name, number> };
}
