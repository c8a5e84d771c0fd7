import type { AnyNode } from 'acorn';
import type { Value } from '../ir/ir.ts';
import { typedArrayPrototype } from '../typed-arrays.ts';
import { builtInBodies } from './bodies.ts';
import type { BuiltIn, BuiltIns } from './built-ins.ts';
import { callBody } from './calls.ts';
import { newArray } from './local-arrays.ts';
import { fieldsOf, hiddenKey, newObject } from './objects.ts';
import { answerFor, isText } from './texts.ts';
import type { Translator } from './translator.ts';
import { number, type Val } from './values.ts';

const KINDS = ['entries', 'keys', 'values'] as const;

type Kind = (typeof KINDS)[number];

const LISTS = builtInBodies({
  entries(this: unknown[]): unknown[] {
    return Array.from(this, (element, k) => [k, element]);
  },
  keys(this: unknown[]): unknown[] {
    return Array.from({ length: this.length }, (_, k) => k);
  },
  values(this: unknown[]): unknown[] {
    return this;
  },
});

/** An iterator is a note for `for…of`, a spread or a pattern, which are all that can use it. */
function iteratorOver(t: Translator, site: AnyNode, kind: Kind, array: Val): Val {
  return newObject(t, site, undefined, new Map([[hiddenKey(kind), array]]));
}

function noteIn(t: Translator, iterable: Val): { kind: Kind; array: Val } | undefined {
  const fields = iterable.kind === 'object' ? fieldsOf(t, iterable) : undefined;
  const kind = KINDS.find((each) => fields?.has(hiddenKey(each)));
  return kind && { kind, array: fields!.get(hiddenKey(kind))! };
}

/** What an iterator, a map, a set or a string from outside gives, as an array. Anything else stays as it is. */
export function listOf(t: Translator, iterable: Val): Val {
  const note = noteIn(t, iterable);
  if (note) return callBody(t, LISTS[note.kind], note.array, []);
  const sample = iterable.kind === 'host' ? iterable.path.sample : undefined;
  const isListed = isText(iterable) || (iterable.kind === 'host' && (sample instanceof Map || sample instanceof Set));
  return isListed ? answerFor(t, iterable, 'as a list', (all: Iterable<unknown>) => [...all]) : iterable;
}

/** The array that `for…of` goes through, and what it gives for each element. */
export function iterationOf(
  t: Translator,
  iterable: Val,
  site: AnyNode,
): { array: Val; wrap(index: Value, element: Val): Val } {
  const note = noteIn(t, iterable);
  return {
    array: note?.array ?? listOf(t, iterable),
    wrap: (index, element) => {
      if (note?.kind === 'entries') return newArray(t, site, Array, [number(index), element]);
      return note?.kind === 'keys' ? number(index) : element;
    },
  };
}

export const iterators = (): BuiltIns =>
  KINDS.flatMap((kind): BuiltIns => {
    const ofArray: BuiltIn = (t, _, array, site) => iteratorOver(t, site, kind, array);
    const ofCollection: BuiltIn = (t, _, collection, site) => {
      if (collection.kind !== 'host') return undefined;
      const list = answerFor(t, collection, `its ${kind}`, (all: Set<unknown>) => [...all[kind]()]);
      return iteratorOver(t, site, 'values', list);
    };
    return [
      ...[Array.prototype, typedArrayPrototype].map((owner) => [owner[kind], ofArray] as const),
      ...[Map.prototype, Set.prototype].map((owner) => [owner[kind], ofCollection] as const),
    ];
  });
