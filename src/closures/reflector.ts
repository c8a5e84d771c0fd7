import type { AnyFunction, SourceLocation } from '../diagnostics/location.ts';

/** A variable that a function captures. */
export interface Binding {
  /**
   * False only when the variable is initialised and nothing can assign to it again. It may turn from true to false.
   * On Node the first such question in a thread may take tens of milliseconds, and `read` never does: ask late.
   */
  readonly mutable: boolean;
  /** Its value now. */
  read(): unknown;
}

/** A `#private` member of an object. */
export type PrivateMember =
  | { readonly kind: 'field'; readonly value: unknown }
  | { readonly kind: 'method'; readonly value: AnyFunction }
  | { readonly kind: 'accessor'; readonly get?: AnyFunction | undefined; readonly set?: AnyFunction | undefined };

/** What `fn.toString()` leaves out: the values a function closes over, and where its text came from. */
export interface Reflector {
  /** The variable that `name` means inside `fn`, globals included. Undefined when there is none. */
  binding(fn: AnyFunction, name: string): Binding | undefined;
  /** The current state of a private member. `name` starts with `#`. */
  privateMember(object: object, name: string): PrivateMember | undefined;
  /** What a function made by `bind` calls. Undefined for any other function. */
  boundTarget(fn: AnyFunction): { target: AnyFunction; receiver: unknown; args: unknown[] } | undefined;
  /** The user's own line for an offset into `fn.toString()`. */
  locate(fn: AnyFunction, offset: number): SourceLocation;
  /** Runs `work`, sharing costly set-up and scope snapshots among the lookups in it. No user code may run inside. */
  batch<T>(work: () => T): T;
}
