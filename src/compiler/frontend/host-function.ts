import type { AnyNode, Function as FunctionNode, Identifier } from 'acorn';
import { LineIndex, type Position } from '../../closures/positions.ts';
import type { Binding, Reflector } from '../../closures/reflector.ts';
import { Refusal } from '../refusal.ts';
import { guardInsertions, type HostGuard } from './host-guards.ts';
import { hasSpread, locOf, type OutlinedLoop } from './outline.ts';
import { contains, mentionsThis, outlineOf, walk } from './scope.ts';

/** What the code around the loops calls in their place. A launch returns the loop's outputs, or nothing if it is empty. */
export type Launch = (...rangeAndLocals: unknown[]) => unknown[] | undefined | Promise<unknown[] | undefined>;

export type HostFunction = (...args: unknown[]) => unknown;

export interface HostFactory {
  /** Makes the kernel's function around the given launches, one for each loop. */
  make(launches: readonly { run: Launch }[], guard?: HostGuard): HostFunction;
  /** What stack traces call the rewritten text. */
  readonly scriptName: string;
  /** Where a place in the rewritten text came from, in the kernel's own. */
  offsetInKernel(position: Position): number;
}

/** The names that the rewritten text adds begin so. */
const PREFIX = '$lanewise';
let scriptCount = 0;

/** Whether a function comes from a kernel's text, and has been changed by the rewriting. */
export function isRewritten(text: string): boolean {
  return text.includes(PREFIX);
}

/** Whether a variable holds the launch that has taken a loop's place. */
export function isLaunch(name: string): boolean {
  return name.startsWith(PREFIX) && /^\$*Loop\d+$/.test(name.slice(PREFIX.length));
}

interface Span {
  readonly start: number;
  readonly end: number;
}

interface Edit extends Span {
  readonly text: string;
}

/**
 * The kernel's own text, with each parallel loop replaced by a launch and each capture by a read of its binding.
 * With `awaits`, it is an async function that waits for the launches in its own body.
 * A `guarded` one asks a `HostGuard` before it touches anything, and returns its result inside an array.
 */
export function hostFactory(
  loops: readonly OutlinedLoop[],
  reflector: Reflector,
  awaits: boolean,
  guarded = false,
): HostFactory {
  const { fn, source } = loops[0]!;
  const node = source.node as FunctionNode;
  if (node.type === 'ArrowFunctionExpression' && mentionsThis(node as AnyNode)) {
    throw new Refusal(
      locOf(fn, source, node as AnyNode),
      "A kernel that is an arrow function cannot reach the 'this' around it",
      'Pass the object as an argument, or copy it into a constant outside the kernel.',
    );
  }
  let prefix = PREFIX;
  while (source.text.includes(prefix)) prefix += '$';
  const { bindings, edits } = captureEdits(loops, reflector, prefix);
  if (guarded) edits.push(...guardInsertions(loops, `${prefix}Guard`, awaits));
  const render = (span: Span, all: readonly Edit[]): string => {
    let text = '';
    let position = span.start;
    for (const edit of editsIn(span, all)) {
      text += source.text.slice(position - source.offset, edit.start - source.offset) + edit.text;
      position = edit.end;
    }
    return text + source.text.slice(position - source.offset, span.end - source.offset);
  };

  const launches = loops.map((loop, k): Edit => {
    const range = rangeArguments(loop.bounds, (bound) => render(bound, edits));
    // A `var` in the loop belongs to the function around it.
    const declarations = [...outlineOf(loop.node).vars].map((name) => `var ${name}; `).join('');
    const launch = `${awaits && !loop.inInnerFunction ? 'await ' : ''}${prefix}Loop${k}.run(${[range, ...loop.locals.map(({ name }) => name)].join(', ')})`;
    const assignments = loop.outputs.map((name, place) => `${name} = ${prefix}[${place}];`).join(' ');
    return {
      start: loop.node.start,
      end: loop.node.end,
      text: `{ ${declarations}const ${prefix} = ${launch}; if (${prefix}) { ${assignments} } }`,
    };
  });
  const text = render(node, [...edits, ...launches]);
  // A method's node starts at its parameters.
  const expression = node.type === 'FunctionExpression' && text.startsWith('(') ? `function ${text}` : text;
  const parameters = [
    `${prefix}Guard`,
    ...loops.map((_, k) => `${prefix}Loop${k}`),
    ...[...bindings].map(([name, { mutable }]) => (mutable ? `${prefix}_${name}` : name)),
  ];
  const scriptName = `<kernel-${++scriptCount}>`;
  const body = `'use strict'; return (${awaits ? 'async ' : ''}${expression});\n//# sourceURL=${scriptName}`;
  const make = new Function(...parameters, body);
  return {
    make: (sites, guard) =>
      make(
        guard,
        ...sites,
        ...[...bindings.values()].map((binding) => (binding.mutable ? liveValue(binding) : binding.read())),
      ),
    scriptName,
    offsetInKernel(position) {
      // The engine puts the function's text in parentheses.
      const script = `(${make})`;
      const offset = new LineIndex(script).offsetOf(position) - script.indexOf(text);
      return beforeEdits(node.start + offset, editsIn(node, [...edits, ...launches])) - source.offset;
    },
  };
}

