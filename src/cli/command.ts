/** A mistake on the command line. It is shown without a stack, and the exit status is 2. */
export class UsageError extends Error {}

export interface CommandOption {
  readonly type: 'boolean' | 'string';
  readonly short?: string;
  readonly multiple?: boolean;
  /** What stands for a string option's value in the help, such as `FILE`. */
  readonly placeholder?: string;
  readonly description: string;
}

export interface Invocation {
  readonly options: Readonly<Record<string, string | boolean | (string | boolean)[] | undefined>>;
  readonly operands: readonly string[];
}

export interface Command {
  /** One line, for the list of commands. */
  readonly summary: string;
  /** What follows the command's name in the usage line, such as `[show | clear]`. */
  readonly operands?: string;
  readonly maxOperands: number;
  /** Whether all that follows the first operand is an operand too, however it looks. */
  readonly optionsComeFirst?: boolean;
  readonly options: Readonly<Record<string, CommandOption>>;
  /** More lines for the command's own help. */
  readonly details?: string;
  run(invocation: Invocation): void | Promise<void>;
}
