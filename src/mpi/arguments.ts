/** Checks on what the user passes. Each names the method and the parameter. */
import { inspect } from 'node:util';
import { type ElementType, findElementType } from './elements.ts';

export function show(value: unknown): string {
  const type = findElementType(value);
  if (type) return `${type.name}(${(value as ArrayLike<unknown>).length})`;
  return Array.isArray(value) ? 'a plain Array' : inspect(value, { depth: 0, breakLength: Number.POSITIVE_INFINITY });
}

export function requireArray(method: string, parameter: string, value: unknown): ElementType {
  const type = findElementType(value);
  if (!type) throw new TypeError(`${method}: ${parameter} must be a typed array, not ${show(value)}`);
  return type;
}

export function requireArrayOf(method: string, parameter: string, value: unknown, type: ElementType): void {
  if (findElementType(value) === type) return;
  throw new TypeError(`${method}: ${parameter} must be of type ${type.name} like the other array, not ${show(value)}`);
}

export function requireInteger(method: string, parameter: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  const Failure = typeof value === 'number' ? RangeError : TypeError;
  throw new Failure(`${method}: ${parameter} must be an integer from ${least} to ${most}, not ${show(value)}`);
}
