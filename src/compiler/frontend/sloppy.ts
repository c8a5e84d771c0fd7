import type { AnyNode, Function as FunctionNode } from 'acorn';
import type { AnyFunction } from '../../diagnostics/location.ts';
import { storeElement } from './arrays.ts';
import { walk } from './scope.ts';
import type { Translator } from './translator.ts';
import { readVariable } from './variables.ts';

/** Older packages are not in strict mode. Every other kind of function throws when its `caller` is read. */
export function isSloppyFunction(fn: AnyFunction): boolean {
  try {
    return fn.caller !== undefined;
  } catch {
    return false;
  }
}

/** In a sloppy function, a parameter and its element of `arguments` are one variable. */
export function linkArguments(t: Translator, { params, body }: FunctionNode, count: number): void {
  const names = params.flatMap((param) => (param.type === 'Identifier' ? [param.name] : []));
  if (names.length === 0 || names.length < params.length) return;
  walk(body as AnyNode, (node) => {
    const target = node.type === 'AssignmentExpression' ? node.left : node.type === 'UpdateExpression' && node.argument;
    if (target && target.type === 'MemberExpression' && t.textOf(target.object) === 'arguments') {
      t.at(node, () => t.refuse("Assigning to 'arguments' would change a parameter too", 'Assign the parameter.'));
    }
    return true;
  });
  const list = readVariable(t, 'arguments');
  for (const [k, name] of names.slice(0, count).entries()) {
    t.scope.lookUp(name)!.onAssign = (value) => storeElement(t, list, t.b.f64(k), value, 'arguments');
  }
}
