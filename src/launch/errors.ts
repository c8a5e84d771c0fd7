/** From what the compiler and its code report to the errors that users see. */
import type { Reflector } from '../closures/reflector.ts';
import type { Fault } from '../compiler/frontend/faults.ts';
import type { Loc } from '../compiler/ir/ir.ts';
import { Refusal } from '../compiler/refusal.ts';
import { KernelError } from '../diagnostics/kernel-error.ts';
import { formatLocation } from '../diagnostics/location.ts';
import type { ReportedFault } from './backend.ts';
import type { Frame } from './frame.ts';

const MAX_LISTED_CALLS = 8;

/** Runs a step of the compiler as one batch of lookups, and turns a refusal into a `KernelError`. */
export function compiling<T>(reflector: Reflector, step: () => T): T {
  return reflector.batch(() => {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw kernelErrorFor(error, reflector);
    }
  });
}

function kernelErrorFor({ loc, message, hint }: Refusal, reflector: Reflector): Error {
  const location = loc.fn && reflector.locate(loc.fn, loc.offset);
  return withCallers(new KernelError(message, { location, hint }), loc, reflector);
}

/** What a launch throws for a fault. `args` starts with the range. */
export function errorFor({ id, values }: ReportedFault, frame: Frame, args: readonly unknown[]): unknown {
  const { loop, faults, races } = frame.variant;
  const { reflector } = loop;
  const fault = faults[id]!;
  if (fault.kind === 'throw') return thrownBy(fault, values, frame);
  return reflector.batch(() => {
    const location = loop.locate(fault.loc);
    const nameElement = races.get(id);
    if (!nameElement) {
      const cause = `Index ${values[0]} is out of bounds for '${fault.array}', whose length is ${values[1]}`;
      return withCallers(loop.located(RangeError, cause, location), fault.loc, reflector);
    }
    const [index, first, second, outermost] = Array.from(values) as [number, number, number, number];
    const [, start, step] = args as [number, number, number];
    const iterations = outermost
      ? `Iterations ${start + first * step} and ${start + second * step} of the parallel loop`
      : `Iterations ${first} and ${second} of an inner parallel loop, counted from 0,`;
    const error = new KernelError(`${iterations} both use '${nameElement(index)}', and one of them stores it`, {
      location,
      hint: 'Give each iteration elements of its own, or use an ordinary for loop.',
    });
    return withCallers(error, fault.loc, reflector);
  });
}

function thrownBy(fault: Extract<Fault, { kind: 'throw' }>, values: ArrayLike<number>, frame: Frame): unknown {
  let madeOutside = false;
  const read: Frame['read'] = (path) => {
    const value = frame.read(path);
    madeOutside ||= value instanceof Error;
    return value;
  };
  const thrown = fault.rebuild(values, read);
  if (madeOutside || !(thrown instanceof Error)) return thrown;
  const { reflector } = frame.variant.loop;
  return reflector.batch(() =>
    thrown instanceof Refusal ? kernelErrorFor(thrown, reflector) : withCallers(thrown, fault.loc, reflector),
  );
}

/** Starts the stack with the line at `loc` and the calls that were inlined on the way there. */
function withCallers(error: Error, loc: Loc, reflector: Reflector): Error {
  const frames: string[] = [];
  for (let at: Loc | undefined = loc; at?.fn && frames.length < MAX_LISTED_CALLS; at = at.inlinedAt) {
    frames.push(`\n    at ${at.fn.name || '<anonymous>'} (${formatLocation(reflector.locate(at.fn, at.offset))})`);
  }
  const { stack, message } = error;
  const firstFrame = stack?.indexOf('\n    at ', stack.indexOf(message) + message.length) ?? -1;
  if (firstFrame >= 0)
    Reflect.set(error, 'stack', stack!.slice(0, firstFrame) + frames.join('') + stack!.slice(firstFrame));
  return error;
}
