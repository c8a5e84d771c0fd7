import type { Loc } from './ir/ir.ts';

/** Code that cannot be compiled. It becomes a `KernelError` once its location has been mapped to the user's source. */
export class Refusal extends Error {
  readonly loc: Loc;
  readonly hint: string;

  constructor(loc: Loc, cause: string, hint: string) {
    super(cause);
    this.loc = loc;
    this.hint = hint;
  }
}
