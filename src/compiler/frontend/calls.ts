import type { AnyNode, Function as FunctionNode } from 'acorn';
import { functionText, parseFunction } from '../../closures/function-source.ts';
import type { AnyFunction } from '../../diagnostics/location.ts';
import { kernelDefinition } from '../../launch/definition.ts';
import { isParallel } from '../../range.ts';
import { LIMITS } from '../limits.ts';
import type { Path } from '../symbolic/paths.ts';
import { ARRAY_METHODS } from './array-methods.ts';
import { newArray } from './arrays.ts';
import { BUILT_INS, deferredCall } from './built-ins.ts';
import { evaluate } from './expressions.ts';
import { raiseError } from './faults.ts';
import { isNative, valueAt } from './host-values.ts';
import { boundNames, outlineOf, Scope, type Unit } from './scope.ts';
import { executeAll } from './statements.ts';
import type { Frame, Translator } from './translator.ts';
import { type Closure, type Host, UNDEFINED, type Val } from './values.ts';
import { bindPattern } from './variables.ts';

/** Inlines a call. `site` is the call's syntax, where the user wrote one. */
export function call(t: Translator, callee: Val, receiver: Val, args: Val[], site?: AnyNode): Val {
  return t.flow.cases(callee, (option) => {
    if (option.kind === 'closure') return inline(t, option, receiver, args);
    if (option.kind === 'host' && typeof option.path.sample === 'function')
      return callHost(t, option, receiver, args, site);
    const name = site?.type === 'CallExpression' ? t.textOf(site.callee) : 'This value';
    return raiseError(t, TypeError, `${name} is not a function`);
  });
}

function callHost(t: Translator, callee: Host, receiver: Val, args: Val[], site: AnyNode | undefined): Val {
  const { path } = callee;
  const fn = path.sample as AnyFunction;
  const builtIn = BUILT_INS.get(fn);
  const isArithmetic = builtIn && args.length > 0 && args.every(({ kind }) => kind === 'number');
  if (t.throwing && site && !isArithmetic && args.every(({ kind }) => kind !== 'closure'))
    return deferredCall(callee, receiver, args);
  const result = builtIn?.(t, args, receiver, site!);
  if (result) return result;
  const body = ARRAY_METHODS.get(fn) ?? kernelDefinition(fn)?.fn;
  if (body) {
    path.expect = { kind: 'same' };
    return t.flow.cases(receiver, (owner) => callHost(t, t.fixed(body, path.name), owner, args, site));
  }
  if (isParallel(fn))
    t.refuse("parallel() has to stand directly after the 'of' of a for loop", 'Write for (const i of parallel(n)).');
  if (!isNative(fn)) {
    const closure = closureOf(t, callee);
    if (!('params' in closure.node))
      raiseError(t, TypeError, `Class constructor ${fn.name} cannot be invoked without 'new'`);
    return inline(t, closure, receiver, args);
  }
  const bound = t.env.reflector.boundTarget(fn);
  if (!bound)
    t.refuse(
      `The built-in function '${path.name}' is not available in a parallel loop`,
      'Call it before or after the loop. docs/kernels.md lists what a loop may use.',
    );
  const fixed = (value: unknown): Val => valueAt(t, t.env.inputs.fixed(value, path.name));
  return call(t, fixed(bound.target), fixed(bound.receiver), [...bound.args.map(fixed), ...args], site);
}

export function unitOf(t: Translator, path: Path): Unit {
  const fn = path.sample as AnyFunction;
  if (functionText(fn).length > LIMITS.sourceLength) {
    t.refuse(
      `'${path.name}' is longer than ${LIMITS.sourceLength} characters`,
      'Move its data into a typed array outside the function.',
    );
  }
  return { path, source: parseFunction(fn) };
}

/** A function or class from outside the loop, with its own name in scope. */
export function closureOf(t: Translator, callee: Host): Closure {
  const unit = unitOf(t, callee.path);
  const node = unit.source.node as FunctionNode;
  const scope = new Scope();
  if (node.id && outlineOf(node.body).mentioned.has(node.id.name)) t.flow.set(scope.declare(node.id.name), callee);
  return { kind: 'closure', node, scope, unit };
}

export function enterFrame(t: Translator, unit: Unit, callSuper?: Frame['callSuper']): Frame {
  const depth = t.frame.depth + 1;
  if (depth > LIMITS.callDepth) {
    t.refuse(
      `Calls nest more than ${LIMITS.callDepth} deep here: a parallel loop can recurse only to a depth that constants decide`,
      'Write the recursion as a loop, with a local array for a stack if it needs one.',
    );
  }
  return { unit, calledAt: t.b.loc, depth, targets: [], result: { name: 'a result' }, callSuper };
}

export function inline(
  t: Translator,
  { node, scope: outer, unit }: Closure,
  receiver: Val,
  args: Val[],
  callSuper?: Frame['callSuper'],
): Val {
  const { flow } = t;
  if (node.async || node.generator)
    t.refuse(
      'A parallel loop cannot call an async function or a generator',
      'Use a plain function, and a counting loop.',
    );
  const frame = enterFrame(t, unit, callSuper);
  const scope = new Scope(outer);
  const outline = outlineOf(node as AnyNode);
  const { body } = node;
  const run = (): void => {
    if (node.type !== 'ArrowFunctionExpression') {
      flow.set(scope.declare('this'), receiver);
      if (outline.mentioned.has('arguments')) flow.set(scope.declare('arguments'), newArray(t, body, Array, args));
    }
    for (const name of outline.vars) flow.set(scope.declare(name), UNDEFINED);
    for (const { name } of node.params.flatMap(boundNames)) scope.declare(name);
    node.params.forEach((param, k) => {
      const value = param.type === 'RestElement' ? newArray(t, param, Array, args.slice(k)) : (args[k] ?? UNDEFINED);
      t.at(param, () => bindPattern(t, param, value, 'initialise'));
    });
    if (body.type === 'BlockStatement') executeAll(t, body.body);
    flow.set(frame.result, body.type === 'BlockStatement' ? UNDEFINED : evaluate(t, body));
  };
  const ends = [...flow.through([flow.here], () => t.within(scope, run, frame)), ...flow.arrivals(frame.result)];
  // Without closures nothing can reach the call's variables again. Dropping them keeps joins cheap.
  if (!outline.hasFunctions) {
    for (const { state } of ends) {
      for (const cell of state.variables.keys()) if (scope.owns(cell)) state.variables.delete(cell);
    }
  }
  flow.join(ends);
  return flow.take(frame.result);
}
