import { functionText } from '../../closures/function-source.ts';
import { NoInspectorError } from '../../closures/no-inspector-error.ts';
import { nodeReflector } from '../../closures/node.ts';
import { codeFrame, sourceLines } from '../../diagnostics/code-frame.ts';
import { KernelError } from '../../diagnostics/kernel-error.ts';
import { type AnyFunction, formatLocation, type Site, type SourceLocation } from '../../diagnostics/location.ts';
import { kernelDefinition } from '../../launch/definition.ts';
import { traced, tracing } from '../../trace/hooks.ts';
import type { Relocator } from '../../trace/labels.ts';
import type { Originals, Routine } from '../routine.ts';
import { taskDefinition } from '../task-object.ts';
import type { Blueprint } from './blueprint.ts';
import { Capture, type CapturedVariable, type KernelCapturer, refusal, type Trail } from './capture.ts';
import { COPY_FILE_PREFIX } from './function-code.ts';
import { nodeOfFunction, Program } from './program.ts';

/** What follows the place in the heading of a kernel's error. */
const CODE_FRAME = /\)\n\n(?:[> ] [ \d]+ \|.*\n)+ +\| [ \t]*\^/;
const PLACE_IN_COPY = new RegExp(`(${COPY_FILE_PREFIX}\\w+):(\\d+):(\\d+)(${CODE_FRAME.source})?`, 'g');
/** What V8 and a copy's collections say about a write to frozen data. */
const FROZEN_WRITE = /^(?:TypeError: )?(?:Cannot (?:assign to read only|add|delete) property|.* is read only$).*/;
const FROZEN_HINT = 'Captured objects are read-only on the pool. Return the data, or keep it in an array from alloc().';
/** These belong to one call, or to one thread. */
const UNCOPIED_KERNEL_OPTIONS = new Set(['captures', 'signal', 'onProgress']);

const snapshots = new WeakMap<AnyFunction, Snapshot>();
const kernelIds = new WeakMap<Snapshot, string>();
const explained = new WeakMap<Snapshot, object>();
const underway = new Set<AnyFunction>();

/** A routine that sees what `fn` captures as it is now. */
export function routineFor(fn: AnyFunction, site: Site): Routine {
  try {
    const snapshot = currentSnapshot(fn, site);
    if (tracing.tracer) snapshot.explainCopies(tracing.tracer.labels.relocators);
    return { site, program: snapshot.program, node: 0, originals: snapshot };
  } catch (error) {
    if (!(error instanceof NoInspectorError)) throw error;
    throw new KernelError("Cannot see what the function captures, because Node's inspector is not available here", {
      location: site.location(),
      hint: 'Export the function from a module, and use task(url, exportName).',
    });
  }
}

/** A captured kernel has no `site`: a trace counts its time as that of the function that captures it. */
function currentSnapshot(fn: AnyFunction, site: Site | undefined): Snapshot {
  const known = snapshots.get(fn);
  const isCurrent =
    site && known?.copiedBytes
      ? traced('copy', site, () => known.refresh(), { detail: 'in', amount: known.copiedBytes })
      : known?.refresh();
  if (known && isCurrent) return known;
  underway.add(fn);
  try {
    const snapshot = site ? traced('compile', site, () => new Snapshot(fn)) : new Snapshot(fn);
    snapshots.set(fn, snapshot);
    return snapshot;
  } finally {
    underway.delete(fn);
  }
}

/** A copy of a function and its captures, with the links back to the originals. */
class Snapshot implements Originals {
  readonly blueprint: Blueprint;
  readonly program: Program;
  readonly copiedBytes: number;
  readonly #capture: Capture;
  /** The snapshots of the kernels that it captures. */
  readonly #kernels: Snapshot[] = [];
  /** Those that can be assigned. Telling them apart is costly, so it waits until the snapshot is used again. */
  #mutableVariables: CapturedVariable[] | undefined;

