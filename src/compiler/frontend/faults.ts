import type { FaultId, Loc, Value } from '../ir/ir.ts';
import type { Path } from '../symbolic/paths.ts';
import type { Translator } from './translator.ts';
import type { LocalObject, Val } from './values.ts';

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
  raise(t, { kind: 'deferred', typeName: 'object', inputs: [], build: () => new type(message) });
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
      const inputs = value.inputs.map(inner);
      return (reported, read) => value.build(inputs.map((input) => input(reported, read)));
    }
    case 'object': {
      const fields = t.flow.state.objects.get(value);
      if (!fields || fields === 'stale' || open.includes(value)) break;
      const entries = [...fields]
        .filter(([key]) => !String(key).includes('#'))
        .map(([key, field]) => [key, inner(field)] as const);
      const { arrayType, prototype } = value;
      return (reported, read) => {
        const properties = Object.fromEntries(entries.map(([key, field]) => [key, field(reported, read)]));
        if (arrayType) return (arrayType as ArrayConstructor).from(properties as unknown as ArrayLike<number>);
        return Object.setPrototypeOf(properties, prototype ? (read(prototype.path) as object) : null);
      };
    }
    case 'closure':
      break;
  }
  return t.refuse('This value cannot leave the parallel loop', 'Keep numbers, or plain objects and arrays of numbers.');
}
