import type { FaultId, Loc, Value } from '../ir/ir.ts';
import { Refusal } from '../refusal.ts';
import type { Path } from '../symbolic/paths.ts';
import { isHidden } from './objects.ts';
import type { Translator } from './translator.ts';
import type { Deferred, LocalObject, Val } from './values.ts';

/** Builds a JavaScript value from the numbers that a loop reported and the values that its launch was given. */
export type Rebuild = (numbers: ArrayLike<number>, read: (path: Path) => unknown) => unknown;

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

export function raise(t: Translator, thrown: Val): never {
  const args: Value[] = [];
  const fault = register(t, { kind: 'throw', rebuild: describe(t, thrown, args), loc: t.b.loc });
  t.b.block.end = { op: 'fail', fault, args, targets: [], loc: t.b.loc };
  t.flow.stop();
}

/** Raises the error that JavaScript itself would throw here. */
export function raiseError(t: Translator, type: ErrorConstructor, message: string): never {
  raise(
    t,
    deferred(t, 'object', [], () => new type(message)),
  );
}

/** Refuses code that may well never run, by raising the refusal in an iteration that gets here. */
export function refuseIfReached(t: Translator, cause: string, hint: string): never {
  const { loc } = t.b;
  t.firstPutOff ??= new Refusal(loc, cause, hint);
  raise(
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

/** Appends the run-time numbers inside `value` to `numbers`, and returns the way back from them. */
export function describe(t: Translator, value: Val, numbers: Value[], open: readonly LocalObject[] = []): Rebuild {
  const slot = (ir: Value): number => numbers.push(ir) - 1;
  const inner = (part: Val): Rebuild => describe(t, part, numbers, value.kind === 'object' ? [...open, value] : open);
  switch (value.kind) {
    case 'number':
    case 'boolean': {
      const index = slot(value.ir);
      const convert = value.kind === 'number' ? Number : Boolean;
      return (reported) => convert(reported[index]);
    }
    case 'primitive':
      return () => value.value;
    case 'host':
      return (_, read) => read(value.path);
    case 'row': {
      const index = slot(value.index);
      return (reported, read) => (read(value.table) as unknown[])[reported[index]!];
    }
    case 'view': {
      const source = t.env.inputs.arrays.get(value.array);
      if (!source) break;
      const [offset, length] = [slot(value.offset), slot(value.length)];
      return (reported, read) => {
        const whole = read(source.path) as Float64Array;
        const [start, count] = [reported[offset]!, reported[length]!];
        return count === whole.length ? whole : (whole.subarray ?? whole.slice).call(whole, start, start + count);
      };
    }
    case 'union': {
      const tag = slot(value.tag);
      const options = value.options.map(inner);
      return (reported, read) => options[reported[tag]!]!(reported, read);
    }
    case 'deferred': {
      const { rebuild } = value;
      const slots = value.numbers.map(slot);
      return (reported, read) =>
        rebuild(
          slots.map((index) => reported[index]!),
          read,
        );
    }
    case 'object': {
      const fields = t.flow.state.objects.get(value);
      if (!fields || fields === 'stale' || open.includes(value)) break;
      const entries = [...fields].filter(([key]) => !isHidden(key)).map(([key, field]) => [key, inner(field)] as const);
      const { arrayType, prototype } = value;
      return (reported, read) => {
        const properties = Object.fromEntries(entries.map(([key, field]) => [key, field(reported, read)]));
        if (arrayType) return (arrayType as ArrayConstructor).from(properties as unknown as ArrayLike<number>);
        return Object.setPrototypeOf(properties, prototype ? (read(prototype.path) as object) : null);
      };
    }
    case 'closure':
    case 'lost':
      break;
  }
  return t.refuse('This value cannot leave the parallel loop', 'Keep numbers, or plain objects and arrays of numbers.');
}
