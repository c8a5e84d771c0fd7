import type { AnyNode, Function as FunctionNode, Pattern } from 'acorn';
import type { FunctionSource } from '../../closures/function-source.ts';
import type { AnyFunction } from '../../diagnostics/location.ts';
import { elementAt, elementsOf, isArrayLike, lengthOf } from './arrays.ts';
import { RESTART } from './decisions.ts';
import { evaluate, evaluateKey, referenceTo } from './expressions.ts';
import { raiseError } from './faults.ts';
import { isLaunch, isRewritten } from './host-function.ts';
import { valueAt } from './host-values.ts';
import { listOf } from './iterables.ts';
import { newArray } from './local-arrays.ts';
import { newPlainObject } from './objects.ts';
import { getProperty, namedProperty, propertyKey } from './properties.ts';
import { keysOf } from './reflection.ts';
import { boundNames, type Cell, Scope } from './scope.ts';
import type { Translator } from './translator.ts';
import { type Closure, isUndefined, LOST, UNDEFINED, type Val } from './values.ts';

function currentValue(t: Translator, cell: Cell): Val {
  return (
    t.flow.state.variables.get(cell) ??
    raiseError(t, ReferenceError, `Cannot access '${cell.name}' before initialization`)
  );
}

export function readCell(t: Translator, cell: Cell): Val {
  const value = currentValue(t, cell);
  if (value !== LOST) return value;
  if (!t.decisions.handedOn.has(cell.name)) {
    t.decisions.handedOn.add(cell.name);
    throw RESTART;
  }
  return t.refuse(
    `'${cell.name}' holds an array, a string or a function that an earlier trip of a loop made`,
    'Use it within that trip. To carry an array along, make two before the loop and swap them.',
  );
}

/** The variable's value, or nothing if no such variable exists. */
export function findVariable(t: Translator, name: string): Val | undefined {
  const cell = t.scope.lookUp(name);
  if (cell) return readCell(t, cell);
  if (name === 'undefined') return UNDEFINED;
  if (t.inLibrary) return name === 'Math' ? t.fixed(Math, name) : t.number(Number(name));
  const owner = t.frame.unit.path;
  const { inputs, reflector } = t.env;
  if (t.inBuiltIn) return valueAt(t, inputs.fixed(Reflect.get(globalThis, name), name));
  if (isLaunch(name)) {
    t.refuse(
      'This parallel loop is called from another one, which reaches it through an object or a variable',
      'Declare its function with const and call it by that name, or move the function out of the kernel.',
    );
  }
  if (t.assignedLocals.has(name) && isInsideKernel(t)) {
    t.refuse(
      `This function reads '${name}', which the parallel loop assigns, but the loop reaches it through an object or a variable`,
      `Pass '${name}' as an argument, or declare the function with const and call it by that name.`,
    );
  }
  const path = inputs.capture(owner, name, (fn: AnyFunction) => reflector.binding(fn, name));
  return path && valueAt(t, path);
}

/** Whether the running function, which came from outside the loop, is written in the kernel's own text. */
function isInsideKernel(t: Translator): boolean {
  const { text } = t.frame.unit.source;
  return kernelSource(t).text.includes(text) || isRewritten(text);
}

function kernelSource({ frame }: Translator): FunctionSource {
  let root = frame;
  while (root.caller) root = root.caller;
  return root.unit.source;
}

function declares({ scopes }: FunctionSource, name: string): boolean {
  return scopes.scopes.some(({ set }) => set.has(name));
}

export function readVariable(t: Translator, name: string): Val {
  if (name === 'this' && !t.scope.lookUp(name)) {
    t.refuse(
      "The 'this' of an arrow function from outside the kernel cannot be read",
      'Copy what you need into a constant first, or use a method.',
    );
  }
  return (
    findVariable(t, name) ??
    t.refuse(`'${name}' is not defined`, "Declare it, or list it in the kernel's 'captures' option.")
  );
}

