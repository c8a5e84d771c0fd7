import { locatedError } from '../../diagnostics/code-frame.ts';
import type { FaultId, Loc, Value } from '../ir/ir.ts';
import { Refusal } from '../refusal.ts';
import { describe, type Rebuild } from './leaving.ts';
import type { Translator } from './translator.ts';
import type { Deferred, Val } from './values.ts';

/** An error that compiled code can raise. A bounds miss reports its index and the length. */
export type Fault = { readonly loc: Loc } & (
  | { readonly kind: 'bounds'; readonly array: string }
  | { readonly kind: 'throw'; readonly rebuild: Rebuild }
);

function register(t: Translator, fault: Fault): FaultId {
  return (t.env.faults.push(fault) - 1) as FaultId;
}

export function checkBounds(t: Translator, array: string, index: Value, length: Value): void {
  const fault = register(t, { kind: 'bounds', array, loc: t.b.loc });
  t.b.append({ op: 'check', type: 'void', fault, args: [index, length] });
}

/** Throws: to the nearest `catch`, or else to the kernel's caller. */
export function raise(t: Translator, thrown: Val): never {
  const { catcher } = t;
  if (!catcher) return fail(t, thrown);
  if (catcher === 'outside') {
    refuseIfReached(
      t,
      "An error cannot leave an inner parallel loop for the 'catch' around it",
      'Use an ordinary loop.',
    );
  }
  t.flow.set(catcher, thrown);
  return t.flow.leaveFor(catcher);
}

function fail(t: Translator, thrown: Val): never {
  const args: Value[] = [];
  const fault = register(t, { kind: 'throw', rebuild: describe(t, thrown, args), loc: t.b.loc });
  t.b.block.end = { op: 'fail', fault, args, targets: [], loc: t.b.loc };
  t.flow.stop();
}

/** Raises the error that JavaScript itself would throw here. */
export function raiseError(t: Translator, type: ErrorConstructor, message: string): never {
  raise(t, { ...deferred(t, 'object', [], () => new type(message)), prototype: type.prototype });
}

/** Raises the `TypeError` for a missing object. It is most often a missing argument, so the message shows the line. */
export function raiseMissing(t: Translator, message: string): never {
  const { fn, offset } = t.b.loc;
  const { reflector } = t.env;
  const build = (): Error => (fn ? locatedError(TypeError, message, reflector.locate(fn, offset)) : TypeError(message));
  raise(t, { ...deferred(t, 'object', [], build), prototype: TypeError.prototype });
}

/** Refuses code that may well never run, by raising the refusal in an iteration that gets here. */
export function refuseIfReached(t: Translator, cause: string, hint: string): never {
  const { loc } = t.b;
  t.firstPutOff ??= new Refusal(loc, cause, hint);
  fail(
    t,
    deferred(t, 'object', [], () => new Refusal(loc, cause, hint)),
  );
}

/** Goes on where `condition` is false. */
export function when(t: Translator, condition: Value, fail: () => never): void {
  const [yes, no] = t.flow.split(condition);
  t.flow.through(yes, fail);
  t.flow.join(no);
}

export function deferred(
  t: Translator,
  typeName: Deferred['typeName'],
  inputs: readonly Val[],
  build: (inputs: unknown[]) => unknown,
): Deferred {
  const numbers: Value[] = [];
  const parts = inputs.map((input) => describe(t, input, numbers));
  const rebuild: Rebuild = (reported, read) => build(parts.map((part) => part(reported, read)));
  return { kind: 'deferred', typeName, numbers, rebuild, born: t.size };
}

/** A call whose result only an error needs. */
export function deferredCall(t: Translator, callee: Val, receiver: Val, args: Val[]): Deferred {
  const build = ([fn, owner, ...values]: unknown[]): unknown => Reflect.apply(fn as () => unknown, owner, values);
  return deferred(t, 'string', [callee, receiver, ...args], build);
}
