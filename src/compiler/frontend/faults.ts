import type { FaultId, Loc, Value } from '../ir/ir.ts';
import { Refusal } from '../refusal.ts';
import type { Path } from '../symbolic/paths.ts';
import { FROZEN, isHidden, requirePublicFields } from './objects.ts';
import type { Translator } from './translator.ts';
import { ABSENT, type Deferred, type LocalObject, type Val } from './values.ts';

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
      return () => (value.absent ? ABSENT : value.value);
    case 'host':
      return (_, read) => read(value.path);
    case 'row': {
      const index = slot(value.index);
      return rowAt(t, value.table, index, t.decisions.columns.length > 0);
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
      requirePublicFields(t, fields.keys());
      return assemble(
        value,
        [...fields].map(([key, field]) => [key, inner(field)]),
      );
    }
    case 'closure':
    case 'lost':
      break;
  }
  return t.refuse('This value cannot leave the parallel loop', 'Keep numbers, or plain objects and arrays of numbers.');
}

/** The way back to a local object, from those to its fields. One that gives `ABSENT` is left out. */
export function assemble(
  { arrayType, prototype }: LocalObject,
  fields: readonly (readonly [PropertyKey, Rebuild])[],
): Rebuild {
  return (numbers, read) => {
    let isFrozen = false;
    const properties: Record<PropertyKey, unknown> = arrayType === Array ? ([] as never) : {};
    for (const [key, field] of fields) {
      const value = field(numbers, read);
      if (value === ABSENT) continue;
      isFrozen ||= key === FROZEN;
      if (!isHidden(key)) properties[key] = value;
    }
    if (arrayType && arrayType !== Array) return (arrayType as Float64ArrayConstructor).from(properties as never);
    Object.setPrototypeOf(properties, prototype ? (read(prototype.path) as object) : null);
    return isFrozen ? Object.freeze(properties) : properties;
  };
}

/** The way back to the row whose index is in `slot`. A loop that may replace rows needs the table as it was. */
export function rowAt(t: Translator, table: Path, slot: number, mayChange: boolean): Rebuild {
  const rows = mayChange ? t.env.inputs.derived(table, 'as it was', table.name, (all: unknown[]) => [...all]) : table;
  return (numbers, read) => (read(rows) as unknown[])[numbers[slot]!];
}
