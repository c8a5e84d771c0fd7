import { constantOf, type Value } from '../ir/ir.ts';
import { fromElement, selectOver, toElement, toNumber } from './conversions.ts';
import { RESTART } from './decisions.ts';
import { checkBounds, refuseIfReached } from './faults.ts';
import { appends, isScalar, refusePastCapacity } from './local-arrays.ts';
import { loadScratch, storeScratch } from './scratch.ts';
import { type Layout, readShapes, slotAt, widened, widthOf, writeShaped } from './shapes.ts';
import type { Translator } from './translator.ts';
import { boolean, isUndefined, number, optionsOf, UNDEFINED, type Val, type View } from './values.ts';

/** What an element of a local plain array is, where it may be something else than a number. */
export const Tag = { hole: 0, number: 1, boolean: 2, undefined: 3 } as const;

export function viewLength({ b }: Translator, view: View): Value {
  return view.count ? b.convert('f64', b.load(view.count, b.f64(0))) : view.length;
}

function placeOf({ b }: Translator, { offset }: View, index: Value): Value {
  return constantOf(offset) === 0 ? index : b.op('add', offset, index);
}

/** Where a local array has one, its tags count the layout's shapes from 1. */
function layoutOf({ decisions }: Translator, { site }: View): Layout | undefined {
  return site === undefined ? undefined : decisions.layouts.get(site);
}

export function viewElement(t: Translator, view: View, index: Value, name: string): Val {
  const { b } = t;
  checkBounds(t, name, index, viewLength(t, view));
  const layout = layoutOf(t, view);
  if (layout) {
    const options = readShapes(t, layout, (slot) => b.load(view.array, slotAt(t, index, widthOf(layout), slot)));
    return { kind: 'union', tag: b.load(view.tags!, index), options: [UNDEFINED, ...options] };
  }
  const place = placeOf(t, view, index);
  const element = loadScratch(t, view, place) ?? b.load(view.array, place);
  const value = fromElement(b, view.array.element, element);
  if (!view.tags) return number(value);
  const options = [UNDEFINED, number(value)];
  if (t.decisions.needs(view.site!, 'booleans')) options.push(boolean(b.op('ne', value, b.f64(0))));
  const tag = b.load(view.tags, place);
  return { kind: 'union', tag: b.op('select', b.op('eq', tag, b.i32(Tag.undefined)), b.i32(Tag.hole), tag), options };
}

/** Whether `view[index]` is no hole. The index is in bounds. */
export function viewHas({ b }: Translator, view: View, index: Value): Value {
  return view.tags ? b.op('ne', b.load(view.tags, index), b.i32(Tag.hole)) : b.bool(true);
}

export function markHole(t: Translator, view: View, index: Value): void {
  if (!view.tags) t.decisions.require([view.site!], 'tags');
  checkBounds(t, view.array.name, index, viewLength(t, view));
  t.b.store(view.tags, index, t.b.i32(Tag.hole));
}

export function storeInView(t: Translator, view: View, index: Value, value: Val, name: string): void {
  const { b } = t;
  const stored = view.type === Array ? admit(t, view, value, name) : value;
  const layout = layoutOf(t, view);
  if (layout) {
    checkPlace(t, view, index, name);
    const store = (slot: number, part: Value): void =>
      b.store(view.array, slotAt(t, index, widthOf(layout), slot), part);
    b.store(view.tags!, index, b.op('add', writeShaped(t, layout, stored, store), b.i32(1)));
    return;
  }
  const element = toElement(b, view.type, toNumber(t, stored));
  checkPlace(t, view, index, name);
  const place = placeOf(t, view, index);
  if (!storeScratch(t, view, place, element)) b.store(view.array, place, element);
  if (!view.tags) return;
  const tagOf = ({ kind }: Val): Value => b.i32(Tag[kind === 'number' || kind === 'boolean' ? kind : 'undefined']);
  b.store(view.tags, place, selectOver(t, stored, tagOf));
}

/** Checks the index of a store. An array that grows is made long enough. */
function checkPlace(t: Translator, view: View, index: Value, name: string): void {
  const { b } = t;
  if (!view.count) {
    const isList = view.type === Array && view.site !== undefined;
    if (isList && appends(index, constantOf(view.length) ?? NaN)) t.decisions.require([view.site], 'growth');
    checkBounds(t, name, index, view.length);
    return;
  }
  const capacity = view.tags!.length.sample;
  const end = b.op('add', index, b.f64(1));
  refusePastCapacity(t, end, capacity);
  checkBounds(t, name, index, b.f64(capacity));
  b.store(view.count, b.f64(0), b.op('toint32', b.op('max', viewLength(t, view), end)));
}

/** What a plain array in memory stores for a value. Starts again if the array has to be made differently. */
function admit(t: Translator, view: View, value: Val, name: string): Val {
  const { decisions } = t;
  const { site } = view;
  if (site === undefined) {
    const problem = [`'${name}' holds numbers, and is given something else`, 'Store numbers.'] as const;
    return t.flow.cases(value, (option) => (option.kind === 'number' ? option : refuseIfReached(t, ...problem)));
  }
  const layout = layoutOf(t, view);
  if (layout || !isScalar(value)) {
    const wider = widened(t, layout ?? [], value, name);
    if (wider === layout) return value;
    decisions.layouts.set(site, wider);
    throw RESTART;
  }
  const hasBooleans = optionsOf(value).some(({ kind }) => kind === 'boolean');
  if (hasBooleans && !decisions.needs(site, 'booleans')) decisions.require([site], 'tags', 'booleans');
  if (value.kind !== 'number' && !view.tags) decisions.require([site], 'tags');
  return value;
}

/** `view.subarray(begin, end)`. */
export function subarray(t: Translator, view: View, begin: Val = UNDEFINED, end: Val = UNDEFINED): View {
  const { b } = t;
  const place = (bound: Val, fallback: Value): Value => {
    const given = selectOver(t, bound, (option) => (isUndefined(option) ? fallback : toNumber(t, option)));
    if (given === fallback) return given;
    const whole = b.op('add', b.op('select', b.op('eq', given, given), b.op('trunc', given), b.f64(0)), b.f64(0));
    const fromEnd = b.op('max', b.op('add', view.length, whole), b.f64(0));
    return b.op('select', b.op('lt', whole, b.f64(0)), fromEnd, b.op('min', whole, view.length));
  };
  const first = place(begin, b.f64(0));
  const length = b.op('max', b.op('sub', place(end, view.length), first), b.f64(0));
  return { ...view, offset: placeOf(t, view, first), length };
}
