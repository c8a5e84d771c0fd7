/**
 * The reflector for Node, on the thread's own inspector.
 *
 * Values come from `[[Scopes]]`, a snapshot that takes a fraction of a millisecond and does not tell `const` from
 * `let`. Only the script's source does, and that needs the debugger, so `mutable` is worked out when it is first asked.
 */
import type { AnyFunction, SourceLocation } from '../diagnostics/location.ts';
import { functionText } from './function-source.ts';
import {
  boundTarget,
  type ClosureSnapshot,
  privateMember,
  type ScopeSnapshot,
  snapshotClosure,
} from './hidden-state.ts';
import { fileOf, scriptById, textOf, withScripts } from './loaded-scripts.ts';
import { NoInspectorError } from './no-inspector-error.ts';
import { locateInOwnText } from './own-text-location.ts';
import { LineIndex, positionInText, reportedPosition } from './positions.ts';
import { propertyBinding } from './property-binding.ts';
import type { Stability } from './reassignments.ts';
import type { Binding, Reflector } from './reflector.ts';
import { originalLocation } from './source-maps.ts';
import { stabilityOf } from './stability.ts';

/** The snapshots of the current batch. */
let snapshots: Map<AnyFunction, ClosureSnapshot> | undefined;

function closureOf(fn: AnyFunction): ClosureSnapshot {
  const snapshot = snapshots?.get(fn) ?? snapshotClosure(fn);
  snapshots?.set(fn, snapshot);
  return snapshot;
}

function batch<T>(work: () => T): T {
  if (snapshots) return work();
  snapshots = new Map();
  try {
    return withScripts(work);
  } finally {
    snapshots = undefined;
  }
}

function isLiveObject({ description }: ScopeSnapshot): boolean {
  return description === 'Global' || description.startsWith('With Block');
}

function scopeOf(fn: AnyFunction, name: string): ScopeSnapshot | undefined {
  return closureOf(fn).scopes.find((scope) =>
    isLiveObject(scope) ? name in scope.object : Object.hasOwn(scope.object, name),
  );
}

/** A variable in its temporal dead zone reads as undefined: Node 20's inspector shows no difference. */
function currentValue(fn: AnyFunction, name: string): unknown {
  const scope = scopeOf(fn, name);
  return scope && Object.getOwnPropertyDescriptor(scope.object, name)?.value;
}

class ClosureBinding implements Binding {
  readonly #fn: AnyFunction;
  readonly #name: string;
  #stability: Stability | undefined;
  #final: { readonly value: unknown } | undefined;

  constructor(fn: AnyFunction, name: string) {
    this.#fn = fn;
    this.#name = name;
  }

  get mutable(): boolean {
    if (this.#final) return false;
    if (this.#stability === 'mutable') return true;
    return batch(() => {
      const { location } = closureOf(this.#fn);
      this.#stability ??= location ? stabilityOf(this.#name, scopeOf(this.#fn, this.#name)!, location) : 'mutable';
      this.read();
      return !this.#final;
    });
  }

  read(): unknown {
    if (this.#final) return this.#final.value;
    const value = currentValue(this.#fn, this.#name);
    if (this.#stability === 'fixed' || (this.#stability === 'once' && value !== undefined)) this.#final = { value };
    return value;
  }
}

function binding(fn: AnyFunction, name: string): Binding | undefined {
  const scope = scopeOf(fn, name);
  if (!scope) return undefined;
  return isLiveObject(scope) ? propertyBinding(scope.object, name) : new ClosureBinding(fn, name);
}

function locateInScript(fn: AnyFunction, offset: number): SourceLocation | undefined {
  const { location } = closureOf(fn);
  const script = location && scriptById(location.scriptId);
  if (!script?.url) return undefined;

  const text = textOf(script);
  const lines = new LineIndex(text);
  const parameters = lines.offsetOf(positionInText([location!.lineNumber, location!.columnNumber ?? 0], script));
  const start = text.lastIndexOf(functionText(fn), parameters);
  if (start < 0) return undefined;
  const position = reportedPosition(lines.positionOf(start + offset), script);
  return originalLocation({ file: fileOf(script), text, sourceMapURL: script.sourceMapURL }, position);
}

function locate(fn: AnyFunction, offset: number): SourceLocation {
  try {
    return batch(() => locateInScript(fn, offset)) ?? locateInOwnText(fn, offset);
  } catch (error) {
    if (error instanceof NoInspectorError) return locateInOwnText(fn, offset);
    throw error;
  }
}

export const nodeReflector: Reflector = { binding, privateMember, boundTarget, locate, batch };
