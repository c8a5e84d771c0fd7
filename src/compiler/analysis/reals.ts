import { forEachUser } from '../ir/edit.ts';
import type { IrFunction, Value } from '../ir/ir.ts';
import { isRounding } from '../ir/ops.ts';

/** The floats that the fast precisions call real. The others are integers, and keep JavaScript's value. */
export class Reals {
  readonly #reals = new Set<Value>();

  constructor(fn: IrFunction) {
    for (let known = -1; known < this.#reals.size; ) {
      known = this.#reals.size;
      forEachUser(fn.blocks, (user) => {
        if ('type' in user && user.type !== 'void' && this.#makesReal(user)) this.#reals.add(user);
      });
    }
  }

  has(value: Value): boolean {
    if (value.op === 'const')
      return value.type !== 'f64'
        ? value.type === 'f32'
        : Number.isFinite(value.value) && !Number.isInteger(value.value);
    return value.op === 'param' ? !value.integer : this.#reals.has(value);
  }

  /** A quotient of integers is real, except to an instruction that floors or truncates it. */
  isIntegerQuotient(value: Value): boolean {
    return value.op === 'div' && !value.args.some((arg) => this.has(arg));
  }

  #makesReal(value: Value): boolean {
    if (value.type === 'i32' || value.type === 'bool' || isRounding(value.op)) return false;
    if (value.type === 'f32' || value.op === 'load' || value.op === 'div' || value.op === 'sqrt') return true;
    return (value.op === 'math' && value.fn !== 'fmod') || value.args.some((arg) => this.has(arg));
  }
}
