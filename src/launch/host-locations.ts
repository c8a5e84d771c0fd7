import type { Reflector } from '../closures/reflector.ts';
import type { HostFactory, HostFunction } from '../compiler/frontend/host-function.ts';
import { type AnyFunction, formatLocation, type SourceLocation } from '../diagnostics/location.ts';

/** The code around a kernel's loops runs from a rewritten text. This leads from places in it back to the user's lines. */
export class HostLocations {
  /** Also finds the functions that the host code makes. */
  readonly reflector: Reflector;
  readonly #kernel: AnyFunction;
  readonly #factories = new Map<string, HostFactory>();

  constructor(kernel: AnyFunction, reflector: Reflector) {
    this.#kernel = kernel;
    this.reflector = {
      ...reflector,
      locate: (fn, offset) => {
        const location = reflector.locate(fn, offset);
        return this.#originOf(location) ?? location;
      },
    };
  }

  add(factory: HostFactory): void {
    this.#factories.set(factory.scriptName, factory);
  }

  /** `host`, with the user's lines in the stacks of its errors. */
  around(host: HostFunction, awaits: boolean): HostFunction {
    const rethrow = (error: unknown): never => {
      if (error instanceof Error && typeof error.stack === 'string')
        Reflect.set(error, 'stack', this.#mapped(error.stack));
      throw error;
    };
    return function (this: unknown, ...args) {
      try {
        const result = host.apply(this, args);
        return awaits ? (result as Promise<unknown>).catch(rethrow) : result;
      } catch (error) {
        return rethrow(error);
      }
    };
  }

  #mapped(stack: string): string {
    return stack.replace(/(<kernel-\d+>):(\d+):(\d+)/g, (place, file: string, line: string, column: string) => {
      const origin = this.#originOf({ file, line: Number(line), column: Number(column) });
      return origin ? formatLocation(origin) : place;
    });
  }

  #originOf({ file, line, column }: SourceLocation): SourceLocation | undefined {
    const factory = this.#factories.get(file);
    return factory && this.reflector.locate(this.#kernel, factory.offsetInKernel([line - 1, column - 1]));
  }
}
