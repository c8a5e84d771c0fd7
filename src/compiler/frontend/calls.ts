import type { AnyNode, Function as FunctionNode } from 'acorn';
import { functionText, parseFunction } from '../../closures/function-source.ts';
import type { AnyFunction } from '../../diagnostics/location.ts';
import { kernelDefinition } from '../../launch/definition.ts';
import { isParallel } from '../../range.ts';
import { LIMITS } from '../limits.ts';
import type { Path } from '../symbolic/paths.ts';
import { ARRAY_METHODS } from './array-methods.ts';
import { builtInFor } from './built-ins.ts';
import { construct } from './classes.ts';
import { evaluate } from './expressions.ts';
import { deferredCall, raiseError } from './faults.ts';
import { callGenerator } from './generators.ts';
import { isNative, valueAt } from './host-values.ts';
import { newArray } from './local-arrays.ts';
import { loopOverTailCalls, recursiveCall } from './recursion.ts';
import { boundNames, outlineOf, Scope, type Unit } from './scope.ts';
import { isSloppyFunction, linkArguments } from './sloppy.ts';
import { executeAll } from './statements.ts';
import type { Frame, Translator } from './translator.ts';
import { type Closure, type Host, isNullish, UNDEFINED, type Val } from './values.ts';
import { bindPattern, readCell } from './variables.ts';

/** Inlines a call. `site` is the call's syntax, where the user wrote one. */
export function call(t: Translator, callee: Val, receiver: Val, args: Val[], site?: AnyNode): Val {
  return t.flow.cases(callee, (option) => {
    if (option.kind === 'closure') return inline(t, option, receiver, args, { site });
    if (option.kind === 'host' && typeof option.path.sample === 'function')
      return callHost(t, option, receiver, args, site);
    const name = site?.type === 'CallExpression' ? t.textOf(site.callee) : 'This value';
    return raiseError(t, TypeError, `${name} is not a function`);
  });
}

/** Inlines one of the `builtInBodies`. */
export function callBody(t: Translator, body: AnyFunction, receiver: Val, args: Val[], site?: AnyNode): Val {
  return t.flow.cases(receiver, (owner) => inline(t, closureOf(t, t.fixed(body, body.name)), owner, args, { site }));
}

function callHost(t: Translator, callee: Host, receiver: Val, args: Val[], site: AnyNode | undefined): Val {
  const { path } = callee;
  const fn = path.sample as AnyFunction;
  const builtIn = builtInFor(fn);
  const isArithmetic = builtIn && args.length > 0 && args.every(({ kind }) => kind === 'number');
  if (t.throwing && site && !isArithmetic && args.every(({ kind }) => kind !== 'closure'))
    return deferredCall(t, callee, receiver, args);
  const result = builtIn?.(t, args, receiver, site ?? (t.frame.unit.source.node as AnyNode));
  if (result) return result;
  if (fn === Error || fn.prototype instanceof Error) return construct(t, callee, args, site!);
  const body = ARRAY_METHODS.get(fn);
  if (body) return callBody(t, body, receiver, args, site);
  const plain = kernelDefinition(fn)?.fn;
  if (plain) {
    path.expect = { kind: 'same' };
    return callHost(t, t.fixed(plain, path.name), receiver, args, site);
  }
  if (isParallel(fn))
    t.refuse("parallel() has to stand directly after the 'of' of a for loop", 'Write for (const i of parallel(n)).');
  if (!isNative(fn)) {
    const closure = closureOf(t, callee);
    if (!('params' in closure.node))
      raiseError(t, TypeError, `Class constructor ${fn.name} cannot be invoked without 'new'`);
    return inline(t, closure, receiver, args, { site });
  }
  const bound = t.env.reflector.boundTarget(fn);
  if (!bound)
    t.refuse(
      `The built-in function '${site?.type === 'CallExpression' ? t.textOf(site.callee) : path.name}' is not available in a parallel loop`,
      'Call it before or after the loop. docs/kernels.md lists what a loop may use.',
    );
  const fixed = (value: unknown): Val => valueAt(t, t.env.inputs.fixed(value, path.name));
  return call(t, fixed(bound.target), fixed(bound.receiver), [...bound.args.map(fixed), ...args], site);
}