export function writeVariable(t: Translator, name: string, value: Val): void {
  const cell = t.scope.lookUp(name);
  if (!cell && t.frame.unit.source !== kernelSource(t) && declares(kernelSource(t), name) && isInsideKernel(t)) {
    t.refuse(
      `This function assigns '${name}', but the parallel loop reaches it through an object or a variable`,
      'Declare the function with const and call it by that name.',
    );
  }
  if (!cell) {
    t.refuse(
      `'${name}' is captured from outside the kernel, so it cannot be assigned`,
      'Declare the variable inside the kernel and return it, or store into an array.',
    );
  }
  currentValue(t, cell);
  if (cell.constant) raiseError(t, TypeError, 'Assignment to constant variable.');
  t.flow.set(cell, value);
  cell.onAssign?.(value);
}

export function closureOver(t: Translator, node: FunctionNode): Closure {
  return { kind: 'closure', node, scope: t.scope, unit: t.frame.unit, born: t.size };
}

/** Runs `translate` in a new scope that holds what `statements` declare. */
export function withDeclarations(
  t: Translator,
  statements: readonly (AnyNode | null | undefined)[],
  translate: () => void,
): void {
  const scope = new Scope(t.scope);
  t.within(scope, () => {
    for (const statement of statements) {
      if (statement?.type === 'VariableDeclaration' && statement.kind !== 'var') {
        for (const { name } of statement.declarations.flatMap(({ id }) => boundNames(id)))
          scope.declare(name, statement.kind === 'const');
      } else if (statement?.type === 'FunctionDeclaration' && statement.id) {
        t.flow.set(scope.declare(statement.id.name), closureOver(t, statement));
      }
    }
    translate();
  });
}

/** Destructures `value` into `pattern`: as a declaration's first value, or as an assignment. */
export function bindPattern(t: Translator, pattern: Pattern, value: Val, mode: 'initialise' | 'assign'): void {
  const name = (): string => t.textOf(pattern);
  switch (pattern.type) {
    case 'Identifier':
      if (mode === 'assign') writeVariable(t, pattern.name, value);
      else t.flow.set(t.scope.lookUp(pattern.name)!, value);
      return;
    case 'MemberExpression':
      referenceTo(t, pattern).write(value);
      return;
    case 'RestElement':
      bindPattern(t, pattern.argument, value, mode);
      return;
    case 'AssignmentPattern': {
      const given = t.flow.cases(value, (option) => (isUndefined(option) ? evaluate(t, pattern.right) : option));
      bindPattern(t, pattern.left, given, mode);
      return;
    }
    case 'ObjectPattern': {
      const taken: unknown[] = [];
      for (const part of pattern.properties) {
        if (part.type === 'RestElement') {
          const rest = keysOf(t, value, name()).filter((key) => !taken.includes(key));
          bindPattern(
            t,
            part,
            newPlainObject(t, part, new Map(rest.map((key) => [key, namedProperty(t, value, key)]))),
            mode,
          );
        } else {
          const key = evaluateKey(t, part.key, part.computed);
          if (key.kind !== 'union') taken.push(propertyKey(t, key));
          bindPattern(t, part.value, getProperty(t, value, key, name()), mode);
        }
      }
      return;
    }
    case 'ArrayPattern': {
      const list = listOf(
        t,
        value,
        pattern.elements.at(-1)?.type === 'RestElement' ? undefined : pattern.elements.length,
      );
      pattern.elements.forEach((part, k) => {
        if (!part) return;
        const element = t.flow.cases(list, (array) => {
          if (part.type === 'RestElement') return newArray(t, part, Array, elementsOf(t, array, name()).slice(k));
          if (!isArrayLike(array)) return elementsOf(t, array, name())[k] ?? UNDEFINED;
          const index = t.b.f64(k);
          return t.flow.conditional(
            t.b.op('lt', index, lengthOf(t, array)),
            () => elementAt(t, array, index, name()),
            () => UNDEFINED,
          );
        });
        bindPattern(t, part, element, mode);
      });
    }
  }
}