/** The edits inside a span, in order, without those that lie inside another. */
function editsIn(span: Span, all: readonly Edit[]): Edit[] {
  let position = span.start;
  return all
    .filter((each) => contains(span, each))
    .sort((a, b) => a.start - b.start || +(a.end > a.start) - +(b.end > b.start) || b.end - a.end)
    .filter(({ start, end }) => {
      if (start < position) return false;
      position = end;
      return true;
    });
}

/** Where a place in an edited text was before. One inside an edit gives the start of what that replaced. */
function beforeEdits(offset: number, edits: readonly Edit[]): number {
  let place = offset;
  for (const { start, end, text } of edits) {
    if (place < start + text.length) return Math.min(place, start);
    place += end - start - text.length;
  }
  return place;
}

/** The text of a start, an end and a step, from that of the arguments of `parallel`. */
function rangeArguments(bounds: readonly AnyNode[], textOf: (bound: AnyNode) => string): string {
  const texts = bounds.map((bound) => (bound.type === 'SpreadElement' ? textOf(bound) : `(${textOf(bound)})`));
  const [first, end, step] = texts;
  if (hasSpread(bounds))
    return `...((...b) => (b.length < 2 ? [0, b[0], 1] : [b[0], b[1], b[2] === undefined ? 1 : b[2]]))(${texts})`;
  if (end === undefined) return `0, ${first}, 1`;
  return `${first}, ${end}, ${step ? `((step = 1) => step)${step}` : 1}`;
}

/**
 * A getter rather than a call, which would read differently after `new`. It is bound, so that a loop which calls a
 * function of the host code reads it at each launch, like a built-in one, and does not compile it.
 */
function liveValue(binding: Binding): { readonly value: unknown } {
  return Object.defineProperty({ value: undefined }, 'value', { get: binding.read.bind(binding) });
}

function captureEdits(
  loops: readonly OutlinedLoop[],
  reflector: Reflector,
  prefix: string,
): { bindings: Map<string, Binding>; edits: Edit[] } {
  const { fn, source } = loops[0]!;
  const outsideLoops = (node: AnyNode): boolean =>
    loops.every((loop) => !contains(loop.node, node) || loop.bounds.some((bound) => contains(bound, node)));
  const written = new Set(
    source.scopes.scopes.flatMap(({ references }) =>
      references.filter((each) => each.isWrite()).map(({ identifier }) => identifier as Identifier),
    ),
  );
  const shorthands = new Set<number>();
  walk(source.node as AnyNode, (node) => {
    if (node.type === 'Property' && node.shorthand) shorthands.add(node.start);
    const unreachable = node.type === 'Super' || node.type === 'MetaProperty' || node.type === 'PrivateIdentifier';
    if (unreachable && outsideLoops(node)) {
      throw new Refusal(
        locOf(fn, source, node),
        "Around its parallel loops, a kernel cannot use 'super', 'import.meta' or #private names",
        'Pass the value as an argument.',
      );
    }
    return !node.type.startsWith('Class');
  });

  const bindings = new Map<string, Binding>();
  const edits: Edit[] = [];
  for (const reference of source.freeReferences.filter(outsideLoops)) {
    const { name, start, end } = reference;
    if (written.has(reference)) {
      throw new Refusal(
        locOf(fn, source, reference),
        `'${name}' is captured from outside the kernel, so it cannot be assigned`,
        'Declare the variable inside the kernel and return it, or store into an array.',
      );
    }
    const binding =
      name === 'undefined' || name === 'eval' ? undefined : (bindings.get(name) ?? reflector.binding(fn, name));
    if (!binding) continue;
    bindings.set(name, binding);
    if (binding.mutable)
      edits.push({ start, end, text: `${shorthands.has(start) ? `${name}: ` : ''}${prefix}_${name}.value` });
  }
  return { bindings, edits };
}