  constructor(fn: AnyFunction) {
    this.#capture = new Capture(fn, (kernel, trail) => this.#captureKernel(kernel, trail));
    const { nodes, bytes } = this.#capture.run();
    this.blueprint = { nodes, bytes: this.#kernels.reduce((sum, { blueprint }) => sum + blueprint.bytes, bytes) };
    this.program = Program.of(this.blueprint);
    this.copiedBytes = [
      ...Array.from(this.#capture.memories.values(), ({ mirror }) => mirror.buffer.byteLength),
      ...this.#kernels.map(({ copiedBytes }) => copiedBytes),
    ].reduce((sum, each) => sum + each, 0);
  }

  /** Brings the copies of ordinary arrays up to date. Returns false if anything else has changed. */
  refresh(): boolean {
    const { variables, guards, memories } = this.#capture;
    this.#mutableVariables ??= nodeReflector.batch(() => variables.filter(({ binding }) => binding.mutable));
    const mutable = this.#mutableVariables;
    if (mutable.length > 0 && !nodeReflector.batch(() => mutable.every(isUnchanged))) return false;
    for (const guard of guards) if (!guard()) return false;
    for (const kernel of this.#kernels) if (!kernel.refresh()) return false;
    for (const { mirror } of memories.values()) {
      if (!mirror.isIntact) return false;
      mirror.copyIn();
    }
    return true;
  }

  copyBack(): void {
    for (const kernel of this.#kernels) kernel.copyBack();
    for (const { mirror, trail } of this.#capture.memories.values()) {
      if (trail.isDirect) {
        mirror.copyBack(() => `the captured array '${trail.name}'`);
      } else if (mirror.wasWritten) {
        mirror.discardWrites();
        throw refusal(trail, 'is an ordinary array that a helper writes to');
      }
    }
  }

  classNamed(name: string): unknown {
    return this.#capture.originals[nodeOfFunction(this.blueprint, name)];
  }

  relocate(text: string): string {
    const explained = text.replace(FROZEN_WRITE, `$&. ${FROZEN_HINT}`);
    return nodeReflector.batch(() =>
      explained.replace(PLACE_IN_COPY, (whole, file: string, line: string, column: string, frame?: string) => {
        const original = this.originalPlace({ file, line: Number(line), column: Number(column) });
        if (!original) return whole;
        return frame ? `${formatLocation(original)})\n\n${codeFrame(original)}` : formatLocation(original);
      }),
    );
  }

  originalPlace({ file, line, column }: SourceLocation): SourceLocation | undefined {
    const fn = this.#originalOf(file);
    return fn && nodeReflector.locate(fn, offsetIn(fn, line, column));
  }

  /** Tells a trace how to get from a place in one of the copies to the user's own source. */
  explainCopies(relocators: Map<string, Relocator>): void {
    if (explained.get(this) === relocators) return;
    explained.set(this, relocators);
    for (const kernel of this.#kernels) kernel.explainCopies(relocators);
    const { nodes } = this.blueprint;
    const { originals } = this.#capture;
    const tasks = new Map<number, Site>();
    nodes.forEach((node, index) => {
      if (node.kind === 'task') tasks.set(node.fn.node, taskDefinition(originals[index])!.site);
    });
    nodes.forEach((node, index) => {
      const task = tasks.get(index);
      if (node.kind === 'export' && task) relocators.set(node.url, relocatorFor(undefined, task));
      if (node.kind === 'function') relocators.set(node.code.file, relocatorFor(originals[index] as AnyFunction, task));
    });
  }

  #originalOf(file: string): AnyFunction | undefined {
    const node = this.blueprint.nodes.findIndex((each) => each.kind === 'function' && each.code.file === file);
    const own = this.#capture.originals[node] as AnyFunction | undefined;
    return own ?? this.#kernels.map((kernel) => kernel.#originalOf(file)).find(Boolean);
  }

  #captureKernel(kernel: AnyFunction, trail: Trail): ReturnType<KernelCapturer> {
    const { fn, options } = kernelDefinition(kernel)!;
    if (options.across) throw refusal(trail, 'is a kernel that runs across MPI ranks');
    if (underway.has(fn)) throw refusal(trail, 'is a kernel that captures itself');
    const snapshot = currentSnapshot(fn, undefined);
    this.#kernels.push(snapshot);
    if (!kernelIds.has(snapshot)) kernelIds.set(snapshot, crypto.randomUUID());
    const copied = Object.fromEntries(Object.entries(options).filter(([name]) => !UNCOPIED_KERNEL_OPTIONS.has(name)));
    return {
      kind: 'kernel',
      id: kernelIds.get(snapshot) + JSON.stringify(copied),
      fn: snapshot.blueprint,
      options: copied,
    };
  }
}

/** The copy of a task has its site at the very start of its function's script. */
function relocatorFor(fn: AnyFunction | undefined, task: Site | undefined): Relocator {
  return (place) => {
    const { name, line, column } = place;
    if (task && line === 1 && column === 1 && (fn || name === task.name)) return task;
    return { name, location: () => (fn ? nodeReflector.locate(fn, offsetIn(fn, line, column)) : place) };
  };
}

function isUnchanged({ binding, value }: CapturedVariable): boolean {
  return Object.is(binding.read(), value);
}

function offsetIn(fn: AnyFunction, line: number, column: number): number {
  const text = functionText(fn);
  let offset = 0;
  for (const { length } of sourceLines(text).slice(0, line - 1)) {
    offset += length + (text.startsWith('\r\n', offset + length) ? 2 : 1);
  }
  return Math.min(offset + column - 1, text.length - 1);
}