function unitOf(t: Translator, path: Path): Unit {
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
  return { kind: 'closure', node, scope, unit, born: 0 };
}

export function enterFrame(t: Translator, closure: Closure, args?: Val[], callSuper?: Frame['callSuper']): Frame {
  const caller = t.frame;
  if (caller.depth >= LIMITS.callDepth) {
    t.refuseNow(
      `Calls nest more than ${LIMITS.callDepth} deep here`,
      'Write the innermost steps in one function, or as a loop.',
    );
  }
  t.checkSize();
  const { loc } = t.b;
  return {
    unit: closure.unit,
    closure,
    args,
    caller,
    calledAt: loc,
    trail: `${caller.trail}/${loc.offset}`,
    depth: caller.depth + 1,
    sizeAtEntry: t.size,
    targets: [],
    result: { name: 'a result' },
    callSuper,
  };
}

export function inline(
  t: Translator,
  closure: Closure,
  receiver: Val,
  args: Val[],
  {
    site,
    callSuper,
    onYield,
    recall,
  }: { site?: AnyNode | undefined } & Pick<Frame, 'callSuper' | 'onYield' | 'recall'> = {},
): Val {
  const { flow } = t;
  const { node } = closure;
  if (node.async) t.refuse('A parallel loop cannot call an async function', 'Await its result before the loop.');
  if (node.generator && !onYield) return callGenerator(t, closure, receiver, args);
  const result = recall ? undefined : recursiveCall(t, closure, receiver, args, site);
  if (result) return result;
  const callee = site?.type === 'CallExpression' ? site.callee : undefined;
  const receiverName = callee?.type === 'MemberExpression' ? t.textOf(callee.object) : undefined;
  const frame: Frame = { ...enterFrame(t, closure, args, callSuper), receiverName, onYield, recall };
  const scope = new Scope(closure.scope);
  const run = (self: Val, values: Val[]): void => t.within(new Scope(scope), () => runBody(t, node, self, values));
  const whole = (): void =>
    t.decisions.recursions.get(node) === 'loop'
      ? loopOverTailCalls(t, frame, [receiver, ...args], run)
      : run(receiver, args);
  flow.through([flow.here], () => t.within(scope, whole, frame));
  const ends = flow.arrivals(frame.result);
  // Without closures nothing can reach the call's variables again. Dropping them keeps joins cheap.
  if (!outlineOf(node as AnyNode).hasFunctions) {
    for (const { state } of ends) {
      for (const cell of state.variables.keys()) if (scope.owns(cell)) state.variables.delete(cell);
    }
  }
  flow.join(ends);
  return flow.take(frame.result);
}

function runBody(t: Translator, node: FunctionNode, receiver: Val, args: Val[]): never {
  const { flow, scope, frame } = t;
  const { body } = node;
  const outline = outlineOf(node as AnyNode);
  for (const { name } of node.params.flatMap(boundNames)) scope.declare(name);
  if (node.type !== 'ArrowFunctionExpression') {
    const isSloppy = isSloppyFunction(frame.unit.path.sample as AnyFunction);
    flow.set(scope.declare('this'), isSloppy && isNullish(receiver) ? t.fixed(globalThis, 'this') : receiver);
    if (outline.mentioned.has('arguments')) {
      flow.set(scope.declare('arguments'), newArray(t, body, Array, args));
      if (isSloppy) linkArguments(t, node, args.length);
    }
  }
  node.params.forEach((param, k) => {
    const value = param.type === 'RestElement' ? newArray(t, param, Array, args.slice(k)) : (args[k] ?? UNDEFINED);
    t.at(param, () => bindPattern(t, param, value, 'initialise'));
  });
  const locals = new Scope(scope);
  for (const name of outline.vars) {
    const parameter = scope.cells.get(name);
    // Only a function among the default values can tell a `var` from the parameter of the same name.
    if (parameter && !node.params.some((param) => outlineOf(param).hasFunctions)) continue;
    flow.set(locals.declare(name), parameter ? readCell(t, parameter) : UNDEFINED);
  }
  if (body.type === 'BlockStatement') t.within(locals, () => executeAll(t, body.body));
  flow.set(frame.result, body.type === 'BlockStatement' ? UNDEFINED : evaluate(t, body));
  return flow.leaveFor(frame.result);
}
